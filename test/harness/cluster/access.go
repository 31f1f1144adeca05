package cluster

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Namespace is nodekeeper's.
const Namespace = "nodekeeper"

// As returns the credentials of one of the ServiceAccounts in nodekeeper's namespace.
func (c *Cluster) As(t T, account string) *rest.Config {
	t.Helper()
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(7 * 24 * 3600))}}
	token, err := c.Clientset.CoreV1().ServiceAccounts(Namespace).CreateToken(t.Context(), account, request, metav1.CreateOptions{})
	require.NoError(t, err)
	cfg := rest.CopyConfig(c.Config)
	cfg.BearerToken = token.Status.Token
	return cfg
}

// Access is something that an account may be allowed.
type Access = authorizationv1.ResourceAttributes

// Allows asks the API server whether one of the ServiceAccounts in nodekeeper's namespace has that access.
func (c *Cluster) Allows(t T, account string, access Access) bool {
	t.Helper()
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: "system:serviceaccount:" + Namespace + ":" + account, ResourceAttributes: &access,
	}}
	require.NoError(t, c.Create(t.Context(), review))
	return review.Status.Allowed
}

// KubeconfigOf returns a kubeconfig file with the credentials of As.
func (c *Cluster) KubeconfigOf(t T, account string) string {
	t.Helper()
	return c.writeKubeconfig(t, account, c.As(t, account))
}

func (c *Cluster) writeKubeconfig(t T, name string, cfg *rest.Config) string {
	path := filepath.Join(c.Dir, name+".kubeconfig")
	require.NoError(t, clientcmd.WriteToFile(clientcmdapi.Config{
		CurrentContext: "local",
		Contexts:       map[string]*clientcmdapi.Context{"local": {Cluster: "local", AuthInfo: name}},
		Clusters:       map[string]*clientcmdapi.Cluster{"local": {Server: cfg.Host, CertificateAuthorityData: cfg.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: cfg.BearerToken}},
	}, path))
	return path
}

// Command returns a command that runs as the administrator, and knows of no other cluster.
func (c *Cluster) Command(t T, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = []string{"KUBECONFIG=" + c.Kubeconfig, "HOME=" + c.Dir, "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}
	return cmd
}

// TryKubectl runs kubectl, and returns all that it printed.
func (c *Cluster) TryKubectl(t T, args ...string) (string, error) {
	t.Helper()
	out, err := c.Command(t, Program(t, "kubectl"), args...).CombinedOutput()
	c.reads.forgetAll()
	return string(out), err
}

// Kubectl is TryKubectl for a command that must succeed.
func (c *Cluster) Kubectl(t T, args ...string) string {
	t.Helper()
	out, err := c.TryKubectl(t, args...)
	require.NoError(t, err, "kubectl %s: %s", strings.Join(args, " "), out)
	return out
}

const auditPolicy = `{"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived", "ResponseStarted"], "rules": [
  {"level": "None", "verbs": ["watch"]},
  {"level": "None", "resources": [{"group": "coordination.k8s.io"}], "namespaces": ["nodekeeper"]},
  {"level": "Metadata", "userGroups": ["system:serviceaccounts:nodekeeper"]}]}`

func (c *Cluster) auditLog() string { return filepath.Join(c.Dir, "audit.log") }

// Call is a request that one of nodekeeper's accounts has made, as the API server logged it.
type Call struct {
	Verb      string
	ObjectRef struct{ Resource, Subresource, Name string }
}

// IsWrite reports whether the call could change something.
func (c Call) IsWrite() bool { return c.Verb != "get" && c.Verb != "list" }

// Calls returns every such request so far, but for watches and the election. It needs Options.Audit.
func (c *Cluster) Calls(t T) []Call {
	t.Helper()
	file, err := os.Open(c.auditLog())
	require.NoError(t, err)
	defer file.Close()
	log, err := io.ReadAll(io.NewSectionReader(file, c.audited, math.MaxInt32))
	require.NoError(t, err)
	for line := range bytes.Lines(log) {
		var call Call
		if bytes.HasSuffix(line, []byte("\n")) {
			require.NoError(t, json.Unmarshal(line, &call))
			c.calls, c.audited = append(c.calls, call), c.audited+int64(len(line))
		}
	}
	return slices.Clip(c.calls)
}
