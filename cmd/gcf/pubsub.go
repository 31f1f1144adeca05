package gcf

import (
	"encoding/json"
	"net/http"
	"time"

	"github.com/nodekeeper/nodekeeper/internal/engine/messages"
)

const (
	messagePublished = "google.cloud.pubsub.topic.v1.messagePublished"
	// maxEnvelope fits Pub/Sub's largest message, 10 MB, in base64.
	maxEnvelope = 16 << 20
)

// unwrapPubSub takes the message out of Eventarc's event, and lets any other request through.
func unwrapPubSub(functions http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Ce-Type") != messagePublished {
			functions.ServeHTTP(w, r)
			return
		}
		var envelope struct {
			Message struct {
				ID          string            `json:"messageId"`
				Data        []byte            `json:"data"`
				Attributes  map[string]string `json:"attributes"`
				PublishTime time.Time         `json:"publishTime"`
			} `json:"message"`
		}
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxEnvelope)).Decode(&envelope); err != nil {
			http.Error(w, "the data is not a Pub/Sub message", http.StatusBadRequest)
			return
		}
		m := envelope.Message
		if err := messages.Deliver(r.Context(), functions, messages.Message{ID: m.ID, Body: m.Data, Attributes: m.Attributes, Sent: m.PublishTime}); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		w.WriteHeader(http.StatusNoContent)
	}
}
