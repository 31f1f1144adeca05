package audit_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestMain(m *testing.M) { cluster.Main(m) }

func TestATypingMistakeShowsInTheStatusUntilItIsMended(t *testing.T) {
	h := functiontest.New(t)
	h.Put(build.Node("n1", build.Label("pool", "web")), build.Pod("shop-1", "n1"))
	for _, condition := range []corev1.NodeConditionType{"RebootRequired", "KernelDeadlock"} {
		h.SetCondition(t, "n1", corev1.NodeCondition{Type: condition, Status: corev1.ConditionFalse})
	}
	web, empty := build.Group("web", v1alpha1.NodeGroupSpec{RebootWhen: "RebootRequierd", ReadyWhen: []corev1.NodeConditionType{"DiskChecked"}}), build.Group("wbe", v1alpha1.NodeGroupSpec{})
	policy, sick := build.Policy("shopp", 0, ""), build.HealthPolicy(0, v1alpha1.ThenHold)
	sick.Spec.Rules[0].Condition.Type = "KernelDeadLock"
	hook := build.Hook("lag", v1alpha1.BeforeCordon)
	hook.Spec.PodTemplate, hook.Spec.NodeSelector = "missing", build.App("db")
	everywhere := &v1alpha1.ClusterFailoverPolicy{ObjectMeta: metav1.ObjectMeta{Name: "all"}, Spec: v1alpha1.ClusterFailoverPolicySpec{NamespaceSelector: *build.App("none")}}
	all := []client.Object{web, empty, policy, sick, hook, everywhere}
	h.Add(t, all...)
	reload := func() {
		h.Settle()
		for _, obj := range all {
			h.Load(t, obj)
		}
	}

	reload()
	assert.Equal(t, []string{
		`none of its nodes has the condition RebootRequierd, of rebootWhen; did you mean "RebootRequired"?`, "none of its nodes has the condition DiskChecked, of readyWhen",
	}, web.Status.Warnings)
	assert.Equal(t, []string{`it selects no node; did you mean "pool=web"?`}, empty.Status.Warnings)
	assert.Equal(t, []string{`it selects no pod; did you mean "app=shop"?`}, policy.Status.Warnings)
	assert.Contains(t, strings.Join(sick.Status.Warnings, ""), `did you mean "KernelDeadlock"?`)
	assert.Equal(t, []string{"it selects no node", "there is no PodTemplate nodekeeper/missing, so it can never pass"}, hook.Status.Warnings)
	assert.Equal(t, []string{"it selects no namespace"}, everywhere.Status.Warnings)

	h.Edit(t, policy, func() { policy.Spec.Selector = *build.App("shop") })
	h.Edit(t, everywhere, func() { everywhere.Spec.NamespaceSelector = metav1.LabelSelector{} })
	h.Edit(t, web, func() { web.Spec.RebootWhen, web.Spec.ReadyWhen = "RebootRequired", nil })
	reload()
	assert.Empty(t, slices.Concat(policy.Status.Warnings, everywhere.Status.Warnings, web.Status.Warnings))
}
