//go:build nodes

// Package nodes_test runs nodekeeper from its image, on real kubelets. run.sh starts it.
package nodes_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// namespace holds the workloads.
const namespace = "nodekeeper-test"

// environment is the cluster, as one test sees it.
type environment struct {
	*simulation.Simulation
	// workers are the nodes that take pods.
	workers []string
	// dir is cluster.sh's folder. It is empty on a cluster that the user has named, which has no power switch.
	dir string
	// settings are those of each installation.
	settings map[string]string
	overlay  string
	// receiver takes the notifications. It is nil on a cluster that the user has named.
	receiver *functiontest.Receiver
}

func newEnvironment(t testing.TB) environment {
	kubeconfig := os.Getenv("TEST_KUBECONFIG")
	require.NotEmpty(t, kubeconfig, "run these tests with `make test-nodes`")
	cluster.WaitLimit = 4 * time.Minute
	env := environment{Simulation: simulation.New(t, cluster.Connect(t, kubeconfig)), dir: os.Getenv("TEST_CLUSTER_DIR"), overlay: os.Getenv("OVERLAY")}
	cluster.Eventually(t, "two nodes or more to take pods", func() bool {
		env.workers = nil
		for _, node := range env.nodes() {
			if simulation.IsReady(&node) && len(node.Spec.Taints) == 0 {
				env.workers = append(env.workers, node.Name)
			}
		}
		return len(env.workers) >= 3 || (env.dir == "" && len(env.workers) >= 2)
	})
	env.settings = map[string]string{"NODEKEEPER_PROVIDER": "static", "NODEKEEPER_REAP_AFTER": "5s"}
	if env.dir != "" {
		env.settings["NODEKEEPER_PROVIDER"], env.settings["NODEKEEPER_HTTP_URL"] = "http", env.serveCloud()
		env.receiver = functiontest.NewReceiver(t, "10.77.0.1")
		env.settings["NODEKEEPER_NOTIFY_URL"], env.settings["NODEKEEPER_PROMETHEUS_URL"] = env.receiver.URL, "http://"+prometheusAddress
	}
	env.Add(t, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})
	return env
}

// on returns the environment for a subtest.
func (env environment) on(t testing.TB) environment {
	s := simulation.New(t, env.Cluster)
	s.Cloud, env.Simulation = env.Cloud, s
	return env
}

func (env environment) nodes() []corev1.Node {
	var list corev1.NodeList
	require.NoError(env.T, env.List(env.T.Context(), &list))
	return list.Items
}

// serveCloud puts the simulated cloud on the cluster's own network, and returns its URL.
func (env environment) serveCloud() string {
	for _, node := range env.nodes() {
		env.machine(node.Name, provider.Running)
	}
	listener, err := net.Listen("tcp", "10.77.0.1:0")
	require.NoError(env.T, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// nodekeeper sends no token over plain HTTP.
		r.Header.Set("Authorization", "Bearer "+cloud.Token)
		env.Cloud.ServeHTTP(w, r)
	})}}
	server.Start()
	env.T.Cleanup(server.Close)
	return server.URL
}

// machine sets what the provider says of a machine. It can restart none, so a reboot takes a pod.
func (env environment) machine(name string, state provider.State) {
	if env.dir != "" {
		env.Cloud.Set(cloud.Machine{Name: name, State: state, Cannot: []provider.Operation{provider.Restart}})
		return
	}
	inventory := build.Inventory()
	env.Edit(env.T, inventory, func() {
		names := slices.DeleteFunc(strings.Fields(inventory.Data["machines"]), func(listed string) bool { return listed == name })
		if state != provider.Gone {
			names = append(names, name)
		}
		inventory.Data = build.Inventory(names...).Data
	})
}

func (env environment) needsPowerSwitch() {
	if env.dir == "" {
		env.T.Skipf("skipped, because a cluster named with CONTEXT has no power switch")
	}
}

// power is cluster.sh's on, off, cut, heal, pause or resume.
func (env environment) power(verb, node string) {
	env.run(exec.CommandContext(env.T.Context(), cluster.Path("test/nodes/cluster.sh"), verb, env.dir, node))
}

// restore powers nodes on again, and waits until they and nodekeeper are as they were.
func (env environment) restore(nodes ...string) {
	for _, node := range nodes {
		env.machine(node, provider.Running)
		env.power("on", node)
	}
	for _, node := range nodes {
		env.AwaitNode(node, "to be back in service", func(n *corev1.Node) bool {
			return simulation.IsReady(n) && !slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return strings.HasPrefix(t.Key, "node.") })
		})
	}
	env.awaitReady()
}

func (env environment) run(cmd *exec.Cmd) string {
	env.T.Helper()
	out, err := cmd.CombinedOutput()
	require.NoError(env.T, err, "%v: %s", cmd.Args, out)
	return string(out)
}

// cli returns a command of nodekeeper's that gives up when the tests would.
func (env environment) cli(args ...string) *exec.Cmd {
	return env.Command(env.T, "timeout", append([]string{fmt.Sprint(cluster.WaitLimit.Seconds()), cluster.Binary(env.T)}, args...)...)
}

// describeFailure logs what a person would look at first, if the test has failed.
func (env environment) describeFailure() {
	if !env.T.Failed() {
		return
	}
	for _, args := range []string{
		"get nodes,pods,nodedrains,nodemachines,drainhooks --all-namespaces --output wide",
		"logs --namespace nodekeeper --selector app.kubernetes.io/name=nodekeeper --prefix --tail 30 --ignore-errors --request-timeout 5s",
	} {
		out, _ := env.TryKubectl(env.T, strings.Fields(args)...)
		env.T.Logf("kubectl %s\n%s", args, out)
	}
}
