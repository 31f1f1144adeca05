package drain_test

import (
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/internal/model/budget"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

// reads returns the last part of the path of each read that is made during do.
func (w world) reads(do func()) (names []string) {
	var mu sync.Mutex
	w.Intercept = func(req *http.Request, send sender) (*http.Response, error) {
		if req.Method == http.MethodGet {
			mu.Lock()
			names = append(names, filepath.Base(req.URL.Path))
			mu.Unlock()
		}
		return send()
	}
	defer func() { w.Intercept = nil }()
	do()
	return names
}

// listsOfDrains returns how often the NodeDrains are listed during do.
func (w world) listsOfDrains(do func()) int {
	return len(slices.DeleteFunc(w.reads(do), func(name string) bool { return name != "nodedrains" }))
}

func TestAnEvictionsStepReadsEachThingOnce(t *testing.T) {
	w := newWorld(t, pod("web-1"))
	w.start()
	// A long write before the eviction would make it repeat the safety check, so this only plans.
	// A count of the nodes takes four requests. The steps of one second share the storm brake's, and the node budget's is live.
	assert.Equal(t, []string{"d", ledgerName, "n1", nodes.InterruptionLedger, "pods", "nodedrains", "poddisruptionbudgets", "freezes",
		"nodes", "nodes", "nodes", "nodes", "nodes", "nodes", "nodes", "nodes"},
		w.reads(func() { w.NextLook("drain", "d") }))
}

func TestARepeatedSafetyCheckReadsTheLedgerAgain(t *testing.T) {
	w := newWorld(t, pod("web-1"))
	w.start()
	c, d := w.Connect("drain"), build.Drain("d", "n1", spec{})
	w.Load(t, d)
	slot, err := budget.ReadSlot(t.Context(), c, w.Settings, d)
	require.NoError(t, err)
	check := safety.Request{Env: function.Env{Settings: w.Settings}, Step: safety.Evict, Node: w.Node("n1"), Drain: d, Slot: slot, Now: w.Now()}
	assert.Contains(t, w.reads(func() {
		_, err = check.Recheck(t.Context(), c)
		require.NoError(t, err)
	}), ledgerName)
}
