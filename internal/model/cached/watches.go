package cached

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/ledger"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// readLive lists the kinds that are large or change often, and are seldom needed: DaemonSets when a drain is about to end,
// the next three for a surge, and Leases, without early failover, when a node has failed.
var readLive = []string{"daemonsets", "replicasets", "deployments", "services", "leases"}

// Watches derives what to cache from what the functions may read.
func Watches(functions []function.Function, settings function.Settings) []kube.Watch {
	var watches []kube.Watch
	for _, k := range kube.Kinds {
		reads := func(r rbacv1.PolicyRule) bool {
			return slices.Contains(r.Resources, k.Resource) && (slices.Contains(r.Verbs, "get") || slices.Contains(r.Verbs, "list"))
		}
		var everywhere, here bool
		for _, f := range functions {
			if f.About == function.Outside {
				continue
			}
			everywhere = everywhere || slices.ContainsFunc(f.ClusterRules, reads)
			here = here || slices.ContainsFunc(f.NamespaceRules, reads)
		}
		switch {
		case k.Resource == "leases" && settings.SuspectAfter > 0 && settings.Cluster == "":
			watches = append(watches, kube.Watch{Kind: k, Namespace: corev1.NamespaceNodeLease})
		case slices.Contains(readLive, k.Resource):
		case everywhere:
			watches = append(watches, kube.Watch{Kind: k})
		case here:
			watches = append(watches, kube.Watch{Kind: k, Namespace: settings.Namespace})
		}
	}
	return watches
}

// Rules returns the access that a source for the functions needs: across the cluster, and in its own namespace.
func Rules(functions []function.Function) (cluster, namespace []rbacv1.PolicyRule) {
	cluster = []rbacv1.PolicyRule{kube.Allow("watch", "leases")}
	for _, resource := range readLive {
		cluster = append(cluster, kube.Allow("get list", resource))
	}
	namespace = []rbacv1.PolicyRule{kube.Allow("get create update", "leases"), ledger.Rule(nodes.InterruptionLedger)}
	for _, w := range Watches(functions, function.DefaultSettings()) {
		if rule := kube.Allow("get list watch", w.Resource); w.Namespace != "" {
			namespace = append(namespace, rule)
		} else {
			cluster = append(cluster, rule)
		}
	}
	return cluster, namespace
}
