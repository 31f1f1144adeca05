// Package messages turns a queue's message into a request, and serves it without a server.
package messages

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	cloudevent "github.com/cloudevents/sdk-go/v2/event"

	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/event"
)

var logger = slog.New(slog.NewJSONHandler(os.Stderr, nil))

// Message is what a queue or an event bus delivers: a CloudEvent in either mode, or an EventBridge event.
type Message struct {
	ID   string
	Body []byte
	// Attributes make it a CloudEvent in binary mode, if they include ce-type.
	Attributes map[string]string
	// Sent stands in for a missing time, so that an event which the queue has kept too long is seen to be stale.
	Sent time.Time
}

// FromSQS returns the message with that ID, body and system attributes.
func FromSQS(id, body string, attributes map[string]string) Message {
	message := Message{ID: id, Body: []byte(body)}
	if millis, err := strconv.ParseInt(attributes["SentTimestamp"], 10, 64); err == nil {
		message.Sent = time.UnixMilli(millis)
	}
	return message
}

// Deliver gives the message to the functions. Its error asks for the message again: a refusal
// is only logged, because a queue would repeat it to no end.
func Deliver(ctx context.Context, functions http.Handler, m Message) error {
	answer := Call(functions, m.request(ctx))
	cause := strings.TrimSpace(answer.Body.String())
	if answer.Status >= http.StatusInternalServerError {
		return errors.New(cause)
	}
	if answer.Status >= http.StatusBadRequest {
		logger.ErrorContext(ctx, "message refused", "messageID", text.Cut(m.ID, 128), "status", answer.Status, "cause", cause)
	}
	return nil
}

func (m Message) request(ctx context.Context) *http.Request {
	m.Body = asEventBridge(m.Body)
	header, body := http.Header{"Content-Type": {cloudevent.ApplicationJSON}}, m.Body
	var envelope struct {
		ID, Source, Time string
		Type             string          `json:"detail-type"`
		Detail           json.RawMessage `json:"detail"`
	}
	switch {
	case m.Attributes["ce-type"] != "":
		for name, value := range m.Attributes {
			if strings.HasPrefix(name, "ce-") {
				header.Set(name, value)
			}
		}
	case json.Unmarshal(body, &envelope) == nil && envelope.Type != "":
		t := string(event.CloudNotice)
		// A bus can carry nodekeeper's own events too, with their data as the detail.
		if strings.HasPrefix(envelope.Type, "io.nodekeeper.") {
			t, body = envelope.Type, envelope.Detail
		}
		header.Set("Ce-Specversion", cloudevent.CloudEventsVersionV1)
		header.Set("Ce-Type", t)
		header.Set("Ce-Id", cmp.Or(envelope.ID, m.ID))
		header.Set("Ce-Source", cmp.Or(envelope.Source, "eventbridge"))
		if envelope.Time != "" {
			header.Set("Ce-Time", envelope.Time)
		}
	default:
		header.Set("Content-Type", cloudevent.ApplicationCloudEventsJSON)
		body = m.dated()
	}
	if header.Get("Ce-Type") != "" && header.Get("Ce-Time") == "" && !m.Sent.IsZero() {
		header.Set("Ce-Time", m.Sent.Format(time.RFC3339))
	}
	return NewRequest(ctx, http.MethodPost, header, body)
}

// asEventBridge takes a message out of SNS's envelope, and gives EventBridge's to one that a lifecycle hook has sent straight
// to a queue or a topic. It returns any other as it is.
func asEventBridge(body []byte) []byte {
	var sns struct{ Type, Message string }
	if json.Unmarshal(body, &sns) == nil && sns.Type == "Notification" && sns.Message != "" {
		body = []byte(sns.Message)
	}
	var hook struct{ LifecycleTransition, Event, Time string }
	if json.Unmarshal(body, &hook) != nil || !strings.HasPrefix(hook.LifecycleTransition+hook.Event, "autoscaling:") {
		return body
	}
	kind := cmp.Or(hook.LifecycleTransition, hook.Event)
	if kind == "autoscaling:EC2_INSTANCE_TERMINATING" {
		kind = "EC2 Instance-terminate Lifecycle Action"
	}
	wrapped, _ := json.Marshal(struct { // it was JSON a moment ago
		Type   string          `json:"detail-type"`
		Source string          `json:"source"`
		Time   string          `json:"time,omitempty"`
		Detail json.RawMessage `json:"detail"`
	}{kind, "aws.autoscaling", hook.Time, body})
	return wrapped
}

// dated returns a structured CloudEvent with a time. Anything else is left for the handler to refuse.
func (m Message) dated() []byte {
	var e map[string]json.RawMessage
	if json.Unmarshal(m.Body, &e) != nil || e == nil || e["time"] != nil || m.Sent.IsZero() {
		return m.Body
	}
	e["time"], _ = json.Marshal(m.Sent.Format(time.RFC3339))
	body, _ := json.Marshal(e) // it was JSON a moment ago
	return body
}
