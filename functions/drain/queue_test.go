package drain_test

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

const ledgerName = "nodekeeper-ledger"

func (w world) cordoned(names ...string) (cordoned []string) {
	for _, name := range names {
		if w.Node(name).Spec.Unschedulable {
			cordoned = append(cordoned, name)
		}
	}
	return cordoned
}

func TestAQueuedDrainNamesWhoHasTheSlotAndItsClockHasNotStarted(t *testing.T) {
	w := newWorld(t)
	w.Nodes("n2")
	w.drain(spec{})
	w.Put(build.Pod("web-1", "n2"), build.Drain("next", "n2", spec{}))
	assert.Empty(t, w.settle())
	assert.Equal(t, []v1alpha1.Blocker{{
		Reason: "NoSlot", Message: "the cluster may have 1 node out at once, and has n1 (NodeDrain d)",
		Fix: "release a node, raise NODEKEEPER_MAX_UNAVAILABLE, or set spec.urgent",
	}}, w.status("next").Blockers)

	w.Advance(2 * time.Hour)
	w.delete("d")
	assert.Empty(t, w.Step("drain", "next").Did(), "n1 is still cordoned")
	assert.Contains(t, w.settle(), "evict Pod default/web-1")
}

func TestAHandOverRewritesOnlyTheFrontOfTheQueue(t *testing.T) {
	w, names := newWorld(t), simulation.Names("m", 8)
	w.Nodes(names...)
	for _, name := range names {
		w.Put(build.Drain(name, name, spec{}))
	}
	w.settle()
	w.Writes()

	w.delete("m-1")
	w.settle()
	assert.Equal(t, []string{"m-2"}, w.cordoned(names...))
	assert.NotRegexp(t, "/nodedrains/m-[4-8]", fmt.Sprint(w.Writes()))
	assert.Equal(t, []string{"NoSlot: the cluster may have 1 node out at once, and has m-2 (NodeDrain m-2)"}, w.blockers("m-3"))
	assert.Equal(t, []string{"NoSlot: the cluster has no free slot, and other drains come first; `nodekeeper status` shows what is out"}, w.blockers("m-4"))
}

func TestALongQueueIsReadOnceToWaitAndAgainToStart(t *testing.T) {
	w, names := newWorld(t), simulation.Names("m", 24)
	w.Settings.MaxUnavailable = intstr.FromInt32(0)
	w.Nodes(names...)
	for _, name := range names {
		w.Put(build.Drain(name, name, spec{}))
	}
	w.Epoch = time.Now()
	step := w.Process("drain")
	assert.Less(t, w.listsOfDrains(func() {
		for _, name := range names[1:] {
			require.NoError(t, step(name).Err)
		}
	}), 5)
	assert.Equal(t, v1alpha1.WaitingForSlot, w.status("m-24").WaitingFor)

	w.edit("m-2", func(s *spec) { s.Urgent = true })
	assert.Contains(t, step("m-2").Did(), "cordon Node m-2")
}

func TestStepsAtOnceNeverShareASlot(t *testing.T) {
	w, names := newWorld(t), simulation.Names("m", 8)
	w.Nodes(names...)
	w.Settings.MaxUnavailable = intstr.FromInt32(2)
	var steps sync.WaitGroup
	for _, name := range names {
		w.Put(build.Drain(name, name, spec{Then: v1alpha1.ThenDeleteNode}))
	}
	for _, name := range append(names, names...) {
		steps.Go(func() { assert.NoError(t, w.Try("drain", name).Err) })
	}
	steps.Wait()
	assert.Equal(t, []string{"m-1", "m-2"}, w.cordoned(names...))
}

func TestAPoolCordonedByHandDrainsAFewAtATime(t *testing.T) {
	w := newWorld(t)
	for _, name := range simulation.Names("m", 3) {
		w.Put(build.Node(name, build.Cordoned), build.Drain(name, name, spec{}))
	}
	w.settle()
	assert.Equal(t, []v1alpha1.Phase{"Drained", "Queued", "Queued"}, []v1alpha1.Phase{w.phase("m-1"), w.phase("m-2"), w.phase("m-3")})
	w.delete("m-1")
	w.settle()
	assert.Equal(t, []v1alpha1.Phase{"Drained", "Queued"}, []v1alpha1.Phase{w.phase("m-2"), w.phase("m-3")})
}

func TestAGroupsOwnLimitIsRead(t *testing.T) {
	w := newWorld(t)
	w.Settings.MaxUnavailable = intstr.FromString("100%")
	w.Put(build.Group("db", v1alpha1.NodeGroupSpec{}))
	for _, name := range simulation.Names("db", 2) {
		w.Put(build.Node(name, build.Label("pool", "db")), build.Drain(name, name, spec{}))
	}
	w.settle()
	assert.Equal(t, []string{"NoSlot: group db may have 1 node out at once, and has db-1 (NodeDrain db-1)"}, w.blockers("db-2"))
}

func TestSeveralDrainsOfOneNodeDoNotUndoEachOther(t *testing.T) {
	w := newWorld(t)
	w.drain(spec{})
	w.Put(build.Drain("second", "n1", spec{}))
	w.settle()
	assert.Equal(t, v1alpha1.PhaseDrained, w.phase("second"), "it needs no slot of its own")

	w.delete("d")
	w.settle()
	assert.True(t, w.Node("n1").Spec.Unschedulable)
	w.delete("second")
	w.settle()
	assert.False(t, w.Node("n1").Spec.Unschedulable)
}

func TestDrainsThatStartTogetherCordonBeforeAnyEvicts(t *testing.T) {
	w := newWorld(t, pod("web-1"))
	w.Put(build.Node("n2"), build.Drain("other", "n2", spec{Urgent: true}))
	w.Settings.MaxUnavailable = intstr.FromInt32(2)
	w.start()
	d := build.Drain("d", "", spec{})
	w.EditStatus(t, d, func() { d.Status.StartedAt.Time = w.Now().Add(time.Minute) }) // however slow this test runs
	w.Step("drain", "d")
	assert.Equal(t, "waiting: other drains are about to cordon their nodes, and no pod should move onto one of those", w.Step("drain", "d").Reason)

	w.Advance(time.Minute + 5*time.Second)
	assert.Equal(t, []string{"evict Pod default/web-1"}, w.Step("drain", "d").Did(), "the wait is bounded")
}

func TestAStartCutShortAfterAnyWriteGoesOn(t *testing.T) {
	for allowed := range 4 {
		w, writes := newWorld(t), 0
		w.Put(build.Drain("d", "n1", spec{}))
		w.Intercept = func(req *http.Request, send sender) (*http.Response, error) {
			if req.Method != http.MethodGet {
				writes++
				if writes > allowed {
					return nil, errors.New("killed")
				}
			}
			return send()
		}
		require.Error(t, w.Try("drain", "d").Err)
		w.Intercept = nil
		w.settle()
		assert.Equal(t, v1alpha1.PhaseDrained, w.phase("d"))
		w.delete("d")
		w.settle()
		assert.Empty(t, w.cordoned("n1"), "after %d writes", allowed)
	}
}

// These literals are in clusters. Every later release must read them.
func TestTheStoredLedgerKeepsItsFormat(t *testing.T) {
	const format = `{"version":1,"entries":[{"drain":"d","uid":"%s","node":"n1"}]}`
	w, d, ledger := newWorld(t), build.Drain("d", "n1", spec{}), build.ConfigMap(ledgerName, nil)
	w.Put(d)
	w.settle()
	w.Load(t, ledger)
	assert.Equal(t, map[string]string{"ledger": fmt.Sprintf(format, d.UID)}, ledger.Data)

	w.Edit(t, ledger, func() { ledger.Data["ledger"] = fmt.Sprintf(format, d.UID) })
	w.Put(build.Node("n2", build.Cordoned), build.Drain("next", "n2", spec{}))
	w.settle()
	assert.Equal(t, []string{"NoSlot: the cluster may have 1 node out at once, and has n1 (NodeDrain d)"}, w.blockers("next"))
}

func TestTheStoredMarksKeepTheirFormat(t *testing.T) {
	for cluster, holder := range map[string]string{"": `{"drain":"d","uid":"%s"}`, "edge": `{"drain":"d","uid":"%s","cluster":"edge"}`} {
		w, d := newWorld(t), build.Drain("d", "n1", spec{Cluster: cluster})
		w.Settings.Cluster = cluster
		w.Put(d)
		w.settle()
		assert.Equal(t, map[string]string{
			"nodekeeper.io/marks": fmt.Sprintf(`{"cordon":[%[1]s],"exclude-from-load-balancers":[%[1]s]}`, fmt.Sprintf(holder, d.UID)),
		}, w.Node("n1").Annotations)
	}
}

func TestADamagedLedgerIsRebuiltFromTheDrains(t *testing.T) {
	for content, want := range map[string]string{
		`{`:                          "cannot be read (unexpected end of JSON input)",
		`{"version":2,"entries":{}}`: "has format 2, and this nodekeeper knows only 1",
	} {
		w, ledger := newWorld(t), build.ConfigMap(ledgerName, nil)
		w.drain(spec{})
		w.Edit(t, ledger, func() { ledger.Data["ledger"] = content })
		w.Put(build.Node("n2"), build.Node("n3"), build.Drain("plain", "n2", spec{}))
		assert.Empty(t, w.settle())
		assert.Equal(t, []string{"NoSlot: the cluster may have 1 node out at once, and has n1 (NodeDrain d)"}, w.blockers("plain"))

		w.Put(build.Drain("urgent", "n3", spec{Urgent: true}))
		assert.Contains(t, w.settle(), "cordon Node n3")
		assert.Regexp(t, "Warning LedgerRebuilt: .*"+regexp.QuoteMeta(want), strings.Join(w.Events(t, "urgent"), "\n"))
		w.Load(t, ledger)
		assert.Regexp(t, `^{"version":1,"entries":\[{"drain":"d",.*{"drain":"urgent",`, ledger.Data["ledger"])
	}
}

func TestARemoteDrainInTheReleasedLedgerKeepsItsSlot(t *testing.T) {
	w, started := newWorld(t), build.Drain("started", "n1", spec{Cluster: "edge"})
	w.Settings.Cluster = "edge"
	started.Status = v1alpha1.NodeDrainStatus{Phase: v1alpha1.PhaseDrained, StartedAt: new(metav1.Now())}
	w.EditNode("n1", build.Cordoned)
	w.Put(started, build.Node("n2", build.Cordoned), build.Drain("next", "n2", spec{Cluster: "edge"}))
	w.Put(build.ConfigMap("nodekeeper-ledger-edge", map[string]string{
		"ledger": fmt.Sprintf(`{"version":1,"entries":[{"drain":"started","uid":"%s","node":"n1"}]}`, started.UID),
	}))
	w.settle()
	assert.Equal(t, []string{"NoSlot: the cluster may have 1 node out at once, and has n1 (NodeDrain started)"}, w.blockers("next"))
	w.Remove(t, started)
	assert.Contains(t, w.settle(), "enter ConfigMap nodekeeper/nodekeeper-remote-ledgers")
}
