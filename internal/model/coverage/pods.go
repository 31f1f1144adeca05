package coverage

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/failovers"
	"github.com/nodekeeper/nodekeeper/internal/model/install"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/model/volumes"
	"github.com/nodekeeper/nodekeeper/internal/providers/static"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// Gap is one reason for which a pod would stay down after its node had lost power.
type Gap struct{ Lacks, Fix string }

// Cover says whether a pod would start elsewhere by itself after a power cut. It would if it has no gap.
type Cover struct {
	failovers.Candidate
	Gaps []Gap
}

// OfPods returns the cover of each pod that is on one of the machines. With an error, it returns what could still be worked out.
func OfPods(ctx context.Context, r client.Reader, settings function.Settings, machines []Machine, all []*corev1.Pod) (covers []Cover, _ error) {
	var machineNodes []*corev1.Node
	byName := map[string]Machine{}
	for _, m := range machines {
		machineNodes = append(machineNodes, m.Node)
		byName[m.Node.Name] = m
	}
	all = pods.Filter(all, func(pod *corev1.Pod) bool { return byName[pod.Spec.NodeName].Node != nil })
	local, volumesErr := volumes.LocalClaims(ctx, r, machineNodes...)
	selected, _, err := failovers.Read(ctx, r, all)
	policies := map[*corev1.Pod][]*failovers.Policy{}
	for _, c := range selected {
		policies[c.Pod] = c.Policies
	}
	for _, pod := range all {
		c := failovers.Candidate{Pod: pod, Policies: policies[pod]}
		covers = append(covers, Cover{c, byName[pod.Spec.NodeName].gaps(settings, local[pod.Spec.NodeName], pod, c.Policies)})
	}
	return covers, cmp.Or(volumesErr, err)
}

// Machine is what decides whether a node's pods can be moved after a power cut.
type Machine struct {
	Node *corev1.Node
	// Record is nil if the node has none.
	Record *v1alpha1.NodeMachine
}

// gaps says why the pod would stay down. No other node can use the local claims.
func (m Machine) gaps(settings function.Settings, localClaims []string, pod *corev1.Pod, policies []*failovers.Policy) (gaps []Gap) {
	if pods.Bare(pod) {
		return []Gap{{"no controller would make it again", "run it from a StatefulSet or a Deployment"}}
	}
	for _, claim := range pods.Claims(pod) {
		if slices.Contains(localClaims, pod.Namespace+"/"+claim) {
			return []Gap{{"its volume is on its node's own disk", "replicate the data, or use storage that another node can attach"}}
		}
	}
	if slices.ContainsFunc(policies, func(p *failovers.Policy) bool { return !p.NeedsProof(pod) }) {
		return nil
	}
	fence := corev1.Taint{Key: v1alpha1.TaintOutOfService, Value: "nodeshutdown", Effect: corev1.TaintEffectNoExecute}
	unreachable := v1alpha1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute}
	if len(policies) == 0 && !pods.Stateful(pod) && pods.EvictedBy(pod, []v1alpha1.Taint{unreachable}) {
		return nil
	}
	switch {
	case len(policies) > 0:
	case !settings.AutoFence:
		gaps = append(gaps, Gap{"no FailoverPolicy selects it, and automatic fencing is off", "add a FailoverPolicy"})
	case pods.Tolerates(pod, fence):
		gaps = append(gaps, Gap{"no FailoverPolicy selects it, and it tolerates the out-of-service taint", "add a FailoverPolicy"})
	}
	return append(gaps, m.proofGaps(settings)...)
}

func (m Machine) proofGaps(settings function.Settings) []Gap {
	status := cmp.Or(m.Record, &v1alpha1.NodeMachine{}).Status
	switch asks := settings.ProviderName != "" && settings.ProviderName != static.Name && cmp.Or(status.StateNow, status.State) != v1alpha1.MachineUnclaimed; {
	case !asks && nodes.MayGetShutdownProof(m.Node):
		return nil
	case status.State == v1alpha1.MachineUnclaimed && status.StateNow == "":
		return []Gap{{"the provider does not know the machine of " + m.Node.Name, "add that machine to the provider"}}
	case !asks:
		return []Gap{{"nothing can prove its machine off", install.Set(settings, "NODEKEEPER_PROVIDER") + " to one that can"}}
	case status.Disputed, status.State == v1alpha1.MachineGone && nodes.Ready(m.Node):
		return []Gap{{"something has said that " + m.Node.Name + " was off or gone while it ran, so the provider's word is no proof", "correct the provider's settings, or its list of machines"}}
	case status.StateNow != "":
		return []Gap{{"the provider cannot look up " + m.Node.Name, "`nodekeeper why " + m.Node.Name + "` has the cause"}}
	case status.Warning != "":
		return []Gap{{m.Node.Name + " might not be proven off (" + status.Warning + ")", "change that machine's entry in the list of machines"}}
	}
	return nil
}
