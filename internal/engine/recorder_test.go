package engine

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// unevenWriter takes a different time over each Event.
type unevenWriter struct {
	client.Writer
	written []string
}

func (w *unevenWriter) Create(_ context.Context, obj client.Object, _ ...client.CreateOption) error {
	time.Sleep(rand.N(10 * time.Millisecond))
	w.written = append(w.written, obj.(*corev1.Event).Message)
	return nil
}

func TestEventsAreWrittenInTheirOrderBeforeTheProcessEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		writer := &unevenWriter{}
		recorder := StartRecorder(writer, slog.New(slog.DiscardHandler))
		var want []string
		for i := range 100 {
			e := &corev1.Event{Type: []string{corev1.EventTypeNormal, corev1.EventTypeWarning}[i%2], Message: fmt.Sprint(i)}
			require.NoError(t, recorder.Record(e))
			want = append(want, e.Message)
		}
		recorder.Close()
		assert.Equal(t, want, writer.written)
	})
}
