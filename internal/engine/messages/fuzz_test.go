package messages

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

func FuzzMessage(f *testing.F) {
	f.Add(`{"specversion": "1.0", "id": "1", "source": "a", "type": "io.nodekeeper.drain-requested", "data": {"node": "n1"}}`, "", "")
	f.Add(`{"id": "1", "detail-type": "io.nodekeeper.drain-requested", "time": "2030-01-01T00:00:00Z", "detail": {"node": "n1"}}`, "", "")
	f.Add(`{"node": "n1"}`, "io.nodekeeper.drain-requested", "ce-subject")
	logger = slog.New(slog.DiscardHandler)
	idle := function.Function{Name: "idle", Takes: []event.Type{event.DrainRequested, event.CloudNotice}, About: function.Outside}
	idle.Plan = func(context.Context, client.Reader, function.Request, time.Time) (function.Plan, error) {
		return function.Plan{}, nil
	}
	handler := function.NewHandler(&function.Runner{Log: logger}, idle)
	f.Fuzz(func(t *testing.T, body, eventType, attribute string) {
		attributes := map[string]string{"ce-specversion": "1.0", "ce-id": "1", "ce-source": "a", "ce-type": eventType, attribute: body}
		require.NoError(t, Deliver(t.Context(), handler, Message{ID: "1", Body: []byte(body), Attributes: attributes, Sent: time.Now()}),
			"a message that can never succeed must not be asked for again")
	})
}
