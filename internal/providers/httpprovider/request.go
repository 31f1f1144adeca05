package httpprovider

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

const (
	// maxBody has room for a pool of 5,000 machines with providerIDs of 200 bytes.
	maxBody = 1 << 20
	// maxText bounds the server's words, which end up in statuses and Events.
	maxText = 256
	// idleTimeout is below common servers' 5 s, so that a POST, which is never
	// sent twice, does not go down a connection that the server is closing.
	idleTimeout = 4 * time.Second
)

func (p *Provider) get(ctx context.Context, e endpoint, answer any) error {
	body, err := p.send(ctx, http.MethodGet, e, nil, http.StatusOK)
	if err != nil {
		return fmt.Errorf("GET %s: %w", e, err)
	}
	if err := json.Unmarshal(body, answer); err != nil {
		return fmt.Errorf("GET %s: unparsable answer: %w", e, err)
	}
	return nil
}

// post takes only 202 for success: a catch-all route or a login page answers 200.
func (p *Provider) post(ctx context.Context, e endpoint, order any) error {
	body, err := json.Marshal(order)
	if err == nil {
		_, err = p.send(ctx, http.MethodPost, e, body, http.StatusAccepted)
	}
	if err != nil {
		return fmt.Errorf("POST %s: %w", e, err)
	}
	return nil
}

// send makes one request, and returns the answer's body if its status is want.
func (p *Provider) send(ctx context.Context, method string, e endpoint, body []byte, want int) ([]byte, error) {
	req, err := p.newRequest(ctx, method, e, body)
	if err != nil {
		return nil, err
	}
	resp, err := p.client.Do(req)
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err // The caller names the method and the path.
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()

	answer, err := io.ReadAll(io.LimitReader(resp.Body, maxBody+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("read the answer: %w", err)
	case len(answer) > maxBody:
		return nil, fmt.Errorf("the answer is over %d bytes", maxBody)
	case resp.StatusCode != want:
		return nil, failure(resp.StatusCode, want, answer, p.base, strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer "))
	}
	return answer, nil
}

func (p *Provider) newRequest(ctx context.Context, method string, e endpoint, body []byte) (*http.Request, error) {
	target, err := e.url(p.base)
	if err != nil {
		return nil, err
	}
	token, err := p.config.token()
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "application/json")
	req.Header.Set("Cache-Control", "no-cache") // A stale Stopped would be false proof.
	req.Header.Set("User-Agent", "nodekeeper")
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return req, nil
}

// failure explains an answer with an unwanted status.
func failure(status, want int, body []byte, secrets ...string) error {
	var problem struct {
		Code    string `json:"code"`
		Message string `json:"message"`
	}
	_ = json.Unmarshal(body, &problem) // The body is optional, and may be a proxy's.

	cause := strings.TrimSpace(fmt.Sprintf("%d %s", status, http.StatusText(status)))
	if problem.Message != "" {
		cause += ": " + oneLine(text.Redact(problem.Message, secrets...))
	}
	switch {
	case status == http.StatusUnprocessableEntity && problem.Code == "NotMine":
		return provider.ErrNotMine
	case isRefusal(status):
		return fmt.Errorf("%w: %s", provider.ErrRefused, cause)
	case status < http.StatusBadRequest:
		return fmt.Errorf("want status %d, got %s", want, cause)
	default:
		return errors.New(cause)
	}
}

// isRefusal leaves out 401, which a token's rotation can cause, and 404, which any proxy can.
func isRefusal(status int) bool {
	switch status {
	case http.StatusBadRequest, http.StatusForbidden, http.StatusMethodNotAllowed,
		http.StatusUnprocessableEntity, http.StatusNotImplemented:
		return true
	default:
		return false
	}
}

func oneLine(s string) string {
	return fmt.Sprintf("%.*s", maxText, strings.Join(strings.Fields(s), " "))
}
