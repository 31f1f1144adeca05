package engine

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

type onePod struct {
	client.Reader
	pod *corev1.Pod
}

func (r onePod) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	list.(*corev1.PodList).Items = []corev1.Pod{*r.pod}
	return nil
}

func TestWhatWaitsWhileManyNodesAreFailedOver(t *testing.T) {
	stateless, stateful := onePod{pod: build.Pod("web-1", "n1")}, onePod{pod: build.Pod("db-0", "n1", build.Stateful)}
	periodic := function.Plan{Tick: time.Now(), Actions: []function.Action{{}}}
	assert.True(t, canWait(t.Context(), stateful, event.NodeChanged, function.Plan{Actions: []function.Action{{Report: true}}}))
	assert.True(t, canWait(t.Context(), stateless, event.MachineDue, periodic))
	assert.False(t, canWait(t.Context(), stateful, event.MachineDue, periodic), "its pod waits for the proof")
	assert.False(t, canWait(t.Context(), stateless, event.MachineDue, function.Plan{Actions: periodic.Actions}), "a proof's second answer is not periodic")
	assert.False(t, canWait(t.Context(), stateless, event.MachineDue, function.Plan{Tick: time.Now(), Actions: []function.Action{{}, {}}}), "a repair follows")
	assert.False(t, canWait(t.Context(), stateless, event.NodeDrained, periodic), "a lifecycle hook could expire")
}
