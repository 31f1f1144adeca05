// Package access lists what each of nodekeeper's accounts must be allowed. The roles are generated from it, and `nodekeeper check` compares a cluster with it.
package access

import (
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/cached"
	"github.com/nodekeeper/nodekeeper/internal/providers/static"
	"github.com/nodekeeper/nodekeeper/internal/webhooks/certs"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// The accounts that are not a function's. Each of the last two has roles and bindings of the same name.
const (
	// Run is the account of `nodekeeper run`, which has the roles of the source and of every function.
	Run    = "nodekeeper"
	Source = "nodekeeper-source"
	Guard  = "nodekeeper-guard"
)

// Account is a ServiceAccount, with its rules across the cluster and in nodekeeper's namespace.
type Account struct {
	Name               string
	Cluster, Namespace []rbacv1.PolicyRule
	// UsesProvider is set if its pods may need the provider's credentials.
	UsesProvider bool
}

// Accounts returns those of the functions, the source and the guard.
func Accounts(functions []function.Function) (all []Account) {
	for _, f := range functions {
		all = append(all, Account{"nodekeeper-" + f.Name, f.ClusterRules, f.NamespaceRules, f.UsesProvider})
	}
	cluster, own := cached.Rules(functions)
	all = append(all, Account{Source, cluster, own, true})

	cluster, own = certs.Rules()
	cluster = append(cluster, kube.Allow("list", "pods"), kube.Allow("get list", "nodes"), kube.Allow("get", "leases"), kube.Allow("list", "nodedrains"), kube.Allow("get", "nodemachines"))
	return append(all, Account{Guard, cluster, append(own, kube.Allow("get", "configmaps", static.ConfigMap)), true})
}
