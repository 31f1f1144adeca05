package cleanup_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestMain(m *testing.M) { cluster.Main(m) }

func TestTheRecordGoesWithItsNodeAndOnlyThen(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("n1", "n2")
	r.Settle("record")
	assert.Equal(t, "nothing to do: nothing is left of a deleted Node", r.Step("cleanup", "n1").Reason, "a forged event")

	r.Remove(t, build.Node("n1"))
	assert.Equal(t, []string{"remove NodeMachine n1"}, r.Settle("cleanup", "record"), "found with no event, as at start-up")
	assert.True(t, r.Has(t, build.Record("n2")))
}

func TestANewNodeOfTheSameNameGetsARecordOfItsOwn(t *testing.T) {
	r, record := functiontest.New(t), build.Record("n1")
	r.Nodes("n1")
	r.Settle("record", "remedy")
	r.Remove(t, build.Node("n1"))
	r.Nodes("n1")
	assert.Equal(t, "waiting: cleanup has yet to remove the NodeMachine of an earlier Node of this name", r.Step("record", "n1").Reason)
	assert.Equal(t, "waiting: the Node has no NodeMachine yet", r.Step("remedy", "n1").Reason)

	assert.Equal(t, []string{"remove NodeMachine n1", "create NodeMachine n1"}, r.Settle("cleanup", "record"))
	r.Load(t, record)
	assert.Equal(t, r.Node("n1").UID, record.Spec.NodeUID)
	assert.Empty(t, record.Status, "nothing is inherited")
}

func TestARecordMadeDuringTheStepIsSpared(t *testing.T) {
	r, newer := functiontest.New(t), build.Record("n1")
	r.Nodes("n1")
	r.Settle("record")
	r.Remove(t, build.Node("n1"))
	r.Intercept = func(req *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
		if req.Method == http.MethodDelete {
			r.Remove(t, build.Record("n1"))
			newer.Spec.NodeUID = "newer"
			r.Put(newer)
		}
		return send()
	}
	assert.Empty(t, r.Step("cleanup", "n1").Did())
	assert.True(t, r.Has(t, newer))
}

func TestAProxys404IsNotANodeThatIsGone(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("n1")
	r.Settle("record")
	r.Intercept = func(req *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
		if req.URL.Path != "/api/v1/nodes/n1" {
			return send()
		}
		page := httptest.NewRecorder()
		http.NotFound(page, req)
		return page.Result(), nil
	}
	require.ErrorContains(t, r.Try("cleanup", "n1").Err, "reading Node n1: ")
	assert.True(t, r.Has(t, build.Record("n1")))
}

func TestOnlyOurOwnFinishedDrainsAreDeleted(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("n1")
	uid := r.Node("n1").UID
	drain := func(name, cause string, phase v1alpha1.Phase) *v1alpha1.NodeDrain {
		d := build.Drain(name, "n1", v1alpha1.NodeDrainSpec{NodeUID: uid})
		d.Labels, d.Status.Phase = map[string]string{v1alpha1.LabelCause: cause}, phase
		return d
	}
	r.Put(drain("ours", "notice", v1alpha1.PhaseDrained), drain("busy", "notice", v1alpha1.PhaseDraining), drain("theirs", "", v1alpha1.PhaseDrained))
	assert.Empty(t, r.Settle("cleanup"))

	r.Remove(t, build.Node("n1"))
	assert.Equal(t, []string{"remove NodeDrain ours"}, r.Settle("cleanup"))
}
