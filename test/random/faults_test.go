package random_test

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

var errKilled = errors.New("the process was killed")

// intercept comes between the functions and both the API server and the cloud.
func (w *world) intercept(req *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	// Kubernetes Events are only for people, and not storing them saves a third of the time.
	if w.writesLeft == 0 || strings.HasSuffix(req.URL.Path, "/events") {
		return nil, errKilled
	}
	if !strings.HasPrefix(req.URL.Path, "/api") {
		send = w.throughCloud(req, send)
	}
	if req.Method == http.MethodGet {
		return send()
	}
	goesOut, answered := w.fateOf(req)
	if !goesOut {
		return nil, errKilled
	}
	w.check(req)
	judgeEffect := w.watch(req)
	resp, err := send()
	judgeEffect()
	if !answered && err == nil {
		return nil, errors.Join(errKilled, resp.Body.Close())
	}
	return resp, err
}

// fateOf says whether a write is sent, and whether the process lives to see the answer. Some writes are made in
// parallel. Their fate must not depend on their order, or a run could not be replayed.
func (w *world) fateOf(req *http.Request) (goesOut, answered bool) {
	path := req.URL.Path
	inParallel := strings.Contains(path, "/pods/") || slices.Contains([]string{"health", "cleanup", "history"}, w.event.Function)
	switch {
	case strings.Contains(path, "/nodedisruptions/") && w.writesLeft == 1:
		return false, false // Their names are random.
	case inParallel && w.writesLeft == 1:
		w.dying = true
		path, _, _ = strings.Cut(path, "-health-") // The rest of such a name is random too.
		return crc32.ChecksumIEEE(fmt.Append(nil, w.Now(), path))%3 > 0, false
	case w.dying:
		return false, false
	case inParallel, strings.HasSuffix(path, "/nodedisruptions"):
		return true, true
	}
	w.writesLeft--
	return true, w.writesLeft > 0
}

// throughCloud makes the provider fail, err or be so slow that the cluster changes before its answer arrives.
func (w *world) throughCloud(req *http.Request, send func() (*http.Response, error)) func() (*http.Response, error) {
	return func() (*http.Response, error) {
		m := w.machines[strings.TrimPrefix(req.URL.Query().Get("providerID"), "sim://")]
		isPool := req.Method == http.MethodGet && strings.HasPrefix(req.URL.Path, "/pools/")
		switch {
		case w.providerDown, w.poolsDown && isPool:
			return nil, errors.New("the cloud is down")
		case req.Method == http.MethodGet && m != nil && w.providerErrs(m):
			w.note("the provider wrongly says that %s is Stopped", m.name)
			return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(`{"state": "Stopped"}`))}, nil
		}
		resp, err := send()
		w.applyOperations()
		if w.faulty && w.slowProvider && w.oneIn(25) {
			w.note("while the provider answers:")
			w.change()
		}
		return resp, err
	}
}

// providerErrs reports whether a look-up falls into the one second in which the provider says Stopped of a running machine.
func (w *world) providerErrs(m *machine) bool {
	if m.aboutToErr && m.errsUntil.IsZero() {
		m.errsUntil = w.Now().Add(time.Second)
	}
	return w.Now().Before(m.errsUntil)
}
