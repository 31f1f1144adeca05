package cluster

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"regexp"
	"strings"
	"sync"
)

// readCache answers a GET as it was last answered, until something writes to that resource. It is exact only while
// this process makes every write, so no controller may be running. Each account must first have been allowed that read.
type readCache struct {
	mu sync.Mutex
	// answers are keyed by resource, such as "nodes", and then by request.
	answers map[string]map[string]cachedAnswer
	// allowed has each account and request that the API server has answered.
	allowed map[string]bool
}

// forgetAll is for when another program may have written, or rights may have changed.
func (c *readCache) forgetAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.answers, c.allowed = map[string]map[string]cachedAnswer{}, map[string]bool{}
}

type cachedAnswer struct {
	name   string
	status int
	header http.Header
	body   []byte
}

// RoundTripFunc is a function that serves as a transport.
type RoundTripFunc func(*http.Request) (*http.Response, error)

// RoundTrip implements http.RoundTripper.
func (f RoundTripFunc) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

var resourcePath = regexp.MustCompile(`^/(?:api|apis/[^/]+)/[^/]+(?:/namespaces/[^/]+)?/([^/]+)/?([^/]*)`)

func (c *readCache) wrap(next http.RoundTripper) http.RoundTripper {
	return RoundTripFunc(func(req *http.Request) (*http.Response, error) {
		parts := resourcePath.FindStringSubmatch(req.URL.Path)
		if parts == nil || req.URL.Query().Has("watch") {
			return next.RoundTrip(req)
		}
		resource, name := parts[1], parts[2]
		c.mu.Lock()
		defer c.mu.Unlock()
		if req.Method != http.MethodGet {
			c.forget(resource, name)
			return next.RoundTrip(req)
		}
		key := req.URL.String() + " " + req.Header.Get("Accept")
		answer, ok := c.answers[resource][key]
		reader := req.Header.Get("Authorization") + req.Header.Get("Impersonate-User") + key
		if !ok || !c.allowed[reader] {
			resp, err := next.RoundTrip(req)
			if err != nil || (resp.StatusCode != http.StatusOK && resp.StatusCode != http.StatusNotFound) {
				return resp, err
			}
			defer resp.Body.Close()
			answer = cachedAnswer{name: name, status: resp.StatusCode, header: resp.Header}
			answer.body, err = io.ReadAll(resp.Body)
			if err != nil {
				return nil, err
			}
			if c.answers[resource] == nil {
				c.answers[resource] = map[string]cachedAnswer{}
			}
			c.answers[resource][key], c.allowed[reader] = answer, true
		}
		return &http.Response{StatusCode: answer.status, Header: answer.header.Clone(), Body: io.NopCloser(bytes.NewReader(answer.body)), Request: req}, nil
	})
}

// forget drops the lists of a resource, and the named object. Without a name it drops every object.
func (c *readCache) forget(resource, name string) {
	maps.DeleteFunc(c.answers[resource], func(_ string, a cachedAnswer) bool { return name == "" || a.name == "" || a.name == name })
	if strings.Contains(resource, "role") {
		clear(c.allowed)
	}
	if resource == "pods" {
		// An eviction also writes to the pod's PDB.
		clear(c.answers["poddisruptionbudgets"])
	}
}
