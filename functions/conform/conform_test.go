package conform_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestMain(m *testing.M) { cluster.Main(m) }

var (
	inPool   = build.Label("pool", "gpu")
	gpuTaint = corev1.Taint{Key: "gpu", Value: "only", Effect: corev1.TaintEffectNoSchedule}
	theirs   = corev1.Taint{Key: "theirs", Effect: corev1.TaintEffectNoSchedule}
)

func gpuGroup() *v1alpha1.NodeGroup {
	return build.Group("gpu", v1alpha1.NodeGroupSpec{
		Labels: map[string]string{"team": "ml"}, Taints: []v1alpha1.Taint{{Key: "gpu", Value: "only", Effect: corev1.TaintEffectNoSchedule}},
	})
}

func TestNodesGetTheirGroupsLabelsAndTaintsOnce(t *testing.T) {
	r := functiontest.New(t)
	r.Put(gpuGroup(), build.Node("n1", inPool), build.Node("cp", inPool, build.ControlPlane), build.Node("other"))

	assert.ElementsMatch(t, []string{"conform Node cp", "conform Node n1"}, r.Settle("conform"))
	assert.Equal(t, map[string]string{
		"kubernetes.io/hostname": "n1", "pool": "gpu", "team": "ml", "nodekeeper.io/group": "gpu", "nodekeeper.io/tier": "worker",
	}, r.Node("n1").Labels)
	assert.Equal(t, []corev1.Taint{gpuTaint}, r.Node("n1").Spec.Taints)
	assert.Equal(t, "control-plane", r.Node("cp").Labels["nodekeeper.io/tier"])

	r.Writes()
	for _, name := range []string{"n1", "cp", "other"} {
		r.Step("conform", name)
	}
	assert.Empty(t, r.Writes(), "a second pass")
}

// Nodes outlive releases, so this text must stay readable by every later one.
func TestTheStoredFormatOfTheConformedAnnotation(t *testing.T) {
	const stored = `{"labels":{"nodekeeper.io/group":"gpu","nodekeeper.io/tier":"worker","team":"ml"},"taints":[{"key":"gpu","value":"only","effect":"NoSchedule"}]}`
	r := functiontest.New(t)
	r.Put(gpuGroup(), build.Node("written", inPool), build.Node("read", build.Annotation("nodekeeper.io/conformed", stored),
		build.Label("team", "ml"), build.With(func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{gpuTaint} })))
	r.Settle("conform")

	assert.Equal(t, map[string]string{"nodekeeper.io/conformed": stored}, r.Node("written").Annotations)
	assert.NotContains(t, r.Node("read").Labels, "team")
	assert.Empty(t, r.Node("read").Spec.Taints)
}

func TestWhatLeavesTheSpecLeavesTheNodes(t *testing.T) {
	r, group := functiontest.New(t), gpuGroup()
	r.Put(group, build.Node("n1", inPool, build.Taint(theirs.Key, theirs.Effect)))
	before := r.Node("n1")
	r.Settle("conform")

	r.Edit(t, group, func() { group.Spec.Labels, group.Spec.Taints[0].Value = nil, "shared" })
	r.Settle("conform")
	assert.NotContains(t, r.Node("n1").Labels, "team")
	assert.Equal(t, []corev1.Taint{theirs, {Key: "gpu", Value: "shared", Effect: gpuTaint.Effect}}, r.Node("n1").Spec.Taints)

	r.Remove(t, group)
	r.Settle("conform")
	after := r.Node("n1")
	assert.Equal(t, before.Labels, after.Labels)
	assert.Equal(t, before.Spec, after.Spec)
	assert.Empty(t, after.Annotations)
}

func TestWhatOthersSetIsNeverTouched(t *testing.T) {
	r, group := functiontest.New(t), gpuGroup()
	r.Put(group,
		build.Node("same", inPool, build.Label("team", "ml"), build.With(func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{gpuTaint} })),
		build.Node("differs", inPool, build.Label("team", "web"), build.Taint("gpu", gpuTaint.Effect)),
		build.Node("taken-over", inPool))
	r.Settle("conform")
	r.EditNode("taken-over", build.Label("team", "db"))
	r.Settle("conform", "scale")
	r.Load(t, group)
	assert.Equal(t, []string{
		"someone else has set the label team to another value on differs, taken-over: remove theirs to get the group's",
		"someone else has set the taint gpu to another value on differs: remove theirs to get the group's",
	}, group.Status.Waiting)

	r.Remove(t, group)
	r.Settle("conform")
	for name, team := range map[string]string{"same": "ml", "differs": "web", "taken-over": "db"} {
		assert.Equal(t, team, r.Node(name).Labels["team"])
	}
	assert.Equal(t, []corev1.Taint{gpuTaint}, r.Node("same").Spec.Taints)
	assert.Equal(t, []corev1.Taint{{Key: "gpu", Effect: gpuTaint.Effect}}, r.Node("differs").Spec.Taints)
}

func TestAConcurrentChangeIsNeverOverwritten(t *testing.T) {
	r := functiontest.New(t)
	r.Put(gpuGroup(), build.Node("n1", inPool))
	r.Intercept = func(req *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
		if req.Method == http.MethodPatch {
			r.Intercept = nil
			r.EditNode("n1", build.Taint(theirs.Key, theirs.Effect))
		}
		return send()
	}
	r.Step("conform", "n1")
	assert.Equal(t, []corev1.Taint{theirs, gpuTaint}, r.Node("n1").Spec.Taints)
}

func TestTheOlderGroupWinsAndTheOtherSaysSo(t *testing.T) {
	r, older := functiontest.New(t), gpuGroup()
	younger := build.Group("all", v1alpha1.NodeGroupSpec{Selector: older.Spec.Selector})
	r.Put(older, build.Node("n1", inPool))
	cluster.Eventually(t, "a group that is younger by a whole second", func() bool {
		r.Remove(t, younger)
		younger.ObjectMeta = metav1.ObjectMeta{Name: "all"}
		r.Put(younger)
		return older.CreationTimestamp.Before(&younger.CreationTimestamp)
	})
	r.Settle("conform", "scale")

	assert.Equal(t, "gpu", r.Node("n1").Labels[v1alpha1.LabelGroup])
	r.Load(t, younger)
	assert.Equal(t, []string{"the older group gpu has n1: change one of the two selectors"}, younger.Status.Waiting)
}

func TestAGroupKeepsANodeThatItsOwnLabelWouldExclude(t *testing.T) {
	r, group := functiontest.New(t), gpuGroup()
	group.Spec.Selector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: "team", Operator: metav1.LabelSelectorOpDoesNotExist}}
	r.Put(group, build.Node("n1", inPool), build.Node("n2", inPool, build.Label("team", "web")))
	assert.Equal(t, []string{"conform Node n1"}, r.Settle("conform"))
	r.Step("scale", "gpu")
	r.Load(t, group)
	assert.EqualValues(t, 1, group.Status.Nodes)
}

func TestAMistakeInTheSelectorStripsNoNode(t *testing.T) {
	r, group := functiontest.New(t), gpuGroup()
	r.Put(group, build.Node("n1", inPool))
	r.Settle("conform")
	r.Edit(t, group, func() { group.Spec.Selector.MatchLabels["pool"] = "not a value" })
	assert.Empty(t, r.Settle("conform"))
	assert.Contains(t, r.Step("conform", "n1").Reason, "waiting: group gpu is not valid: spec.selector: ")
}

func TestAGroupsLabelThatADrainOverridesStaysTheGroups(t *testing.T) {
	r, group, d := functiontest.New(t), gpuGroup(), build.Drain("d", "n1", v1alpha1.NodeDrainSpec{})
	group.Spec.Labels[corev1.LabelNodeExcludeBalancers] = "false"
	r.Put(group, build.Node("n1", inPool))
	r.Settle("conform")
	before := r.Node("n1")

	r.Put(d)
	assert.NotContains(t, r.Settle("drain", "conform"), "conform Node n1")
	assert.Equal(t, "true", r.Node("n1").Labels[corev1.LabelNodeExcludeBalancers])

	r.Remove(t, d)
	r.Settle("release", "conform")
	assert.Equal(t, before.Labels, r.Node("n1").Labels)
	assert.Equal(t, before.Annotations, r.Node("n1").Annotations)
}
