package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// deleteNodeAs asks the API server what it would say to that user's deletion of a Node.
func deleteNodeAs(t *testing.T, s *simulation.Simulation, name, user string, groups ...string) error {
	t.Helper()
	cfg := rest.CopyConfig(s.Config)
	cfg.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: append(groups, "system:masters")}
	return kubernetes.NewForConfigOrDie(cfg).CoreV1().Nodes().Delete(t.Context(), name, metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}})
}

func guardConfiguration() *admissionregistrationv1.ValidatingWebhookConfiguration {
	return &admissionregistrationv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "nodekeeper-guard"}}
}

func TestTheGuardOnTheAPIServer(t *testing.T) {
	s := simulation.Bare(t)
	guard := s.Guard("NODEKEEPER_GUARD_ALLOW=ada,ops")
	add := func(name string, options ...build.Option) {
		s.Add(t, build.Node(name, options...))
		s.Cloud.Set(cloud.Machine{Name: name})
	}
	add("busy")
	s.Add(t, build.Pod("web-1", "busy"))
	const denial = "Node busy is Ready and runs 1 pod (default/web-1). The safe way: nodekeeper drain busy --then DeleteNode."

	t.Run("only the allow list gets a pass", func(t *testing.T) {
		require.ErrorContains(t, deleteNodeAs(t, s, "busy", "bob"), denial)
		require.NoError(t, deleteNodeAs(t, s, "busy", "ada"))
		require.NoError(t, deleteNodeAs(t, s, "busy", "bob", "ops"))
	})

	t.Run("a collection is judged node by node", func(t *testing.T) {
		add("a-drained", build.Cordoned)
		require.ErrorContains(t, s.DeleteAllOf(t.Context(), &corev1.Node{}), denial)
		assert.False(t, s.Has(t, build.Node("a-drained")))
		assert.True(t, s.Has(t, build.Node("busy")))
		assert.Contains(t, guard.Metrics(), `nodekeeper_guard_verdicts_total{rule="drained",verdict="allow"}`)
	})

	t.Run("a partitioned node is kept while its stateful pod may run", func(t *testing.T) {
		add("partitioned", build.Unreachable)
		s.Add(t, build.Pod("db-0", "partitioned", build.Stateful))
		require.ErrorContains(t, deleteNodeAs(t, s, "partitioned", "bob"), "default/db-0 may still be running there")
	})

	t.Run("a guard that is down blocks no dead or exempt Node", func(t *testing.T) {
		assert.Zero(t, guard.Stop(t))
		add("dead", build.With(func(n *corev1.Node) { n.Status.Conditions[0].Status = corev1.ConditionUnknown }))
		add("new", build.With(func(n *corev1.Node) { n.Status = corev1.NodeStatus{} }))
		add("annotated", build.Annotation(v1alpha1.AnnotationAllowDelete, "true"))
		add("karpenter", build.Finalizer("karpenter.sh/termination"))
		add("terminating", build.Annotation(v1alpha1.AnnotationAllowDelete, "true"), build.Finalizer("example.com/keep"))
		terminating := build.Node("terminating")
		s.Remove(t, terminating)
		s.Edit(t, terminating, func() { terminating.Annotations = nil })
		for _, name := range []string{"partitioned", "dead", "new", "annotated", "karpenter", "terminating"} {
			require.NoError(t, deleteNodeAs(t, s, name, "bob"), name)
		}

		add("annotated-false", build.Annotation(v1alpha1.AnnotationAllowDelete, "false"), build.Finalizer("example.com/keep"))
		for _, name := range []string{"busy", "annotated-false"} {
			require.ErrorContains(t, deleteNodeAs(t, s, name, "bob"), `failed calling webhook "guard.nodekeeper.io"`)
		}

		configuration := guardConfiguration()
		s.Edit(t, configuration, func() {
			allowList := &configuration.Webhooks[0].MatchConditions[3]
			allowList.Expression = strings.Replace(allowList.Expression, "[]", "['ada', 'ops']", 1)
		})
		cluster.Eventually(t, "the allow list to apply", func() bool { return deleteNodeAs(t, s, "busy", "ada") == nil })
		require.NoError(t, deleteNodeAs(t, s, "busy", "bob", "ops"))
		require.Error(t, deleteNodeAs(t, s, "busy", "bob"))
	})
	withdrawGuard(t, s, "busy")
}

// withdrawGuard waits until the API server has let go of the webhook, so that the next test can remove the Nodes.
func withdrawGuard(t *testing.T, s *simulation.Simulation, protected string) {
	t.Helper()
	s.Remove(t, guardConfiguration())
	cluster.Eventually(t, "the webhook to be withdrawn", func() bool { return deleteNodeAs(t, s, protected, "bob") == nil })
}

func TestTheGuardServesTheCertificateInItsFolder(t *testing.T) {
	s, dir := simulation.Bare(t), t.TempDir()
	settings := []string{"NODEKEEPER_CERT_DIR=" + dir}
	empty := s.Launch("nodekeeper-guard", settings, "webhook")
	assert.NotZero(t, empty.ExitCode(t))
	assert.Contains(t, empty.Log(), "NODEKEEPER_CERT_DIR must contain tls.crt and tls.key")

	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "tls.crt"), certificate, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "tls.key"), key, 0o600))
	guard := s.Launch("nodekeeper-guard", settings, "webhook")

	s.Add(t, build.Node("orphan"))
	shipped, err := os.ReadFile(cluster.Path("deploy/webhook/configuration.yaml"))
	require.NoError(t, err)
	configuration := guardConfiguration()
	require.NoError(t, yaml.Unmarshal(shipped, configuration))
	url := fmt.Sprintf("https://127.0.0.1:%d/validate-node-deletion", guard.Port)
	configuration.Webhooks[0].ClientConfig = admissionregistrationv1.WebhookClientConfig{URL: &url, CABundle: certificate}
	s.Add(t, configuration)
	cluster.Eventually(t, "the guard to deny", func() bool {
		guard.MustBeRunning(t)
		return strings.Contains(fmt.Sprint(deleteNodeAs(t, s, "orphan", "bob")), "Node orphan is still Ready, yet the provider has no machine for it")
	})
	withdrawGuard(t, s, "orphan")
}
