package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// outlasting is a T whose clean-up is put off until the test binary ends.
type outlasting struct{ T }

var shared struct {
	clusters map[Options]*Cluster
	cleanups []func()
	skipped  sync.Map
}

func (outlasting) Cleanup(f func()) { shared.cleanups = append(shared.cleanups, f) }

func (o outlasting) TempDir() string {
	dir, err := os.MkdirTemp("", "nodekeeper-test-")
	require.NoError(o, err)
	o.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// Shared returns the package's control plane with those options, emptied. Tests that use it
// must not run in parallel, and the package's TestMain must call Main.
func Shared(t T, o Options) *Cluster {
	t.Helper()
	if c := shared.clusters[o]; c != nil {
		c.Reset(t)
		return c
	}
	c := Start(outlasting{t}, o)
	if shared.clusters == nil {
		shared.clusters = map[Options]*Cluster{}
	}
	shared.clusters[o] = c
	return c
}

// Main runs a package's tests, stops its shared control planes, and says what it had to skip.
func Main(m *testing.M) {
	m.Run()
	for _, cleanup := range slices.Backward(shared.cleanups) {
		cleanup()
	}
	shared.skipped.Range(func(lack, _ any) bool {
		// `go test ./...` hides what a package that passes has printed.
		out := os.Stdout
		if terminal, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0); err == nil {
			defer terminal.Close()
			out = terminal
		}
		fmt.Fprintf(out, "%s skipped tests that `make test test-long` runs, because %s\n", filepath.Base(os.Args[0]), lack)
		return true
	})
}
