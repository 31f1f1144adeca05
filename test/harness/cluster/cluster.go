// Package cluster runs a real Kubernetes control plane on loopback, for tests, benchmarks and the demo.
// The programs come from PATH; the Makefile fetches them.
package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/x509"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// T is the part of testing.TB that the demo can supply too.
type T interface {
	require.TestingT
	Helper()
	Logf(format string, args ...any)
	Skipf(format string, args ...any)
	Failed() bool
	Cleanup(func())
	Context() context.Context
	TempDir() string
}

// Options choose how much of Kubernetes runs. With none, there is only etcd and the API server,
// and objects stay just as a test leaves them.
type Options struct {
	// Live adds the controller manager, the scheduler, and kwok in place of kubelets.
	// A Node labelled kubelet=kwok then has a kubelet: take the label off and it dies.
	Live bool
	// Scheduler adds the scheduler alone.
	Scheduler bool
	// NodeGrace is how long a node may be silent before Kubernetes marks it. The default is 8 s.
	NodeGrace time.Duration
	// NodeLease is how long a kubelet's Lease lasts, which is four heartbeats. The default is NodeGrace.
	NodeLease time.Duration
	// Audit logs the requests of nodekeeper's accounts, for Calls.
	Audit bool
	// Uncached serves lists straight from etcd. With few objects that is faster than waiting for the watch cache.
	Uncached bool
	// CacheReads repeats the answer to a read until the next write. It cannot be used with Live, or with any program but TryKubectl's.
	CacheReads bool
	// Empty leaves out nodekeeper's CRDs and roles.
	Empty bool
}

// programEnv spares the control plane most of its garbage collection, except in a benchmark. A test mostly makes one
// request at a time, so a program with one thread also saves the quarter of its CPU that would go to waking others.
func programEnv(t T) []string {
	if _, measured := t.(*testing.B); measured {
		return nil
	}
	return []string{"GOGC=400", "GOMAXPROCS=1"}
}

// Cluster is a running control plane. Its client is the administrator's.
type Cluster struct {
	client.WithWatch
	Clientset  *kubernetes.Clientset
	Config     *rest.Config
	Kubeconfig string
	// Dir holds the programs' logs and files.
	Dir       string
	APIServer *Process

	etcd  string
	reads readCache
	// calls are those in the first audited bytes of the audit log.
	calls   []Call
	audited int64
}

// Start starts a control plane that stops when t ends.
func Start(t T, o Options) *Cluster {
	t.Helper()
	c := &Cluster{Dir: t.TempDir()}
	c.startAPIServer(t, o)
	if o.Live || o.Scheduler {
		Run(t, c.Dir, programEnv(t), Program(t, "kube-scheduler"), c.controllerFlags()...)
	}
	if o.Live {
		c.startControllers(t, o)
	}
	if !o.Empty {
		c.Install(t)
	}
	if o.CacheReads {
		c.reads.forgetAll()
		c.Config.Wrap(c.reads.wrap)
		c.connect(t)
	}
	if o.Live {
		Eventually(t, "the controller manager to start", func() bool {
			return c.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "default"}, &corev1.ServiceAccount{}) == nil
		})
	}
	return c
}

func (c *Cluster) file(t T, name, content string) string {
	path := filepath.Join(c.Dir, name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (c *Cluster) startAPIServer(t T, o Options) {
	etcd, peer, port, token := "http://"+FreeAddress(t), "http://"+FreeAddress(t), FreePort(t), rand.Text()
	apiserver := Program(t, "kube-apiserver")
	c.etcd = etcd
	Run(t, c.Dir, programEnv(t), Program(t, "etcd"), "--data-dir", filepath.Join(c.Dir, "etcd"), "--unsafe-no-fsync", "--log-level", "error",
		"--listen-client-urls", etcd, "--advertise-client-urls", etcd, "--listen-peer-urls", peer)

	key, err := keyutil.MakeEllipticPrivateKeyPEM()
	require.NoError(t, err)
	keyFile := c.file(t, "sa.key", string(key))
	args := []string{
		"--etcd-servers", etcd, "--cert-dir", c.Dir, "--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1",
		"--secure-port", strconv.Itoa(port), "--endpoint-reconciler-type", "none", "--service-cluster-ip-range", "10.96.0.0/16",
		"--authorization-mode", "Node,RBAC", "--token-auth-file", c.file(t, "tokens.csv", token+",admin,admin,system:masters\n"),
		"--service-account-issuer", "https://kubernetes.default.svc", "--allow-privileged", "--watch-cache=" + strconv.FormatBool(!o.Uncached),
		"--service-account-key-file", keyFile, "--service-account-signing-key-file", keyFile,
	}
	if !o.Live {
		// These wait for controllers that are not running.
		args = append(args, "--disable-admission-plugins", "ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection")
	}
	if o.Uncached {
		// Such a server has one client, so queuing its requests fairly would only cost time.
		args = append(args, "--enable-priority-and-fairness=false")
	}
	if o.Audit {
		args = append(args, "--audit-policy-file", c.file(t, "audit.yaml", auditPolicy), "--audit-log-path", c.auditLog(), "--audit-log-maxsize", "2000")
	}
	c.APIServer = Run(t, c.Dir, programEnv(t), apiserver, args...)

	c.Config = &rest.Config{Host: fmt.Sprintf("https://127.0.0.1:%d", port), BearerToken: token, QPS: -1, WarningHandler: rest.NoWarnings{}}
	Eventually(t, "the API server's certificate", func() bool {
		c.APIServer.MustBeRunning(t)
		c.Config.CAData, _ = os.ReadFile(filepath.Join(c.Dir, "apiserver.crt"))
		return x509.NewCertPool().AppendCertsFromPEM(c.Config.CAData)
	})
	c.Kubeconfig = c.writeKubeconfig(t, "admin", c.Config)
	c.connect(t)
	c.AwaitAPIServer(t)
}

// Connect returns a cluster that is already running.
func Connect(t T, kubeconfig string) *Cluster {
	t.Helper()
	cfg, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	require.NoError(t, err)
	cfg.QPS, cfg.WarningHandler = -1, rest.NoWarnings{}
	c := &Cluster{Config: cfg, Kubeconfig: kubeconfig, Dir: t.TempDir()}
	c.connect(t)
	return c
}

func (c *Cluster) connect(t T) {
	ctrllog.SetLogger(logr.Discard())
	scheme := runtime.NewScheme()
	require.NoError(t, clientgoscheme.AddToScheme(scheme))
	require.NoError(t, v1alpha1.AddToScheme(scheme))
	var err error
	c.Clientset, err = kubernetes.NewForConfig(c.Config)
	require.NoError(t, err)
	c.WithWatch, err = client.NewWithWatch(c.Config, client.Options{Scheme: scheme})
	require.NoError(t, err)
}

// AwaitAPIServer waits until the API server is ready.
func (c *Cluster) AwaitAPIServer(t T) {
	t.Helper()
	Eventually(t, "the API server to be ready", func() bool {
		c.APIServer.MustBeRunning(t)
		return c.Clientset.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(t.Context()).Error() == nil
	})
}

func (c *Cluster) startControllers(t T, o Options) {
	grace := cmp.Or(o.NodeGrace, 8*time.Second)
	Run(t, c.Dir, programEnv(t), Program(t, "kube-controller-manager"), append(c.controllerFlags(),
		"--service-account-private-key-file", filepath.Join(c.Dir, "sa.key"), "--flex-volume-plugin-dir", c.Dir+"/volume-plugins",
		"--node-monitor-period", "1s", "--node-monitor-grace-period", grace.String())...)
	c.startKubelets(t, cmp.Or(o.NodeLease, grace))
}

func (c *Cluster) controllerFlags() []string {
	return []string{"--kubeconfig", c.Kubeconfig, "--leader-elect=false", "--secure-port", "0", "--kube-api-qps", "500", "--kube-api-burst", "1000"}
}

// Install applies nodekeeper's CRDs and roles, as they ship, with those of the components assist, hooks and maintenance.
func (c *Cluster) Install(t T) {
	t.Helper()
	c.Kubectl(t, "apply", "--server-side", "-k", Path("deploy/crds"))
	c.Kubectl(t, "apply", "--server-side", "-k", Path("deploy/rbac"))
	c.Kubectl(t, "apply", "--server-side", "-f", Path("deploy/assist/roles.yaml"), "-f", Path("deploy/hooks/roles.yaml"), "-f", Path("deploy/maintenance/roles.yaml"))
	for _, list := range ownKinds() {
		Eventually(t, "the CRDs to be served", func() bool { return c.List(t.Context(), list) == nil })
	}
	// The authorizer follows roles through watches. These come last.
	Eventually(t, "the roles to apply", func() bool {
		return c.Allows(t, "nodekeeper-guard", Access{Verb: "list", Group: "admissionregistration.k8s.io", Resource: "validatingwebhookconfigurations"}) &&
			c.Allows(t, "nodekeeper-guard", Access{Verb: "list", Resource: "secrets", Namespace: Namespace}) &&
			c.Allows(t, "nodekeeper-guard", Access{Verb: "patch", Resource: "pods"}) &&
			c.Allows(t, "nodekeeper-finish", Access{Verb: "create", Resource: "pods", Namespace: Namespace})
	})
}

func ownKinds() []client.ObjectList {
	return []client.ObjectList{
		&v1alpha1.NodeGroupList{}, &v1alpha1.NodeHealthPolicyList{}, &v1alpha1.DrainHookList{}, &v1alpha1.NodeDrainList{}, &v1alpha1.FailoverPolicyList{},
		&v1alpha1.ClusterFailoverPolicyList{}, &v1alpha1.NodeMachineList{}, &v1alpha1.FreezeList{}, &v1alpha1.NodeDisruptionList{},
	}
}
