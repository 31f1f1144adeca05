package engine

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"time"

	cloudevent "github.com/cloudevents/sdk-go/v2/event"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/nodekeeper/nodekeeper/internal/engine/workers"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// sendLimit covers a step behind a cold start, since an in-memory Broker answers only when its subscribers have.
const sendLimit = 45 * time.Second

// newRequest builds an event of the instance that looks after that cluster, and starts a trace for it.
func newRequest(cluster string, t event.Type, about event.Data) function.Request {
	var ids [24]byte
	_, _ = rand.Read(ids[:])
	e := cloudevent.New()
	e.SetID(string(uuid.NewUUID()))
	e.SetSource(strings.TrimSuffix("nodekeeper/source/"+cluster, "/"))
	e.SetType(string(t))
	e.SetSubject(about.Subject())
	e.SetTime(time.Now())
	e.SetExtension("traceparent", fmt.Sprintf("00-%x-%x-01", ids[:16], ids[16:]))
	_ = e.SetData(cloudevent.ApplicationJSON, about) // strings always encode
	return function.Request{Data: about, Event: &e}
}

// SinkBinding is what Knative's object of that name tells a source.
type SinkBinding struct {
	Sink, SinkCACerts, SinkTokenFile string
	SinkExtensions                   map[string]string
}

// Sink posts events to K_SINK, as a SinkBinding asks.
type Sink struct {
	settings SinkBinding
	client   *http.Client
	log      *slog.Logger
}

// ErrNoSink means that there is nowhere to send events.
var ErrNoSink = errors.New("K_SINK is not set: give it the URL of a Broker or of `nodekeeper serve`, or use `nodekeeper run`")

// NewSink returns the sink that the settings describe.
func NewSink(s SinkBinding, log *slog.Logger) (*Sink, error) {
	if s.Sink == "" {
		return nil, ErrNoSink
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 4 * workers.Size, IdleConnTimeout: time.Minute}
	if s.SinkCACerts != "" {
		roots := x509.NewCertPool()
		if !roots.AppendCertsFromPEM([]byte(s.SinkCACerts)) {
			return nil, errors.New("K_CA_CERTS has no PEM certificate")
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	}
	// A redirect would turn the POST into a GET, and a login page into an acknowledgement.
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Sink{s, &http.Client{Transport: transport, Timeout: sendLimit, CheckRedirect: noRedirects}, log}, nil
}

// Send is what posts an event.
type Send func(context.Context, *cloudevent.Event) error

// Send posts one event, and logs a failure.
func (s *Sink) Send(ctx context.Context, e *cloudevent.Event) error {
	err := s.post(ctx, e.Clone())
	if err != nil && ctx.Err() == nil {
		s.log.WarnContext(ctx, "event not delivered", "type", e.Type(), "subject", e.Subject(), "eventID", e.ID(), "error", err)
	}
	return err
}

func (s *Sink) post(ctx context.Context, e cloudevent.Event) error {
	for name, value := range s.settings.SinkExtensions {
		e.SetExtension(name, value)
	}
	req, err := cehttp.NewHTTPRequestFromEvent(ctx, s.settings.Sink, e)
	if err != nil {
		return errors.New(text.Redact(err.Error(), s.settings.Sink))
	}
	req.Header.Set("Traceparent", req.Header.Get("Ce-Traceparent"))
	content, err := os.ReadFile(s.settings.SinkTokenFile)
	token := strings.TrimSpace(string(content))
	if err == nil {
		req.Header.Set("Authorization", "Bearer "+token)
	} else if !errors.Is(err, os.ErrNotExist) {
		return err
	}
	resp, err := s.client.Do(req)
	if err != nil {
		return errors.New(text.Redact(err.Error(), s.settings.Sink))
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("the sink answered %s: %s", resp.Status, text.Cut(text.Redact(string(body), s.settings.Sink, token), 500))
	}
	return nil
}
