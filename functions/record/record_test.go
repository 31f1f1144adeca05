package record_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestMain(m *testing.M) { cluster.Main(m) }

func TestTheRecordFollowsTheNode(t *testing.T) {
	r, record := functiontest.New(t), build.Record("n1")
	r.Put(build.Node("n1", build.Label("kubernetes.io/hostname", "host-1")))

	assert.Equal(t, []string{"create NodeMachine n1"}, r.Step("record", "n1").Did())
	r.Load(t, record)
	assert.Equal(t, v1alpha1.NodeMachineSpec{NodeUID: r.Node("n1").UID, Hostname: "host-1", ProviderID: "sim://n1"}, record.Spec)
	assert.Empty(t, record.OwnerReferences, "it must outlive the Node")

	r.Fail("n1")
	assert.Equal(t, []string{"update NodeMachine n1"}, r.Settle("record"))
	r.Load(t, record)
	assert.True(t, record.Spec.NotReadyOrUnreachable)

	r.Writes()
	r.Step("record", "n1")
	assert.Empty(t, r.Writes(), "a second step")
}

func TestAReadyNodeThatIsTaintedUnreachableIsRecordedAsFailing(t *testing.T) {
	r, record := functiontest.New(t), build.Record("n1")
	r.Put(build.Node("n1", build.Label("kubernetes.io/hostname", ""), build.Taint("node.kubernetes.io/unreachable", "NoExecute")))
	r.Settle("record")
	r.Load(t, record)
	assert.True(t, record.Spec.NotReadyOrUnreachable)
	assert.Equal(t, "n1", record.Spec.Hostname, "with no label, the name")
}

func TestARecordThatSomeoneDeletesIsMadeAgainButNotForANodeThatIsGone(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("n1", "n2")
	r.Settle("record")
	r.Remove(t, build.Record("n1"), build.Record("n2"), build.Node("n2"))
	assert.Equal(t, []string{"create NodeMachine n1"}, r.Settle("record"))
	assert.Equal(t, "nothing to do: there is no such Node", r.Step("record", "n2").Reason)
}
