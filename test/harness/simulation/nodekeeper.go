package simulation

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

// Instance is a running nodekeeper.
type Instance struct {
	*cluster.Process
	URL, MetricsURL string
	Port            int
	t               cluster.T
}

// GOGC is what the manifests set for a process that has the cache.
const GOGC = "GOGC=50"

// Launch starts nodekeeper under an account, without waiting for it. Settings come after the simulation's, and so win.
func (s *Simulation) Launch(account string, settings []string, args ...string) *Instance {
	s.T.Helper()
	return s.launch(cluster.Binary(s.T), account, settings, args...)
}

func (s *Simulation) launch(binary, account string, settings []string, args ...string) *Instance {
	s.T.Helper()
	port, metrics := cluster.FreePort(s.T), cluster.FreePort(s.T)
	env := slices.Concat([]string{
		"KUBECONFIG=" + s.KubeconfigOf(s.T, account), "NODEKEEPER_ADDRESS=127.0.0.1", "GORACE=atexit_sleep_ms=0", GOGC,
		"PORT=" + strconv.Itoa(port), "NODEKEEPER_METRICS_PORT=" + strconv.Itoa(metrics),
	}, s.Settings, settings)
	s.leaveLease(args)
	i := &Instance{
		Process: cluster.Run(s.T, s.Dir, env, binary, args...), Port: port, t: s.T,
		URL: fmt.Sprintf("http://127.0.0.1:%d", port), MetricsURL: fmt.Sprintf("http://127.0.0.1:%d/metrics", metrics),
	}
	s.T.Cleanup(func() {
		if log := i.Log(); strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic") {
			s.T.Errorf("nodekeeper %v raced or panicked:\n%s", args, i.Tail(200))
		} else if s.T.Failed() {
			s.T.Logf("nodekeeper %v:\n%s", args, i.Tail(25))
		}
	})
	return i
}

// leaveLease makes it look as if a leader had only just stopped. On its very first start, nodekeeper would give
// the nodes that are not Ready a minute to come back.
func (s *Simulation) leaveLease(args []string) {
	if len(args) == 0 || !slices.Contains([]string{"run", "source", "classify"}, args[0]) {
		return
	}
	// It stays as it is if it exists, or if the test has taken the API server down.
	_ = s.Create(s.T.Context(), &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: "nodekeeper"},
		Spec:       coordinationv1.LeaseSpec{RenewTime: new(metav1.NowMicro())},
	})
}

// Start is Launch, and waits until the instance is ready.
func (s *Simulation) Start(account string, settings []string, args ...string) *Instance {
	s.T.Helper()
	return s.Launch(account, settings, args...).AwaitReady()
}

// AwaitReady waits for /readyz.
func (i *Instance) AwaitReady() *Instance {
	i.t.Helper()
	cluster.Eventually(i.t, "nodekeeper to be ready", func() bool {
		i.MustBeRunning(i.t)
		return strings.HasPrefix(get(i.URL+"/readyz"), "ok")
	})
	return i
}

// Metrics returns the instance's metrics page.
func (i *Instance) Metrics() string { return get(i.MetricsURL) }

// PeakMB returns the most memory that the process has had resident.
func (i *Instance) PeakMB() float64 { return i.memoryMB("VmHWM") }

// ResidentMB returns the memory that it has resident now.
func (i *Instance) ResidentMB() float64 { return i.memoryMB("VmRSS") }

// CPU returns the processor time that the process has used.
func (i *Instance) CPU() time.Duration {
	seconds, err := strconv.ParseFloat(regexp.MustCompile(`(?m)^process_cpu_seconds_total (.*)$`).FindStringSubmatch(i.Metrics())[1], 64)
	require.NoError(i.t, err)
	return time.Duration(seconds * float64(time.Second))
}

func (i *Instance) memoryMB(field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", i.Process.Process.Pid))
	require.NoError(i.t, err)
	kB, err := strconv.Atoi(string(regexp.MustCompile(field + `:\s+(\d+)`).FindSubmatch(status)[1]))
	require.NoError(i.t, err)
	return float64(kB) * 1024 / 1e6
}

func get(url string) string {
	resp, err := http.Get(url)
	if err != nil {
		return ""
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return string(body)
}

// Answer is a function's answer to an event.
type Answer struct {
	Status int
	Header http.Header
	Body   string
}

// Post sends an event in binary mode. Headers are further names and values, in turn.
func Post(url string, t event.Type, data string, headers ...string) (Answer, error) {
	req, err := http.NewRequest(http.MethodPost, url, bytes.NewBufferString(data))
	if err != nil {
		return Answer{}, err
	}
	all := append([]string{"Ce-Specversion", "1.0", "Ce-Id", "1", "Ce-Source", "test", "Ce-Type", string(t), "Content-Type", "application/json"}, headers...)
	for pair := range slices.Chunk(all, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	resp, err := poster.Do(req)
	if err != nil {
		return Answer{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return Answer{resp.StatusCode, resp.Header, string(body)}, err
}

var poster = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 128}}

// Run starts `nodekeeper run`.
func (s *Simulation) Run(settings ...string) *Instance {
	s.T.Helper()
	return s.Start("nodekeeper", settings, "run")
}

// RunWithoutRace is Run for a test of memory, which the race detector would multiply. `make test-long` names such a build in TEST_PLAIN.
func (s *Simulation) RunWithoutRace(settings ...string) *Instance {
	s.T.Helper()
	return s.launch(cmp.Or(os.Getenv("TEST_PLAIN"), cluster.Binary(s.T)), "nodekeeper", settings, "run").AwaitReady()
}

// Split starts `nodekeeper serve` with every function, and `nodekeeper source` sending to it.
func (s *Simulation) Split(settings ...string) (source, serve *Instance) {
	s.T.Helper()
	serve = s.Start("nodekeeper", settings, "serve", "all")
	return s.Start("nodekeeper-source", append(slices.Clone(settings), "K_SINK="+serve.URL), "source"), serve
}

// Guard registers the webhook configuration that ships, starts the guard with a certificate of its
// own making, and waits until the API server consults it.
func (s *Simulation) Guard(settings ...string) *Instance {
	s.T.Helper()
	s.applyWebhook()
	return s.startWebhook(settings)
}

// GuardAndAssist is Guard with the component deploy/assist.
func (s *Simulation) GuardAndAssist(settings ...string) *Instance {
	s.T.Helper()
	s.applyWebhook()
	s.Kubectl(s.T, "patch", "validatingwebhookconfiguration", "nodekeeper-guard", "--patch-file", cluster.Path("deploy/assist/webhook.yaml"))
	return s.startWebhook(settings)
}

func (s *Simulation) applyWebhook() {
	s.Kubectl(s.T, "apply", "-f", cluster.Path("deploy/webhook/configuration.yaml"), "-f", cluster.Path("deploy/webhook/secret.yaml"))
}

func (s *Simulation) startWebhook(settings []string) *Instance {
	s.T.Helper()
	guard := s.Launch("nodekeeper-guard", settings, "webhook")

	// There is no pod network, so the guard's Service is an alias for this machine.
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: "nodekeeper-guard"},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "localhost"},
	}
	require.NoError(s.T, client.IgnoreAlreadyExists(s.Create(s.ctx, service)))
	configuration := &admissionregistrationv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "nodekeeper-guard"}}
	s.Edit(s.T, configuration, func() {
		for _, webhook := range configuration.Webhooks {
			webhook.ClientConfig.Service.Port = new(int32(guard.Port))
		}
	})

	probe := build.Node("guard-probe", build.Taint("probe", corev1.TaintEffectNoSchedule), build.Label("kubelet", "kwok"))
	probe.Spec.ProviderID = "probe://"
	s.Add(s.T, probe)
	cluster.Eventually(s.T, "the API server to consult the guard", func() bool {
		guard.MustBeRunning(s.T)
		_ = s.Delete(s.ctx, probe, client.DryRunAll)
		return strings.Contains(guard.Log(), "deletion judged")
	})
	s.Edit(s.T, probe, func() { build.Annotation("nodekeeper.io/allow-delete", "true")(probe) })
	s.Remove(s.T, probe)
	return guard
}
