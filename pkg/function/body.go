package function

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	maxBody = 4 << 20
	// smallBody is more than any of nodekeeper's own events takes.
	smallBody = 16 << 10
	// maxRequests is how many requests may be in flight once their bodies have arrived.
	maxRequests = 1024
	// maxLargeBytes bounds what the bodies in flight take beyond smallBody. Decoding needs several times that.
	maxLargeBytes = 8 << 20
	// bodyTimeout is how long a body may take to arrive.
	bodyTimeout = 10 * time.Second
)

var errTooLarge = Refuse(http.StatusRequestEntityTooLarge, "the body is over the limit of 4 MiB")

// bodyLimits bounds the memory of the requests in flight. Only what has arrived counts, and small events
// need nothing that large ones take, so a caller that stalls or sends too much cannot keep them out.
type bodyLimits struct{ requests, largeBytes *semaphore.Weighted }

func newBodyLimits() bodyLimits {
	return bodyLimits{semaphore.NewWeighted(maxRequests), semaphore.NewWeighted(maxLargeBytes)}
}

// with reads the request's body, and counts it against the limits while handle runs.
func (l bodyLimits) with(w http.ResponseWriter, r *http.Request, handle func(body []byte) error) error {
	if r.ContentLength > maxBody {
		return errTooLarge
	}
	// Behind a cloud function there is no connection to set a deadline on.
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Now().Add(bodyTimeout))
	reader := &countingReader{Reader: http.MaxBytesReader(w, r.Body, maxBody), limit: l.largeBytes}
	defer func() { l.largeBytes.Release(reader.acquired) }()
	body, err := io.ReadAll(reader)
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		return errTooLarge
	case err != nil:
		return fmt.Errorf("reading the body: %w", err)
	case !l.requests.TryAcquire(1):
		return errBusy
	}
	defer l.requests.Release(1)
	_ = connection.SetReadDeadline(time.Time{})
	return handle(body)
}

// countingReader acquires from limit what it reads beyond smallBody, and fails if there is no room.
type countingReader struct {
	io.Reader
	limit          *semaphore.Weighted
	read, acquired int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.read += int64(n)
	if more := c.read - smallBody - c.acquired; more > 0 {
		if !c.limit.TryAcquire(more) {
			return n, errBusy
		}
		c.acquired += more
	}
	return n, err
}
