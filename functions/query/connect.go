package query

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"

	"github.com/prometheus/client_golang/api"
	"k8s.io/client-go/transport"

	"github.com/nodekeeper/nodekeeper/internal/text"
)

// token returns the current bearer token, or "" if none is set.
func (q *querier) token() (string, error) {
	if q.PrometheusTokenFile == "" {
		return q.PrometheusToken, nil
	}
	if q.PrometheusToken != "" {
		return "", errors.New("set NODEKEEPER_PROMETHEUS_TOKEN or NODEKEEPER_PROMETHEUS_TOKEN_FILE, not both")
	}
	content, err := os.ReadFile(q.PrometheusTokenFile)
	if err != nil {
		// The path is hidden, because someone may have given the token itself.
		return "", fmt.Errorf("read NODEKEEPER_PROMETHEUS_TOKEN_FILE: %s", text.Redact(err.Error(), q.PrometheusTokenFile))
	}
	token := strings.TrimSpace(string(content))
	if token == "" {
		return "", errors.New("NODEKEEPER_PROMETHEUS_TOKEN_FILE names an empty file")
	}
	return token, nil
}

// connect returns a client for one query. client-go keeps the connections between queries.
func (q *querier) connect(token string) (api.Client, error) {
	if q.PrometheusURL == "" {
		return nil, errors.New("NODEKEEPER_PROMETHEUS_URL is not set")
	}
	address, err := url.Parse(q.PrometheusURL)
	if err != nil {
		return nil, errors.New("NODEKEEPER_PROMETHEUS_URL is not a URL")
	}
	switch {
	case token != "" && address.User != nil:
		return nil, errors.New("NODEKEEPER_PROMETHEUS_URL has a user, which would be sent in place of the token: remove one of them")
	case token != "" && address.Scheme != "https" && !isLoopback(address.Hostname()):
		return nil, errors.New("a token is not sent over plain HTTP: use https in NODEKEEPER_PROMETHEUS_URL")
	case q.PrometheusCAFile != "" && address.Scheme != "https":
		return nil, errors.New("NODEKEEPER_PROMETHEUS_CA_FILE needs https in NODEKEEPER_PROMETHEUS_URL")
	}
	// Without these, Thanos and VictoriaMetrics answer from the stores that are left, and the alert may be in one that is down.
	parameters := address.Query()
	parameters.Set("partial_response", "false")
	parameters.Set("deny_partial_response", "1")
	address.RawQuery = parameters.Encode()
	sender, err := transport.New(&transport.Config{BearerToken: token, TLS: transport.TLSConfig{CAFile: q.PrometheusCAFile}})
	if err != nil {
		return nil, fmt.Errorf("read NODEKEEPER_PROMETHEUS_CA_FILE: %w", err)
	}
	return api.NewClient(api.Config{Address: address.String(), Client: &http.Client{Transport: sender, CheckRedirect: refuseRedirect}})
}

// refuseRedirect keeps the token from another server, and keeps that server from answering for Prometheus.
func refuseRedirect(*http.Request, []*http.Request) error {
	return errors.New("redirects are not followed: check NODEKEEPER_PROMETHEUS_URL and the token")
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || (err == nil && address.IsLoopback())
}
