// Package scale brings a NodeGroup to its spec: it orders machines, and picks the next node to
// update, reboot, replace or remove. The disruption itself is always a NodeDrain.
package scale

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/freezes"
	"github.com/nodekeeper/nodekeeper/internal/model/groups"
	"github.com/nodekeeper/nodekeeper/internal/model/machines"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/volumes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// New returns the function.
func New(env function.Env) function.Function {
	s := scaler{env, machines.NewLimiter(env, machines.Pools)}
	return function.Function{
		Name:         "scale",
		Summary:      "Orders a group's machines, and picks its next node to update, reboot, replace or remove.",
		Takes:        []event.Type{event.GroupChanged},
		About:        function.Group,
		UsesProvider: true,
		ClusterRules: []rbacv1.PolicyRule{
			kube.Allow("list patch", "nodegroups"),
			kube.Allow("update", "nodegroups/status"),
			kube.Allow("list", "nodes"),
			kube.Allow("list create delete", "nodedrains"),
			kube.Allow("list", "pods"),
			kube.Allow("list", "persistentvolumes"),
			kube.Allow("get", "nodemachines"),
			kube.Allow("list", "freezes"),
			kube.Allow("create", "nodedisruptions"),
			kube.Allow("create", "events"),
		},
		NamespaceRules: []rbacv1.PolicyRule{nodes.InterruptionRule(), drains.TemplateRule()},
		Plan:           s.plan,
	}
}

type scaler struct {
	function.Env
	limiter *machines.Limiter
}

type state struct {
	group  *v1alpha1.NodeGroup
	drains []*v1alpha1.NodeDrain
	nodes  []*corev1.Node
	// inOlderGroups names, for each older group, the nodes that it has although this one selects them too.
	inOlderGroups map[string][]string
	serverVersion string
	freezes       freezes.Freezes
	brake         nodes.Brake

	// The rest is by node. It is read only for those that it could matter to.
	inTheWayOfTaints map[string][]*corev1.Pod
	localClaims      map[string][]string
	// prerequisites is for nodes that do not run Linux.
	prerequisites map[string]drains.Prerequisites
	// pods is filled as nodes' turns come, since a group may have thousands.
	pods map[string][]*corev1.Pod
}

// read takes the drains before the nodes, so that a drain which has completed comes with the node as it left it.
func (f scaler) read(ctx context.Context, r client.Reader, about event.Data) (s state, err error) {
	all, err := groups.List(ctx, r)
	i := slices.IndexFunc(all, func(g *v1alpha1.NodeGroup) bool { return g.Name == about.Group })
	if i < 0 {
		return s, err
	}
	s.group, s.pods = all[i], map[string][]*corev1.Pod{}
	s.drains, err = drains.List(ctx, r, "")
	if err != nil {
		return s, err
	}
	s.freezes, err = freezes.Read(ctx, r)
	if err != nil {
		return s, err
	}
	s.nodes, s.inOlderGroups, err = groups.Members(ctx, r, all, s.group)
	if err != nil {
		return s, err
	}
	s.brake = nodes.ReadBrake(ctx, r, f.Settings)
	err = f.readMembers(ctx, r, &s)
	if err != nil {
		return s, err
	}
	if f.ServerVersion != nil && slices.ContainsFunc(s.nodes, func(n *corev1.Node) bool { return groups.NeedsUpdate(s.group, n) }) {
		s.serverVersion, err = f.ServerVersion(ctx)
	}
	return s, err
}

func (f scaler) readMembers(ctx context.Context, r client.Reader, s *state) (err error) {
	s.inTheWayOfTaints, s.prerequisites = map[string][]*corev1.Pod{}, map[string]drains.Prerequisites{}
	for _, node := range s.nodes {
		s.inTheWayOfTaints[node.Name], err = groups.InTheWayOf(ctx, r, node, groups.EvictingTaints(s.group, node))
		if err != nil {
			return err
		}
		if d := maintenanceOf(s.group, node, groups.RebootRequest(s.group, node), groups.NeedsUpdate(s.group, node)); d != nil && nodes.OS(node) != string(corev1.Linux) {
			s.prerequisites[node.Name], err = drains.ReadPrerequisites(ctx, r, f.Env, d, node)
			if err != nil {
				return err
			}
		}
	}
	size, template := s.group.Spec.Size, cmp.Or(s.group.Spec.Drain, &v1alpha1.DrainTemplate{})
	flagged := func(node *corev1.Node) bool { return groups.Flagged(s.group, node) }
	mayDestroy := size != nil && (len(s.nodes) > int(*size) || s.group.Spec.MaxAge != nil || slices.ContainsFunc(s.nodes, flagged))
	if mayDestroy && !template.AllowLocalVolumeLoss {
		s.localClaims, err = volumes.LocalClaims(ctx, r, s.nodes...)
	}
	return err
}

// errNoScaler stands in for the pool's answer when the provider cannot scale.
var errNoScaler = errors.New("the provider cannot add or remove machines: remove spec.size, or set NODEKEEPER_PROVIDER to one that can")

// answer is what the provider says of the group's pool.
type answer struct {
	provider.Pool
	err error
	// unselected names, by providerID, the Nodes of the pool's machines that the group does not have.
	unselected map[string]string
}

func (f scaler) askPool(ctx context.Context, g *v1alpha1.NodeGroup) (a answer) {
	pools, ok := f.Provider.(provider.Scaler)
	if !ok {
		return answer{err: errNoScaler}
	}
	a.err = machines.Call(ctx, "Pool", func(ctx context.Context) (err error) {
		a.Pool, err = pools.Pool(ctx, groups.Pool(g))
		return err
	})
	return a
}

// readUnselected lists all Nodes, but only if the pool has a machine with no Node in the group.
func (s state) readUnselected(ctx context.Context, r client.Reader, pool provider.Pool) (map[string]string, error) {
	missing := sets.New(pool.ProviderIDs...)
	for _, node := range s.nodes {
		missing.Delete(node.Spec.ProviderID)
	}
	if missing.Len() == 0 {
		return nil, nil
	}
	var list corev1.NodeList
	err := kube.List(ctx, r, &list)
	unselected := map[string]string{}
	for _, node := range list.Items {
		if missing.Has(node.Spec.ProviderID) {
			unselected[node.Spec.ProviderID] = node.Name
		}
	}
	return unselected, err
}

func (f scaler) grow(ctx context.Context, g *v1alpha1.NodeGroup, size int) error {
	pools, ok := f.Provider.(provider.Scaler)
	if !ok {
		return errNoScaler
	}
	return machines.Call(ctx, "Grow", func(ctx context.Context) error { return pools.Grow(ctx, groups.Pool(g), size) })
}

// lastAnswer is the pool as the group's status remembers it. The source decides from this, having no provider.
func (s state) lastAnswer() answer {
	status := s.group.Status
	if status.PoolError != "" {
		return answer{err: errors.New(status.PoolError)}
	}
	pool := provider.Pool{Size: int(status.Machines), Warnings: status.PoolWarnings, ProvisioningError: status.ProvisioningError}
	for _, node := range s.nodes {
		if !slices.Contains(status.OutsidePool, node.Name) {
			pool.ProviderIDs = append(pool.ProviderIDs, node.Spec.ProviderID)
		}
	}
	unselected := map[string]string{}
	for _, m := range status.Joining {
		pool.ProviderIDs, unselected[m.ProviderID] = append(pool.ProviderIDs, m.ProviderID), m.Node
	}
	return answer{Pool: pool, unselected: unselected}
}
