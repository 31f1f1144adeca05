//go:build nodes

package nodes_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

// helmInAnotherNamespace leaves nodekeeper uninstalled, so it comes last.
func helmInAnotherNamespace(t *testing.T, env environment) {
	const own = "nodekeeper-by-helm"
	env.make(cluster.Path("."), "undeploy", env.overlay)
	push := exec.CommandContext(t.Context(), "make", "-C", cluster.Path("."), "image", "VERSION=v0.0.0-test")
	push.Env = append(os.Environ(), "MAKEFLAGS=")
	env.run(push)
	if env.dir == "" {
		delete(env.settings, "NODEKEEPER_PROVIDER")
	}
	values, err := json.Marshal(map[string]map[string]string{"settings": env.settings, "image": {"repository": os.Getenv("IMAGE"), "tag": "v0.0.0-test"}})
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "values.json")
	require.NoError(t, os.WriteFile(file, values, 0o600))
	helm := func(args ...string) {
		env.run(env.Command(t, cluster.Program(t, "helm"), append(args, "--namespace", own, "--wait", "--timeout", cluster.WaitLimit.String())...))
	}
	get := func(object, path string) string {
		return env.Kubectl(t, "get", object, "--namespace", own, "--output", "jsonpath="+path)
	}
	check := func() { t.Log(env.run(env.cli("check", "--wait", "2m"))) }

	helm("install", "any-name", cluster.Path("deploy/chart"), "--create-namespace", "--values", file, "--set", "assist.enabled=true")
	check()
	node := env.workers[0]
	assert.Contains(t, env.run(env.cli("drain", node)), node+": Drained")

	certificate, pods := get("secret/nodekeeper-guard", "{.data}"), strings.Fields(get("pods", "{.items[*].metadata.name}"))
	// This stands for an older CRD, as Helm had applied it.
	env.Kubectl(t, "patch", "crd/freezes.nodekeeper.io", "--field-manager=helm", "--type=json", "--patch", `[{"op": "remove", "path": "/metadata/annotations/nodekeeper.io~1schema"}]`)
	helm("upgrade", "any-name", cluster.Path("deploy/chart"), "--reuse-values", "--set", "settings.NODEKEEPER_MAX_UNAVAILABLE=2")
	for _, pod := range pods {
		cluster.Eventually(t, pod+" to be replaced", func() bool { return !strings.Contains(get("pods", "{.items[*].metadata.name}"), pod) })
	}
	check()
	assert.Contains(t, get("crd/freezes.nodekeeper.io", "{.metadata.annotations}"), kube.Schema)
	assert.Equal(t, certificate, get("secret/nodekeeper-guard", "{.data}"))
	assert.Contains(t, env.run(env.cli("status")), "1 out, of 2 allowed")

	helm("uninstall", "any-name")
	env.AwaitNode(node, "to have been released", func(n *corev1.Node) bool {
		require.False(t, n.Spec.Unschedulable)
		return n.Annotations[v1alpha1.AnnotationMarks] == ""
	})
	cluster.Eventually(t, "the webhook to go", func() bool { return env.tryDelete(node) == "<nil>" })
	cluster.Eventually(t, "the freeze to go", func() bool { return get("freezes", "{.items[*].metadata.name}") == "" })
	assert.NotContains(t, get("clusterroles,validatingwebhookconfigurations,validatingadmissionpolicies", "{.items[*].metadata.name}"), "nodekeeper")
	env.Kubectl(t, "delete", "--kustomize", cluster.Path("deploy/crds"))
	env.Kubectl(t, "delete", "namespace", own, "--wait=false")
}
