package history_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestMain(m *testing.M) { cluster.Main(m) }

func TestAnEntryOutlivesADrainThatIsDeletedAtOnce(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("n1")
	d := build.Drain("d", "n1", v1alpha1.NodeDrainSpec{Reason: "new kernel"})
	r.Put(build.Pod("web-1", "n1"))
	require.NoError(t, r.Create(t.Context(), d, client.FieldOwner("argocd")))
	r.Settle("drain")
	r.Advance(20 * time.Second)
	r.ShutDown()
	r.Settle("drain")
	r.Remove(t, d)
	r.Settle()

	require.Equal(t, []string{"Drain n1 Drained"}, r.History(t))
	entry := r.Disruptions(t)[0]
	assert.Equal(t, "new kernel", entry.Reason)
	assert.Equal(t, "argocd", entry.RequestedBy)
	assert.False(t, entry.Verified)
	assert.GreaterOrEqual(t, entry.ChangedAt.Sub(entry.StartedAt.Time), 20*time.Second)
	assert.Equal(t, []string{"Normal Eviction: evict Pod default/web-1 on n1, for NodeDrain d: new kernel"}, r.Events(t, "web-1"))
}

func TestADrainIsStuckAndThenCancelled(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("n1")
	d := build.Drain("d", "n1", v1alpha1.NodeDrainSpec{})
	r.Put(build.Pod("web-1", "n1", build.Bare), d)
	r.Settle()
	assert.Equal(t, []string{"Drain n1 Draining"}, r.History(t))
	r.Advance(11 * time.Minute)
	r.Settle()
	assert.Equal(t, []string{"Drain n1 Stuck"}, r.History(t))
	assert.Contains(t, r.Disruptions(t)[0].Message, "web-1")
	r.Edit(t, d, func() { d.Spec.Reason = "bad disk" })
	r.Settle()
	assert.Equal(t, "bad disk", r.Disruptions(t)[0].Reason)
	r.Remove(t, d)
	r.Settle()
	assert.Equal(t, []string{"Drain n1 Cancelled"}, r.History(t))
}

func TestWhatIsDoneToAFailedNodeIsEnteredAndEnds(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("cut", "gone", "n3", "n4")
	r.Settle()
	r.Put(build.Policy("kube-system/web", 0, ""), build.Pod("kube-system/web-9", "cut"))
	r.Machine("gone", provider.Gone)
	r.Fail("cut", "gone")
	r.Settle()
	r.EditNode("cut", build.With(func(n *corev1.Node) {
		nodes.Annotate(n, v1alpha1.AnnotationPoweredOff, nodes.NewFenceConfirmation(n, "ada"))
	}))
	r.Advance(5 * time.Minute)
	r.Settle()
	r.Recover("cut")
	r.Settle()
	assert.ElementsMatch(t, []string{"Failover cut NodeReady", "Fence cut NodeReady", "Fence gone NodeDeleted", "Reap gone NodeDeleted"}, r.History(t))
	for _, e := range r.Disruptions(t) {
		byHand := e.What == "Fence" && e.NodeName == "cut"
		assert.Equal(t, map[bool]string{true: "ada", false: "nodekeeper"}[byHand], e.RequestedBy)
		assert.Equal(t, !byHand, e.Verified)
	}
	assert.Contains(t, r.Kubectl(t, "get", "events", "--namespace", "kube-system"), "force-delete Pod kube-system/web-9 on cut: FailoverPolicy web selects it")
}

func TestTheHistoryIsBounded(t *testing.T) {
	r := functiontest.New(t)
	add := func(node string, age time.Duration) {
		at := metav1.NewTime(r.Now().Add(-age))
		r.Put(&v1alpha1.NodeDisruption{ObjectMeta: metav1.ObjectMeta{GenerateName: "e-"}, Spec: v1alpha1.NodeDisruptionSpec{
			NodeName: node, What: "Drain", Reason: fmt.Sprint(age), Outcome: "Drained", Ended: true, StartedAt: at, ChangedAt: at,
		}})
	}
	add("ancient", 91*24*time.Hour)
	add("quiet", 89*24*time.Hour)
	for i := range 53 {
		add("flapping", time.Duration(i)*time.Hour)
	}
	r.Settle()
	left := r.Disruptions(t)
	require.Len(t, left, 51)
	assert.Equal(t, "quiet", left[0].NodeName)
	assert.Equal(t, "49h0m0s", left[1].Reason)
}

func TestNobodyCanPutAnothersNameOnADrain(t *testing.T) {
	r := functiontest.New(t)
	r.Kubectl(t, "create", "clusterrolebinding", "ada", "--clusterrole", "nodekeeper-requester", "--user", "ada")
	cfg := rest.CopyConfig(r.Config)
	cfg.Impersonate.UserName = "ada"
	ada, err := client.New(cfg, client.Options{Scheme: r.Scheme()})
	require.NoError(t, err)
	signed := func(who string) *v1alpha1.NodeDrain {
		d := build.Drain("d", "n1", v1alpha1.NodeDrainSpec{})
		build.Annotation(v1alpha1.AnnotationRequestedBy, who)(d)
		return d
	}
	for _, other := range []string{"bob", "NodeGroup web", "NodeHealthPolicy disks"} {
		cluster.Eventually(t, "ada to be refused the name "+other, func() bool {
			return strings.Contains(fmt.Sprint(ada.Create(t.Context(), signed(other), client.DryRunAll)), "or be your own name: ada")
		})
	}
	d := signed("ada")
	require.NoError(t, ada.Create(t.Context(), d))
	changed := d.DeepCopy()
	changed.Annotations[v1alpha1.AnnotationRequestedBy] = "bob"
	require.ErrorContains(t, ada.Patch(t.Context(), changed, client.MergeFrom(d)), "cannot be changed")

	r.Nodes("n1")
	r.Settle()
	assert.Equal(t, "ada", r.Disruptions(t)[0].RequestedBy)
	assert.True(t, r.Disruptions(t)[0].Verified)
}
