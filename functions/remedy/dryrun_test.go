package remedy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestADryRunOnAFreshInstallShowsAllAndTouchesNothing(t *testing.T) {
	r := functiontest.New(t)
	r.DryRun, r.Settings.Repair = true, true
	r.Nodes("off", "gone", "hung", "sick", "asked", "n6")
	r.Put(build.Policy("db", 0, ""), build.Pod("db-0", "off", build.Stateful), build.HealthPolicy(time.Minute), build.Drain("d", "asked", v1alpha1.NodeDrainSpec{Urgent: true}))
	r.Settle()
	r.Machine("off", provider.Stopped)
	r.Machine("gone", provider.Gone)
	r.Fail("off", "gone", "hung")
	r.SetFault(true, "sick")
	for range 4 {
		r.Settle()
		r.Advance(4 * time.Minute)
	}
	assert.ElementsMatch(t, []string{
		"Drain asked DryRun", "Drain sick DryRun", "Failover off DryRun", "Fence off DryRun", "Fence gone DryRun", "Reap gone DryRun", "Restart hung DryRun",
	}, r.History(t))
	assert.Empty(t, r.Operations())
	for _, write := range r.Writes() {
		assert.Regexp(t, `/(nodemachines|nodedisruptions|nodehealthpolicies)\b|^PATCH .*/nodedrains/d$`, write)
	}
	assert.NotContains(t, strings.Join(r.Settle(), "\n"), "Node ", "all has been reported already")

	// The dry run may have had another provider. Its answers are no proof, and it has begun no repair.
	r.DryRun = false
	r.Settle("failover", "fence")
	assert.Equal(t, []string{"db-0"}, r.Running())
	r.Settle()
	assert.Empty(t, r.Running())
	assert.Equal(t, []string{"Restart hung"}, r.Operations())
}
