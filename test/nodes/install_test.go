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

	"github.com/nodekeeper/nodekeeper/test/build"
	"github.com/nodekeeper/nodekeeper/test/cluster"
	"github.com/nodekeeper/nodekeeper/test/simulation"
)

// make runs a target of the checkout in dir, as the README says to.
func (l environment) make(dir, target, overlay string) {
	l.T.Helper()
	if target == "deploy" && l.onKnative() {
		target = "deploy-knative"
	}
	cmd := exec.CommandContext(l.T.Context(), "make", "-C", dir, target, "OVERLAY="+overlay, "DIST="+l.T.TempDir(), "TOOLS="+cluster.Path("bin/tools"))
	cmd.Env = append(os.Environ(), "KUBECONFIG="+l.Kubeconfig, "MAKEFLAGS=")
	l.run(cmd)
}

func (l environment) onKnative() bool { return strings.HasPrefix(l.overlay, "knative/") }

// hasSource reports whether the overlay has the Deployment nodekeeper, and so a leader.
func (l environment) hasSource() bool { return l.overlay != "knative/stock-sources" }

// install deploys the checkout in dir through an overlay of the user's own, with the settings and the reboot pod.
func (l environment) install(dir string) {
	l.T.Helper()
	settings, err := json.Marshal(l.settings)
	require.NoError(l.T, err)
	overlay := l.T.TempDir()
	require.NoError(l.T, os.Symlink(dir, filepath.Join(overlay, "nodekeeper")))
	require.NoError(l.T, os.WriteFile(filepath.Join(overlay, "kustomization.yaml"), fmt.Appendf(nil, `
resources: [nodekeeper/%s]
components: [nodekeeper/deploy/maintenance]
patches:
  - patch: '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "nodekeeper-settings", "namespace": "nodekeeper"}, "data": %s}'
`, l.overlay, settings), 0o600))
	l.make(dir, "deploy", overlay)
	if l.dir == "" {
		var names []string
		for _, node := range l.nodes() {
			names = append(names, node.Name)
		}
		require.NoError(l.T, client.IgnoreAlreadyExists(l.Create(l.T.Context(), build.Inventory(names...))))
	}
	l.awaitReady()
}

func (l environment) installed() bool {
	return l.Has(l.T, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: cluster.Namespace}})
}

// awaitReady waits until every Deployment has rolled out, the guard answers, and a running pod leads.
func (l environment) awaitReady() {
	l.T.Helper()
	if l.onKnative() {
		l.Kubectl(l.T, "wait", "--namespace", cluster.Namespace, "--for", "condition=Ready", "--timeout", cluster.WaitLimit.String(), "--all", "ksvc,broker,trigger,sources")
	}
	cluster.Eventually(l.T, "every Deployment to roll out", func() bool {
		var list appsv1.DeploymentList
		require.NoError(l.T, l.List(l.T.Context(), &list))
		return !slices.ContainsFunc(list.Items, func(d appsv1.Deployment) bool {
			want, s := *d.Spec.Replicas, d.Status
			return s.ObservedGeneration < d.Generation || s.Replicas != want || s.UpdatedReplicas != want || s.AvailableReplicas != want
		})
	})
	cluster.Eventually(l.T, "the guard to answer", func() bool { return strings.Contains(l.tryDelete(l.workers[0]), "denied the request") })
	if l.hasSource() {
		l.leader()
	}
}

// tryDelete returns the API server's answer to the deletion of a Node, without deleting it.
func (l environment) tryDelete(node string) string {
	return fmt.Sprint(l.Delete(l.T.Context(), build.Node(node), client.DryRunAll))
}

// leader returns the pod that leads.
func (l environment) leader() *corev1.Pod {
	l.T.Helper()
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: "nodekeeper"}}
	pod := &corev1.Pod{ObjectMeta: lease.ObjectMeta}
	cluster.Eventually(l.T, "a leader", func() bool {
		if !l.Has(l.T, lease) || lease.Spec.HolderIdentity == nil {
			return false
		}
		pod.Name, _, _ = strings.Cut(*lease.Spec.HolderIdentity, "_")
		return pod.Name != "" && l.Has(l.T, pod) && simulation.IsServing(*pod)
	})
	return pod
}
