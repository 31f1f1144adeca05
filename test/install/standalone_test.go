package install_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/open-policy-agent/cert-controller/pkg/rotator"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

func leads(i *simulation.Instance) bool { return strings.Contains(i.Log(), `"msg":"leading"`) }

// pair starts two replicas of `run`.
func pair(t *testing.T, s *simulation.Simulation, lease string) (leader, standby *simulation.Instance) {
	leader = s.Run("NODEKEEPER_LEASE_DURATION=" + lease)
	cluster.Eventually(t, "the first to lead", func() bool { return leads(leader) })
	return leader, s.Run("NODEKEEPER_LEASE_DURATION=" + lease)
}

func TestTheStandbyTakesOverWhenTheLeaderIsKilled(t *testing.T) {
	s := simulation.Bare(t)
	s.Add(t, build.Node("worker-1"))
	leader, standby := pair(t, s, "4s")
	leader.Kill()
	drain := build.Drain("meanwhile", "worker-1", v1alpha1.NodeDrainSpec{})
	s.Add(t, drain)
	s.AwaitPhase(drain, v1alpha1.PhaseDrained)
	assert.True(t, leads(standby))
}

func TestOnlyOneLeadsAndItLetsGoWhenItIsStopped(t *testing.T) {
	s := simulation.Bare(t)
	s.Add(t, build.Node("worker-1"))
	leader, standby := pair(t, s, "1h")
	drain := build.Drain("by-hand", "worker-1", v1alpha1.NodeDrainSpec{})
	s.Add(t, drain)
	s.AwaitPhase(drain, v1alpha1.PhaseDrained)
	assert.NotContains(t, standby.Log(), "step taken")
	assert.Zero(t, standby.Stop(t))

	assert.Zero(t, leader.Stop(t))
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: "nodekeeper"}}
	s.Load(t, lease)
	assert.Equal(t, new(""), lease.Spec.HolderIdentity)
}

const guardHost = "nodekeeper-guard.nodekeeper.svc"

var guardMeta = metav1.ObjectMeta{Namespace: cluster.Namespace, Name: "nodekeeper-guard"}

// awaitTrusted waits until a guard serves a certificate that the API server would accept, and that is as wanted.
func awaitTrusted(t *testing.T, s *simulation.Simulation, guard *simulation.Instance, wanted func(*x509.Certificate) bool) (served *x509.Certificate) {
	t.Helper()
	cluster.Eventually(t, "the guard's certificate", func() bool {
		guard.MustBeRunning(t)
		configuration, roots := &admissionregistrationv1.ValidatingWebhookConfiguration{ObjectMeta: guardMeta}, x509.NewCertPool()
		s.Load(t, configuration)
		roots.AppendCertsFromPEM(configuration.Webhooks[0].ClientConfig.CABundle)
		conn, err := tls.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", guard.Port), &tls.Config{RootCAs: roots, ServerName: guardHost})
		if err != nil {
			return false
		}
		defer conn.Close()
		served = conn.ConnectionState().PeerCertificates[0]
		return wanted(served)
	})
	return served
}

func anyCertificate(*x509.Certificate) bool { return true }

func webhookParts(t *testing.T, s *simulation.Simulation) *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: guardMeta}
	s.Remove(t, secret)
	apply(t, s.Cluster, render(t, standalone).of("Secret", "ValidatingWebhookConfiguration.admissionregistration.k8s.io"))
	return secret
}

func TestGuardsShareOneCertificateAndReplaceItWithoutARestart(t *testing.T) {
	s := simulation.Bare(t)
	secret := webhookParts(t, s)
	a, b := s.Launch("nodekeeper-guard", nil, "webhook"), s.Launch("nodekeeper-guard", nil, "webhook")
	first := awaitTrusted(t, s, a, anyCertificate)
	awaitTrusted(t, s, b, first.Equal)

	s.Edit(t, secret, func() { secret.Data = nil })
	second := awaitTrusted(t, s, a, func(c *x509.Certificate) bool { return !c.Equal(first) })
	awaitTrusted(t, s, b, second.Equal)
}

func TestTheGuardRenewsACertificateThatIsAboutToExpire(t *testing.T) {
	s, now := simulation.Bare(t), time.Now()
	issuer := &rotator.CertRotator{CAName: "nodekeeper-guard-ca", DNSName: guardHost, ExtKeyUsages: &[]x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}
	ca, err := issuer.CreateCACert(now.Add(-time.Hour), now.AddDate(5, 0, 0))
	require.NoError(t, err)
	cert, key, err := issuer.CreateCertPEM(ca, now.Add(-time.Hour), now.AddDate(0, 0, 1))
	require.NoError(t, err)
	secret := webhookParts(t, s)
	s.Edit(t, secret, func() {
		secret.Data = map[string][]byte{"ca.crt": ca.CertPEM, "ca.key": ca.KeyPEM, "tls.crt": cert, "tls.key": key}
	})

	awaitTrusted(t, s, s.Launch("nodekeeper-guard", nil, "webhook"), func(c *x509.Certificate) bool { return c.NotAfter.After(now.AddDate(0, 6, 0)) })
	s.Load(t, secret)
	assert.Equal(t, string(ca.CertPEM), string(secret.Data["ca.crt"]), "the CA is kept, so there is no moment without trust")
}

func TestUninstallingLeavesNothingCordonedOrBlocked(t *testing.T) {
	cluster.Binary(t)
	s := simulation.New(t, cluster.Start(t, cluster.Options{Live: true}))
	s.Kubectl(t, "apply", "--server-side", "--kustomize", cluster.Path(standalone))
	s.Nodes([]string{"worker-1"}, build.Label("pool", "workers"))
	node, drain := build.Node("worker-1"), build.Drain("by-hand", "worker-1", v1alpha1.NodeDrainSpec{})
	s.Add(t, drain, build.Group("workers", v1alpha1.NodeGroupSpec{Labels: map[string]string{"team": "shop"}}))
	run := s.Run()
	s.AwaitNode(node.Name, "to get its group's label", func(n *corev1.Node) bool { return n.Labels["team"] != "" })
	s.AwaitPhase(drain, v1alpha1.PhaseDrained)
	uninstall := func(patience string) (string, error) {
		cmd := s.Command(t, cluster.Path("deploy/uninstall.sh"), cluster.Path(standalone))
		cmd.Env = append(cmd.Env, "PATIENCE="+patience)
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	deployment := &appsv1.Deployment{ObjectMeta: guardMeta}

	run.Stop(t)
	out, err := uninstall("0")
	require.Error(t, err)
	assert.Contains(t, out, "nodekeeper stays installed, because it has not released: worker-1. Ask `nodekeeper why NODE`.")
	assert.True(t, s.Has(t, deployment))

	s.Run()
	out, err = uninstall("120")
	require.NoError(t, err, out)
	s.Load(t, node)
	assert.False(t, node.Spec.Unschedulable)
	assert.NotContains(t, node.Annotations, v1alpha1.AnnotationMarks)
	assert.Equal(t, "shop", node.Labels["team"])
	assert.False(t, s.Has(t, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: cluster.Namespace}}))
	cluster.Eventually(t, "a Ready Node to be deletable", func() bool { return s.Delete(t.Context(), node) == nil })
	s.Kubectl(t, "apply", "--server-side", "--kustomize", cluster.Path(standalone))
}

func TestUninstallingLeavesANamespaceOfAnotherName(t *testing.T) {
	c, overlay := cluster.Start(t, cluster.Options{Empty: true}), cluster.Path("examples/install/own-namespace")
	c.Kubectl(t, "apply", "--server-side", "--kustomize", overlay)
	c.Kubectl(t, "wait", "crd", "--all", "--for=condition=Established")
	out, err := c.Command(t, cluster.Path("deploy/uninstall.sh"), overlay).CombinedOutput()
	require.NoError(t, err, string(out))
	assert.Equal(t, "Active", c.Kubectl(t, "get", "namespace", "node-upkeep", "--output=jsonpath={.status.phase}"))
	assert.Empty(t, c.Kubectl(t, "get", "deployments,serviceaccounts,crds", "--namespace", "node-upkeep", "--output=name"))
}
