package failover_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestAPersonIsCalledOnceForAPodThatOnlyTheyCanFree(t *testing.T) {
	const fence = "run `nodekeeper fence n1`"
	off := func(h *functiontest.Harness) { h.Machine("n1", provider.Stopped) }
	for name, c := range map[string]struct {
		arrange func(*functiontest.Harness)
		says    string
	}{
		"with a policy":  {func(h *functiontest.Harness) { h.Put(build.Policy("db", time.Minute, "")) }, fence},
		"with no policy": {func(*functiontest.Harness) {}, fence},
		"without automatic fencing": {func(h *functiontest.Harness) {
			h.Settings.AutoFence = false
			off(h)
		}, fence},
		"frozen, with no policy": {func(h *functiontest.Harness) {
			h.Put(build.Freeze(v1alpha1.FreezeSpec{Scope: v1alpha1.FreezeAll}))
			off(h)
		}, "nodekeeper unfreeze"},
		"frozen, with a policy": {func(h *functiontest.Harness) {
			h.Put(build.Freeze(v1alpha1.FreezeSpec{Scope: v1alpha1.FreezeAll}), build.Policy("db", 0, ""))
			off(h)
		}, "nodekeeper unfreeze"},
		"nobody, with a proof":      {off, ""},
		"nobody, if none is needed": {func(h *functiontest.Harness) { h.Put(build.Policy("db", time.Hour, v1alpha1.PowerOffNever)) }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			h, receiver := functiontest.New(t), functiontest.NewReceiver(t, "127.0.0.1")
			h.Settings.NotifyURL = receiver.URL
			h.Nodes("n1", "n2", "n3")
			h.Put(build.Pod("db-0", "n1", build.Stateful))
			h.Settle()
			h.Fail("n1")
			c.arrange(h)
			h.Settle()
			h.Advance(13 * time.Second)
			h.Settle()
			if c.says == "" {
				assert.Zero(t, receiver.Count("needs a person"))
				return
			}
			require.Equal(t, 1, receiver.Count("needs a person"), receiver.Messages())
			assert.Regexp(t, "default/db-0 .*"+c.says, strings.Join(receiver.Messages(), ""))
			assert.True(t, nodes.WaitsForPerson(h.Node("n1")))

			h.Advance(time.Minute)
			h.Settle()
			assert.Equal(t, 1, receiver.Count("needs a person"))
			assert.Equal(t, 1, strings.Count(strings.Join(h.Events(t, "db-0"), ""), c.says))
		})
	}
}

func TestAStormCallsAPersonOnce(t *testing.T) {
	h, receiver := functiontest.New(t), functiontest.NewReceiver(t, "127.0.0.1")
	h.Settings.NotifyURL = receiver.URL
	h.Nodes("n1", "n2", "n3")
	h.Put(build.Pod("db-0", "n1", build.Stateful), build.Pod("db-1", "n2", build.Stateful), build.Policy("db", 0, ""))
	h.Fail("n1", "n2")
	h.Settle()
	h.Advance(time.Hour)
	h.Settle()
	assert.Equal(t, 1, receiver.Count("needs a person"))
	assert.Equal(t, 1, receiver.Count("the storm brake is on"))
}
