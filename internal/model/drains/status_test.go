package drains_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

func TestAStatusThatStartsOrStopsATimerIsNeverPutOff(t *testing.T) {
	type status = v1alpha1.NodeDrainStatus
	now := metav1.Now()
	queued, draining := status{Phase: v1alpha1.PhaseQueued}, status{Phase: v1alpha1.PhaseDraining}
	held := status{Phase: v1alpha1.PhaseDraining, HeldSince: &now}
	replaced := status{Phase: v1alpha1.PhaseDraining, Progress: &v1alpha1.Progress{Replacements: []v1alpha1.Replacement{{Pod: "shop/web", ReadyAt: now}}}}
	for name, c := range map[string]struct {
		from, to status
		canWait  bool
	}{
		"a pod has gone":                   {draining, status{Phase: v1alpha1.PhaseDraining, PodsLeft: new(int32(3)), Progress: &v1alpha1.Progress{ChangedAt: now}}, true},
		"a new drain waits":                {status{}, queued, true},
		"it starts":                        {queued, draining, false},
		"it is held":                       {draining, held, false},
		"it is no longer held":             {held, draining, false},
		"its next wave may start":          {draining, status{Phase: v1alpha1.PhaseDraining, Progress: &v1alpha1.Progress{StalledWave: 1}}, false},
		"it is forced":                     {draining, status{Phase: v1alpha1.PhaseDraining, ForcedAt: &now}, false},
		"it is forced for longer":          {draining, status{Phase: v1alpha1.PhaseDraining, ForcedUntil: &now}, false},
		"a replacement is Ready":           {draining, replaced, false},
		"a replacement is no longer Ready": {replaced, draining, false},
	} {
		actions := drains.NewWriter(&v1alpha1.NodeDrain{Status: c.from}, time.Now()).Set(&c.to, "")
		assert.Equal(t, c.canWait, actions[0].Quiet, name)
	}
}
