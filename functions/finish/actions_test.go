package finish

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

func TestEachActionHasItsCode(t *testing.T) {
	for _, a := range drains.Actions {
		_, has := actions[a.Then]
		assert.Equal(t, a.Acts(), has, a.Then)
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
