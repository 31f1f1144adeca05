package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
)

func TestAWarningIsNotPutOff(t *testing.T) {
	w := &eventWriter{queue: workqueue.NewTyped[*corev1.Event]()}
	assert.True(t, w.add(&corev1.Event{Type: corev1.EventTypeNormal}))
	assert.False(t, w.add(&corev1.Event{Type: corev1.EventTypeWarning}))
	assert.Equal(t, 1, w.queue.Len())
}
