package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

func plainDrainOf(node string) *v1alpha1.NodeDrain {
	return build.Drain(node, node, v1alpha1.NodeDrainSpec{})
}

// shutDownOnceEvicted plays the kubelet of an inert cluster.
func shutDownOnceEvicted(s *simulation.Simulation, pod *corev1.Pod) {
	s.T.Helper()
	cluster.Eventually(s.T, pod.Name+" to be evicted", func() bool { return s.Has(s.T, pod) && pod.DeletionTimestamp != nil })
	s.Remove(s.T, pod)
}

// stopAPIServerUntil kills a shared cluster's API server. It brings it back when over returns, or fails the test.
func stopAPIServerUntil(t *testing.T, s *simulation.Simulation, over func()) {
	s.APIServer.Kill()
	defer s.AwaitAPIServer(t)
	defer s.APIServer.Restart(t)
	over()
}

// applyFromDrainManual applies the example in the manual that has the line.
func applyFromDrainManual(t *testing.T, s *simulation.Simulation, line string) {
	page, err := os.ReadFile(cluster.Path("docs/drains.md"))
	require.NoError(t, err)
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	i := slices.IndexFunc(examples, func(example []string) bool { return strings.Contains(example[1], line+"\n") })
	require.GreaterOrEqual(t, i, 0, "the manual has no example with %q", line)
	file := filepath.Join(t.TempDir(), "example.yaml")
	require.NoError(t, os.WriteFile(file, []byte(examples[i][1]), 0o600))
	s.Kubectl(t, "apply", "-f", file)
}

func TestADeploymentThatToleratesEveryTaintIsNamed(t *testing.T) {
	s := simulation.Live(t)
	s.Nodes([]string{"worker-1"})
	s.Place(build.Deployment("web", 1, build.Tolerant), 1, "worker-1")
	// kwok's pods go at once. This one keeps the node from being empty before web is back.
	s.Add(t, &corev1.Pod{ObjectMeta: build.Pod("debug", "", build.Bare).ObjectMeta, Spec: build.Pod("debug", "worker-1").Spec})
	s.Run()
	d := plainDrainOf("worker-1")
	s.Add(t, d)

	blocker := s.AwaitBlocker(d, "PodComesBack")
	assert.Equal(t, "Deployment default/web", blocker.Owner)
	assert.Equal(t, "narrow its tolerations so that they leave out node.kubernetes.io/unschedulable", blocker.Fix)
	assert.EqualValues(t, 2, d.Status.Roll.Round, "rounds of evictions")
	assert.Equal(t, "Pod default/"+s.AwaitServing("web", 1)[0].Name, blocker.Object, "it is left running")
}

func TestADrainOutlivesARestartOfTheAPIServer(t *testing.T) {
	s := simulation.Bare(t)
	web, dns, d := build.Pod("web-1", "worker-1"), build.Pod("kube-system/dns-1", "worker-1"), plainDrainOf("worker-1")
	s.Add(t, build.Node("worker-1"), web, dns, d)
	nodekeeper := s.Run()
	s.AwaitBlocker(d, "PodTerminating")

	stopAPIServerUntil(t, s, func() {
		answer, err := simulation.Post(nodekeeper.URL, event.DrainRequested, `{"drain":"worker-1"}`)
		require.NoError(t, err)
		assert.Equal(t, http.StatusServiceUnavailable, answer.Status)
	})
	shutDownOnceEvicted(s, web)
	shutDownOnceEvicted(s, dns)
	s.AwaitPhase(d, v1alpha1.PhaseDrained)
}

func TestARemoteClusterIsDrainedThoughItIsDownAtTimes(t *testing.T) {
	home, remote := simulation.Live(t), simulation.Bare(t)
	applyFromDrainManual(t, remote, "kind: ClusterRole")
	home.Settings = []string{"NODEKEEPER_CLUSTER=edge", "NODEKEEPER_CLUSTER_KUBECONFIG=" + remote.KubeconfigOf(t, "nodekeeper-remote")}
	web, dns := build.Pod("web-1", "worker-1"), build.Pod("kube-system/dns-1", "worker-1")
	remote.Add(t, build.Node("worker-1"), web, dns)
	home.Nodes([]string{"worker-1"})
	d, local := build.Drain("edge-worker-1", "worker-1", v1alpha1.NodeDrainSpec{Cluster: "edge"}), plainDrainOf("worker-1")

	var nodekeeper *simulation.Instance
	stopAPIServerUntil(t, remote, func() {
		nodekeeper = home.Run()
		home.Add(t, d, local)
		assert.Equal(t, "cluster edge cannot be read: connect: connection refused", home.AwaitBlocker(d, "ClusterUnreachable").Message)
		assert.Equal(t, v1alpha1.PhaseQueued, d.Status.Phase)
	})
	home.AwaitBlocker(d, "PodTerminating")

	stopAPIServerUntil(t, remote, func() {
		_, err := simulation.Post(nodekeeper.URL, event.DrainRequested, `{"drain":"edge-worker-1"}`)
		require.NoError(t, err)
		home.AwaitBlocker(d, "ClusterUnreachable")
		assert.Equal(t, v1alpha1.PhaseDraining, d.Status.Phase, "a cluster that is down is not a node that is gone")
	})
	shutDownOnceEvicted(remote, web)
	shutDownOnceEvicted(remote, dns)
	home.AwaitPhase(d, v1alpha1.PhaseDrained)

	namesake := build.Node("worker-1")
	home.Load(t, namesake)
	assert.False(t, namesake.Spec.Unschedulable)
	home.Load(t, local)
	assert.Zero(t, local.Status, "it is another instance's")
	ledgers := build.ConfigMap("nodekeeper-remote-ledgers", nil)
	home.Load(t, ledgers)
	assert.Contains(t, ledgers.Data["edge"], `"drain":"edge-worker-1"`)

	home.Remove(t, d)
	remote.AwaitUncordoned("worker-1")
}

func TestKubectlShowsADrainAndWaitsForIt(t *testing.T) {
	s, debug, d := simulation.Bare(t), build.Pod("debug", "worker-1", build.Bare), plainDrainOf("worker-1")
	s.Add(t, build.Node("worker-1"), debug)
	s.Run()
	applyFromDrainManual(t, s, "kind: NodeDrain")
	s.AwaitBlocker(d, "BarePod")

	assert.Regexp(t, `^NAME +NODE +THEN +PHASE +PODS LEFT +AGE +BLOCKER\n`+
		`worker-1 +worker-1 +Hold +Draining +1 +\w+ +pod default/debug has no controller, so nothing would re-create it\n$`, s.Kubectl(t, "get", "nodedrains"))
	_, err := s.TryKubectl(t, "wait", "--for=condition=Drained", "nodedrain/worker-1", "--timeout=0")
	require.Error(t, err)

	s.Remove(t, debug)
	s.Kubectl(t, "wait", "--for=condition=Drained", "nodedrain/worker-1", "--timeout=2m")
	s.Edit(t, d, func() { d.Spec.Urgent = true })
	s.Kubectl(t, "wait", "--for=condition=Drained", "nodedrain/worker-1", "--timeout=0")
}

func TestTheAPIServerRejectsANodeDrainThatCannotBeMeant(t *testing.T) {
	s := simulation.Bare(t)
	for spec, want := range map[string]string{
		`{}`:                                   "spec.nodeName: Required value",
		`{"nodeName":""}`:                      "spec.nodeName in body should match",
		`{"nodeName":"Worker 1"}`:              "spec.nodeName in body should match",
		`{"nodeName":"n","then":"reboot"}`:     `spec.then: Unsupported value: "reboot"`,
		`{"nodeName":"n","then":"Destroy"}`:    "then: Destroy needs nodeUID",
		`{"nodeName":"n","onTimeout":"Retry"}`: `spec.onTimeout: Unsupported value: "Retry"`,
		`{"nodeName":"n","cluster":"a/b"}`:     "spec.cluster in body should match",
		`{"nodeName":"n","timeout":"0s"}`:      "must be a positive duration",
		`{"nodeName":"n","timeout":"-5m"}`:     "must be a positive duration",
		`{"nodeName":"n","timeout":"1d"}`:      "must be a positive duration",
		// One that Go could not parse would stop every list of NodeDrains.
		`{"nodeName":"n","timeout":"9999999h"}`:       "spec.timeout: Invalid value",
		`{"nodeName":"n","maxGracePeriodSeconds":0}`:  "should be greater than or equal to 1",
		`{"nodeName":"n","kubeletVersion":"v1.34.3"}`: "kubeletVersion is only for then: Update",
	} {
		err := s.Clientset.RESTClient().Post().AbsPath("/apis/nodekeeper.io/v1alpha1/nodedrains").SetHeader("Content-Type", "application/json").
			Body([]byte(`{"apiVersion":"nodekeeper.io/v1alpha1","kind":"NodeDrain","metadata":{"name":"d"},"spec":` + spec + `}`)).Do(t.Context()).Error()
		assert.ErrorContains(t, err, want, spec)
	}
}

func TestOnlyUrgentAndTheTimeOutOfANodeDrainCanBeChanged(t *testing.T) {
	const refusal = "only reason, urgent, notBefore, deadline, timeout, onTimeout, surge, delay, waitForPods, skipWaitForDeleteTimeoutSeconds, hardReset, allowLocalVolumeLoss and ignoreNotFound can be changed"
	s, bare := simulation.Bare(t), build.Drain("bare", "n", v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenUpdate})
	full := build.Drain("full", "n", v1alpha1.NodeDrainSpec{
		Then: v1alpha1.ThenUpdate, NodeUID: "1", BootID: "1", Cluster: "a", KubeletVersion: "v1.34.1",
		MaxGracePeriodSeconds: new(int64(1)), SkipPods: build.App("a"), OnlyPods: build.App("a"), AllowBarePods: true,
	})
	s.Add(t, bare, full)
	assert.Equal(t, time.Hour, bare.Spec.Timeout.Duration)
	assert.Equal(t, v1alpha1.OnTimeoutStay, bare.Spec.OnTimeout)

	patch := func(d *v1alpha1.NodeDrain, fields string) error {
		return s.Patch(t.Context(), d, client.RawPatch(types.MergePatchType, []byte(`{"spec":{`+fields+`}}`)))
	}
	for field, value := range map[string]string{
		`"nodeUID"`: `"2"`, `"bootID"`: `"2"`, `"cluster"`: `"b"`, `"kubeletVersion"`: `"v1.34.2"`, `"maxGracePeriodSeconds"`: `2`,
		`"skipPods"`: `{"matchLabels":{"app":"b"}}`, `"onlyPods"`: `{"matchLabels":{"app":"b"}}`,
	} {
		require.ErrorContains(t, patch(bare, field+":"+value), refusal, "adding %s", field)
		require.ErrorContains(t, patch(full, field+":"+value), refusal, "changing %s", field)
		require.ErrorContains(t, patch(full, field+":null"), refusal, "removing %s", field)
	}
	for _, change := range []string{`"nodeName":"m"`, `"then":"Hold"`, `"allowBarePods":true`} {
		require.ErrorContains(t, patch(bare, change), refusal, change)
	}
	require.NoError(t, patch(full, `"urgent":true,"timeout":"1.5h","onTimeout":"Force"`))
}
