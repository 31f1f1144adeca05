//go:build nodes

package nodes_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// make runs a target of the checkout in dir, as the README says to.
func (env environment) make(dir, target, overlay string) {
	env.T.Helper()
	if target == "deploy" && env.onKnative() {
		target = "deploy-knative"
	}
	cmd := exec.CommandContext(env.T.Context(), "make", "-C", dir, target, "OVERLAY="+overlay, "DIST="+env.T.TempDir(), "TOOLS="+cluster.Path("bin/tools"))
	cmd.Env = append(os.Environ(), "KUBECONFIG="+env.Kubeconfig, "MAKEFLAGS=")
	env.run(cmd)
}

func (env environment) onKnative() bool { return strings.HasPrefix(env.overlay, "knative/") }

// hasSource reports whether the overlay has the Deployment nodekeeper, and so a leader.
func (env environment) hasSource() bool { return env.overlay != "knative/stock-sources" }

// install deploys the checkout in dir through an overlay of the user's own, with the settings and the reboot pod.
// More names further components.
func (env environment) install(dir string, more ...string) {
	env.T.Helper()
	settings, err := json.Marshal(env.settings)
	require.NoError(env.T, err)
	overlay, components := env.T.TempDir(), "nodekeeper/deploy/maintenance"
	for _, name := range more {
		components += ", nodekeeper/deploy/" + name
	}
	require.NoError(env.T, os.Symlink(dir, filepath.Join(overlay, "nodekeeper")))
	require.NoError(env.T, os.WriteFile(filepath.Join(overlay, "kustomization.yaml"), fmt.Appendf(nil, `
resources: [nodekeeper/%s]
components: [%s]
patches:
  - patch: '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "nodekeeper-settings", "namespace": "nodekeeper"}, "data": %s}'
`, env.overlay, components, settings), 0o600))
	env.make(dir, "deploy", overlay)
	if env.dir == "" {
		var names []string
		for _, node := range env.nodes() {
			names = append(names, node.Name)
		}
		require.NoError(env.T, client.IgnoreAlreadyExists(env.Create(env.T.Context(), build.Inventory(names...))))
	}
	env.awaitReady()
}

func (env environment) installed() bool {
	return env.Has(env.T, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: cluster.Namespace}})
}

// awaitReady waits until every Deployment has rolled out, the guard answers, and a running pod leads.
func (env environment) awaitReady() {
	env.T.Helper()
	if env.onKnative() {
		env.Kubectl(env.T, "wait", "--namespace", cluster.Namespace, "--for", "condition=Ready", "--timeout", cluster.WaitLimit.String(), "--all", "ksvc,broker,trigger,sources")
	}
	cluster.Eventually(env.T, "every Deployment to roll out", func() bool {
		var list appsv1.DeploymentList
		require.NoError(env.T, env.List(env.T.Context(), &list))
		return !slices.ContainsFunc(list.Items, func(d appsv1.Deployment) bool {
			// The Services are Ready. An earlier Revision may crash until Knative gives up on it, as the release's classify does.
			if metav1.HasLabel(d.ObjectMeta, "serving.knative.dev/revision") {
				return false
			}
			want, s := *d.Spec.Replicas, d.Status
			return s.ObservedGeneration < d.Generation || s.Replicas != want || s.UpdatedReplicas != want || s.AvailableReplicas != want
		})
	})
	cluster.Eventually(env.T, "the guard to answer", func() bool { return strings.Contains(env.tryDelete(env.workers[0]), "denied the request") })
	if env.hasSource() {
		env.leader()
	}
}

// tryDelete returns the API server's answer to the deletion of a Node, without deleting it.
func (env environment) tryDelete(node string) string {
	return fmt.Sprint(env.Delete(env.T.Context(), build.Node(node), client.DryRunAll))
}

// leader returns the pod that leads.
func (env environment) leader() *corev1.Pod {
	env.T.Helper()
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: "nodekeeper"}}
	pod := &corev1.Pod{ObjectMeta: lease.ObjectMeta}
	cluster.Eventually(env.T, "a leader", func() bool {
		if !env.Has(env.T, lease) || lease.Spec.HolderIdentity == nil {
			return false
		}
		pod.Name, _, _ = strings.Cut(*lease.Spec.HolderIdentity, "_")
		return pod.Name != "" && env.Has(env.T, pod) && simulation.IsServing(*pod)
	})
	return pod
}
