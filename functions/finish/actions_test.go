package finish

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

func TestEachActionHasItsCode(t *testing.T) {
	for _, a := range drains.Actions {
		_, has := actions[a.Then]
		assert.Equal(t, a.Acts(), has, a.Then)
		judged := drains.Prerequisites{}.Feasibility(build.Drain("d", "n1", v1alpha1.NodeDrainSpec{Then: a.Then}), build.Node("n1"))
		assert.NotContains(t, judged.Refused, "does not know", "the row lacks its Effect or its feasibility")
	}
}

func TestEachValueThatTheCRDAllowsHasItsRow(t *testing.T) {
	content, err := os.ReadFile(cluster.Path("deploy/crds/nodekeeper.io_nodedrains.yaml"))
	require.NoError(t, err)
	var crd apiextensionsv1.CustomResourceDefinition
	require.NoError(t, yaml.Unmarshal(content, &crd))
	spec := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"]
	var allowed []string
	for _, value := range spec.Properties["then"].Enum {
		allowed = append(allowed, strings.Trim(string(value.Raw), `"`))
	}
	assert.ElementsMatch(t, drains.ActionNames(), allowed)
	for _, a := range drains.Actions {
		needsUID := func(r apiextensionsv1.ValidationRule) bool {
			return r.Rule == "self.then != '"+string(a.Then)+"' || has(self.nodeUID)"
		}
		assert.Equal(t, a.Destroys(), slices.ContainsFunc(spec.XValidations, needsUID), "%s must need a nodeUID if it destroys a machine", a.Then)
	}
}

// A newer release's CRD may allow one.
func TestAnUnknownActionIsRefusedAndNotTakenForAnother(t *testing.T) {
	for name, status := range map[string]v1alpha1.NodeDrainStatus{
		"due":       {Phase: v1alpha1.PhaseDrained},
		"in flight": {Phase: v1alpha1.PhaseFinishing, Finish: &v1alpha1.Finish{Deadline: metav1.NewTime(time.Now().Add(time.Hour))}},
	} {
		d := build.Drain("d", "n1", v1alpha1.NodeDrainSpec{Then: "Hibernate"})
		d.Status = status
		drains.SetCondition(&d.Status, v1alpha1.ConditionDrained, true, "Empty", "", time.Now())
		plan := finisher{}.decide(state{drain: d, node: build.Node("n1", build.Cordoned)}, time.Now())
		if assert.Len(t, plan.Actions, 1, name) {
			assert.Equal(t, `set Failed on NodeDrain d: this nodekeeper does not know the post-drain action "Hibernate"`, plan.Actions[0].String())
		}
	}
}
