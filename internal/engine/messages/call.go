package messages

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
)

// NewRequest returns a request as a server would hand it to a handler.
func NewRequest(ctx context.Context, method string, header http.Header, body []byte) *http.Request {
	r := &http.Request{
		Method: method, URL: &url.URL{Path: "/"}, Header: header,
		Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body)),
	}
	return r.WithContext(ctx)
}

// Answer is a handler's whole response.
type Answer struct {
	Status  int
	Headers http.Header
	Body    bytes.Buffer
}

// Call serves one request without a server.
func Call(handler http.Handler, r *http.Request) *Answer {
	answer := &Answer{Status: http.StatusOK, Headers: http.Header{}}
	handler.ServeHTTP(recorder{answer}, r)
	return answer
}

type recorder struct{ *Answer }

func (r recorder) Header() http.Header         { return r.Headers }
func (r recorder) WriteHeader(status int)      { r.Status = status }
func (r recorder) Write(p []byte) (int, error) { return r.Body.Write(p) }
