package simulation

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"time"
)

// Stall starts a POST of 4 MiB, sends that many bytes of it, and leaves the connection open.
func Stall(url string, sent int) (net.Conn, error) {
	conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
	if err != nil {
		return nil, err
	}
	// The server may refuse the request and stop reading, which is no failure here.
	_ = conn.SetWriteDeadline(time.Now().Add(time.Second))
	_, _ = fmt.Fprintf(conn, "POST / HTTP/1.1\r\nHost: test\r\nContent-Type: application/cloudevents+json\r\nContent-Length: %d\r\n\r\n%s", 4<<20, strings.Repeat(" ", sent))
	return conn, nil
}

// HeavyBatches returns batches of nearly 4 MiB, in the shapes that take the most memory to decode.
func HeavyBatches() []string {
	const size, attributes = 4<<20 - 1000, `"specversion":"1.0","id":"1","source":"test","type":"io.nodekeeper.node-not-ready","subject":"nobody"`
	var extensions strings.Builder
	for i := 0; extensions.Len() < size; i++ {
		fmt.Fprintf(&extensions, `,"e%x":1`, i)
	}
	padded := `{` + attributes + `,"data":{"pad":"` + strings.Repeat("x", 8000) + `"}}`
	return []string{
		"[" + strings.Repeat("{},", size/3) + "{}]",
		"[" + strings.Repeat(`{"specversion":"1.0"},`, size/22) + "{}]",
		"[{" + attributes + extensions.String() + "}]",
		"[{" + attributes + `,"nested":[` + strings.Repeat("{},", size/3) + "{}]}]",
		"[" + strings.Repeat(padded+",", 499) + padded + "]",
	}
}

// SlowCloud serves the simulated cloud again, after calling delay with the name of the machine that is asked about.
// It returns the setting that points nodekeeper there.
func (s *Simulation) SlowCloud(delay func(ctx context.Context, machine string)) (setting string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		delay(r.Context(), path.Base(r.URL.Path))
		s.Cloud.ServeHTTP(w, r)
	}))
	s.T.Cleanup(server.Close)
	return "NODEKEEPER_HTTP_URL=" + server.URL
}
