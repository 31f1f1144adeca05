package release_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestMain(m *testing.M) { cluster.Main(m) }

func drained(t *testing.T, options ...build.Option) (*functiontest.Harness, *v1alpha1.NodeDrain) {
	r, d := functiontest.New(t), build.Drain("d", "n1", v1alpha1.NodeDrainSpec{})
	r.Put(build.Node("n1", options...), d)
	r.Settle("drain")
	return r, d
}

func marks(value string) build.Option { return build.Annotation("nodekeeper.io/marks", value) }

// This literal is in clusters. Every later release must read it.
func TestEveryStoredMarkComesOff(t *testing.T) {
	r := functiontest.New(t)
	r.Put(build.Node("n1", marks(`{
		"allow-delete":[{"drain":"d","uid":"1"}], "cordon":[{"drain":"d","uid":"1"},{"drain":"e","uid":"2"}],
		"exclude-from-load-balancers":[{"drain":"d","uid":"1"}], "exclude-from-remediation":[{"drain":"d","uid":"1"}],
		"out-of-service":[{"fence":true}], "planned-outage":[{"drain":"d","uid":"1"}], "scale-down-disabled":[{"drain":"d","uid":"1"}]}`),
		build.Cordoned, build.Taint("node.kubernetes.io/out-of-service", corev1.TaintEffectNoExecute),
		build.Label("node.kubernetes.io/exclude-from-external-load-balancers", "true"),
		build.Label("remediation.medik8s.io/exclude-from-remediation", "true"),
		build.Annotation("nodekeeper.io/allow-delete", "true"), build.Annotation("nodekeeper.io/outage-until", "2026-01-01T00:00:00Z"),
		build.Annotation("cluster-autoscaler.kubernetes.io/scale-down-disabled", "true")))

	assert.Equal(t, []string{"release Node n1"}, r.Settle("release"))
	node, plain := r.Node("n1"), build.Node("n1")
	assert.Equal(t, plain.Spec, node.Spec)
	assert.Equal(t, plain.Labels, node.Labels)
	assert.Empty(t, node.Annotations)
}

func TestOthersLabelsAndTaintsStay(t *testing.T) {
	theirs := []build.Option{build.Label(corev1.LabelNodeExcludeBalancers, "theirs"), build.Taint(v1alpha1.TaintOutOfService, corev1.TaintEffectNoExecute)}
	r, d := drained(t, theirs...)
	r.Remove(t, d)
	r.Settle("release")
	node, before := r.Node("n1"), build.Node("n1", theirs...)
	assert.Equal(t, before.Spec, node.Spec)
	assert.Equal(t, before.Labels, node.Labels)
}

func TestAHeldNodeSaysWhatWouldFreeIt(t *testing.T) {
	r, _ := drained(t)
	r.Writes()
	assert.Equal(t, "waiting: NodeDrain d holds the node: delete it to release the node", r.Step("release", "n1").Reason)
	assert.Empty(t, r.Writes())
}

func TestUncordoningByHandOverrulesAFinishedDrain(t *testing.T) {
	r, d := drained(t)
	r.EditNode("n1", build.With(func(n *corev1.Node) { n.Spec.Unschedulable = false }))
	r.Settle("drain", "release")
	assert.NotContains(t, r.Node("n1").Labels, corev1.LabelNodeExcludeBalancers, "it takes pods, so it takes traffic")

	r.EditNode("n1", build.Cordoned)
	r.Remove(t, d)
	r.Settle("release")
	assert.True(t, r.Node("n1").Spec.Unschedulable, "this cordon is the person's")
}

func TestMarksThatCannotBeJudgedStay(t *testing.T) {
	for value, want := range map[string]string{
		`{"cordon":[{"drain":"d","uid":"1","cluster":"edge"}]}`: "another instance of nodekeeper holds the node",
		`{"out-of-service":[{"fence":true}]}`:                   "the node stays out of service until its kubelet is back",
		`cordon`:                                                "the annotation nodekeeper.io/marks of Node n1 is damaged",
	} {
		r := functiontest.New(t)
		r.Put(build.Node("n1", build.Cordoned, marks(value)))
		r.Fail("n1")
		r.Settle("release")
		r.Writes()
		assert.Contains(t, r.Step("release", "n1").Reason, "waiting: "+want)
		assert.Empty(t, r.Writes())
		assert.True(t, r.Node("n1").Spec.Unschedulable)
		assert.Equal(t, value, r.Node("n1").Annotations[v1alpha1.AnnotationMarks])
	}
}

func TestNotesOnAnOutageGoWhenTheNodeIsReady(t *testing.T) {
	r := functiontest.New(t)
	r.Put(build.Node("n1", build.Annotation(v1alpha1.AnnotationPoweredOff, "x"), build.Annotation(v1alpha1.AnnotationPrefixWaiting+"reap", "x"),
		build.Annotation("example.invalid/note", "theirs")))
	r.Fail("n1")
	assert.Empty(t, r.Settle("release"))
	r.Recover("n1")
	r.Settle("release")
	assert.Equal(t, map[string]string{"example.invalid/note": "theirs"}, r.Node("n1").Annotations)
}
