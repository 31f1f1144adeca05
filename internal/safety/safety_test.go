package safety_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestMain(m *testing.M) { cluster.Main(m) }

type spec = v1alpha1.NodeDrainSpec

// fixture is a cluster whose functions have seen its nodes.
type fixture struct {
	*functiontest.Harness
	t *testing.T
}

func newFixture(t *testing.T, budget int32, names []string, options ...build.Option) fixture {
	s := fixture{functiontest.New(t), t}
	s.Settings.MaxUnavailable = intstr.FromInt32(budget)
	for _, name := range names {
		s.Put(build.Node(name, options...))
	}
	s.Settle()
	return s
}

// request makes a NodeDrain with the name of its node.
func (s fixture) request(node string, spec spec) {
	spec.NodeUID = s.Node(node).UID
	s.Put(build.Drain(node, node, spec))
}

func (s fixture) drains() []v1alpha1.NodeDrain {
	var list v1alpha1.NodeDrainList
	require.NoError(s.t, s.List(s.t.Context(), &list))
	return list.Items
}

// drainOf returns the one drain of a node.
func (s fixture) drainOf(node string) *v1alpha1.NodeDrain {
	s.t.Helper()
	found := slices.DeleteFunc(s.drains(), func(d v1alpha1.NodeDrain) bool { return d.Spec.NodeName != node })
	require.Len(s.t, found, 1)
	return &found[0]
}

// state returns the phase of a node's drain, and its first blocker.
func (s fixture) state(node string) string {
	s.t.Helper()
	status := s.drainOf(node).Status
	if len(status.Blockers) == 0 {
		return string(status.Phase)
	}
	return fmt.Sprintf("%s: %s: %s", status.Phase, status.Blockers[0].Message, status.Blockers[0].Fix)
}

func (s fixture) cordoned(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !s.Node(name).Spec.Unschedulable })
}

// whenNext changes the cluster just before the next request of that method whose path ends so.
func (s fixture) whenNext(method, suffix string, change func()) {
	once := sync.OnceFunc(change)
	s.Intercept = func(req *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
		if req.Method == method && strings.HasSuffix(req.URL.Path, suffix) {
			once()
		}
		return send()
	}
}
