package function

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/cloudevents/sdk-go/v2/binding"
	cloudevent "github.com/cloudevents/sdk-go/v2/event"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodekeeper/nodekeeper/pkg/event"
)

const (
	maxBatch = 500
	// maxAttributes is for each event, and maxAttributeBytes for a whole request. Decoded, attributes take far more memory than data does.
	maxAttributes, maxAttributeBytes = 100, 256 << 10
	// traceparent is the W3C trace context, as an HTTP header and as a CloudEvents extension.
	traceparent = "traceparent"
)

var (
	traceFormat   = regexp.MustCompile(`^[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}$`)
	byteOrderMark = []byte("\ufeff")
)

// decode reads the events of a request in binary, structured or batch mode.
func decode(r *http.Request, body []byte) ([]cloudevent.Event, error) {
	if coding := r.Header.Get("Content-Encoding"); coding != "" && !strings.EqualFold(coding, "identity") {
		return nil, Refuse(http.StatusUnsupportedMediaType, "Content-Encoding %q is not supported: send the event uncompressed", coding)
	}
	// Alertmanager cannot send a CloudEvent, so its path stands for the attributes.
	if path.Base(r.URL.Path) == "alertmanager" {
		for name, value := range map[string]string{"Specversion": "1.0", "Type": string(event.Alerts), "Source": "alertmanager", "Id": string(uuid.NewUUID())} {
			r.Header.Set("Ce-"+name, value)
		}
	}
	events, err := decodeBody(r, bytes.TrimPrefix(body, byteOrderMark))
	if err != nil {
		return nil, err
	}
	for i := range events {
		if err := events[i].Validate(); err != nil {
			return nil, Refuse(http.StatusBadRequest, "%s is not a valid CloudEvent: %v", ordinal(i, len(events)), err)
		}
		if trace := r.Header.Get(traceparent); traceOf(&events[i]) == "" && traceFormat.MatchString(trace) {
			events[i].SetExtension(traceparent, trace)
		}
	}
	return events, nil
}

func decodeBody(r *http.Request, body []byte) (events []cloudevent.Event, err error) {
	defer func() {
		// The SDK panics on some malformed events, such as a null in a batch.
		if p := recover(); p != nil {
			err = Refuse(http.StatusBadRequest, "the body is not a CloudEvent")
		}
	}()
	encoding := cehttp.NewMessage(r.Header, nil).ReadEncoding()
	if encoding == binding.EncodingStructured || encoding == binding.EncodingBatch {
		// The SDK misreads data_base64 when white space comes before its value.
		var compact bytes.Buffer
		if err := json.Compact(&compact, body); err != nil {
			return nil, Refuse(http.StatusBadRequest, "malformed event: %v", err)
		}
		body = compact.Bytes()
		if err := checkSizes(body, encoding == binding.EncodingBatch); err != nil {
			return nil, err
		}
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	switch encoding {
	case binding.EncodingUnknown:
		if r.Header.Get("Ce-Specversion") != "" || r.Header.Get("Ce-Type") != "" {
			return nil, Refuse(http.StatusBadRequest, "the header Ce-Specversion must be 1.0")
		}
		return nil, Refuse(http.StatusUnsupportedMediaType,
			"not a CloudEvent: send Ce-* headers, or the Content-Type application/cloudevents+json or application/cloudevents-batch+json")
	case binding.EncodingBatch:
		events, err = cehttp.NewEventsFromHTTPRequest(r)
	default:
		var e *cloudevent.Event
		e, err = cehttp.NewEventFromHTTPRequest(r)
		if err == nil {
			events = []cloudevent.Event{*e}
		}
	}
	if err != nil {
		return nil, Refuse(http.StatusBadRequest, "malformed event: %v", err)
	}
	return events, nil
}

// checkSizes goes through valid JSON without building it, and refuses what would take too much memory to decode.
func checkSizes(body []byte, isBatch bool) error {
	values := json.NewDecoder(bytes.NewReader(body))
	if isBatch {
		if start, _ := values.Token(); start != json.Delim('[') {
			return Refuse(http.StatusBadRequest, "malformed event: a batch must be a JSON array")
		}
	}
	for events, size := 1, 0; values.More(); events++ {
		if events > maxBatch {
			return Refuse(http.StatusRequestEntityTooLarge, "the batch is over the limit of %d events", maxBatch)
		}
		if start, _ := values.Token(); start != json.Delim('{') {
			return Refuse(http.StatusBadRequest, "malformed event: it must be a JSON object")
		}
		for attributes := 1; values.More(); attributes++ {
			var value json.RawMessage
			name, _ := values.Token()
			if err := values.Decode(&value); err != nil {
				return Refuse(http.StatusBadRequest, "malformed event: %v", err)
			}
			if name != "data" && name != "data_base64" {
				size += len(fmt.Sprint(name)) + len(value)
			}
			if attributes > maxAttributes || size > maxAttributeBytes {
				return Refuse(http.StatusRequestEntityTooLarge, "the request is over the limit of %d attributes for each event, or of 256 KiB apart from the data", maxAttributes)
			}
		}
		_, _ = values.Token()
	}
	return nil
}

func ordinal(i, of int) string {
	if of == 1 {
		return "the event"
	}
	return fmt.Sprintf("event %d of the batch", i+1)
}

func traceOf(e *cloudevent.Event) string {
	trace, _ := e.Extensions()[traceparent].(string)
	if !traceFormat.MatchString(trace) {
		return ""
	}
	return trace
}

func bearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// withoutNames lists the types of nodekeeper's own events whose data names no object.
var withoutNames = []event.Type{event.CloudNotice, event.Alerts, event.HealthChanged, event.BrakeChanged, event.HookDue, event.QueryDue, event.AuditDue, event.HistoryDue, event.NotificationDue}

// payload returns the names in one of nodekeeper's own events. The subject stands in for a missing name.
func payload(e *cloudevent.Event) (event.Data, error) {
	var data event.Data
	t := event.Type(e.Type())
	if !strings.HasPrefix(e.Type(), "io.nodekeeper.") || slices.Contains(withoutNames, t) {
		return data, nil
	}
	if raw := bytes.TrimSpace(e.Data()); len(raw) > 0 {
		if err := json.Unmarshal(raw, &data); err != nil {
			if media := e.DataMediaType(); media != "" && !strings.HasSuffix(strings.ToLower(media), "json") {
				return data, Refuse(http.StatusUnsupportedMediaType, "the data is %q: send application/json", media)
			}
			return data, Refuse(http.StatusBadRequest, `the data must be a JSON object such as {"node": "worker-1"}: %v`, err)
		}
	}
	field, name := "node", &data.Node
	switch {
	case t == event.GroupChanged:
		field, name = "group", &data.Group
	case t == event.NodeDrained, t == event.DrainRequested && data.Drain != "":
		field, name = "drain", &data.Drain
	}
	if field != "drain" {
		*name = cmp.Or(*name, e.Subject())
	}
	if *name == "" {
		return data, Refuse(http.StatusBadRequest, "the event names no %s: set data.%[1]s", field)
	}
	if len(validation.IsDNS1123Subdomain(*name)) > 0 {
		return data, Refuse(http.StatusBadRequest, "data.%s %.80q is not a Kubernetes name: those have lower-case letters, digits, '-' and '.'", field, *name)
	}
	if len(data.Node)+len(data.NodeUID)+len(data.Drain)+len(data.Group) > 1024 {
		return data, Refuse(http.StatusBadRequest, "the names in the data are too long")
	}
	return data, nil
}
