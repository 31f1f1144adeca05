package drains

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/groups"
	"github.com/nodekeeper/nodekeeper/internal/model/install"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// Prerequisites has what a post-drain action may need. Any part may be missing.
type Prerequisites struct {
	Record   *v1alpha1.NodeMachine
	Group    *v1alpha1.NodeGroup
	Template *corev1.PodTemplate

	hasProvider   bool
	settings      function.Settings
	serverVersion string
}

// templateName is that of the PodTemplate of an action's one-shot pod.
func templateName(then v1alpha1.Then) string { return "nodekeeper-" + strings.ToLower(string(then)) }

// TemplateRule returns the access that it takes to read the PodTemplates.
func TemplateRule() rbacv1.PolicyRule {
	var names []string
	for _, a := range Actions {
		if a.Restarts() {
			names = append(names, templateName(a.Then))
		}
	}
	return kube.Allow("get", "podtemplates", names...)
}

// ReadPrerequisites reads what the drain's post-drain action needs.
func ReadPrerequisites(ctx context.Context, r client.Reader, env function.Env, d *v1alpha1.NodeDrain, node *corev1.Node) (p Prerequisites, err error) {
	p = Prerequisites{hasProvider: env.HasProvider(), settings: env.Settings}
	action := ActionOf(d.Spec.Then)
	if !action.OnMachine || d.Spec.Cluster != "" {
		return p, nil
	}
	p.Record, err = nodes.Record(ctx, r, node)
	if err != nil {
		return p, err
	}
	all, err := groups.List(ctx, r)
	p.Group = groups.Owner(all, node)
	if err != nil || !action.Restarts() {
		return p, err
	}
	p.Template, err = kube.Find[corev1.PodTemplate](ctx, r, env.Namespace, templateName(action.Then))
	if err != nil {
		return p, err
	}
	if action.Updates && env.ServerVersion != nil {
		p.serverVersion, err = env.ServerVersion(ctx)
	}
	return p, err
}

// Feasibility says whether a post-drain action can be done. At most one of Done, Refused and Unknown is set; with none, it can.
type Feasibility struct {
	// Done says why there is nothing left to do.
	Done string
	// Refused says why it cannot be done here.
	Refused string
	// Unknown says what has to be learnt first.
	Unknown string
	// Way is how a reboot or an update would be done.
	Way Way
	// Version is an Update's target.
	Version string
}

// Feasibility judges the drain's post-drain action. It is called before the node is cordoned, and again before the action.
func (p Prerequisites) Feasibility(d *v1alpha1.NodeDrain, node *corev1.Node) Feasibility {
	action, bootID := ActionOf(d.Spec.Then), node.Status.NodeInfo.BootID
	switch {
	case action.Effect == 0, action.OnMachine && action.feasibility == nil:
		return Feasibility{Refused: fmt.Sprintf("this nodekeeper does not know the post-drain action %.40q", d.Spec.Then)}
	case d.Spec.BootID != "" && bootID != "" && d.Spec.BootID != bootID:
		return Feasibility{Done: "the node has rebooted since boot " + d.Spec.BootID}
	case action.Acts() && d.Spec.Cluster != "":
		return Feasibility{Refused: "a remote cluster's nodes can only be drained: use then: Hold"}
	case action.OnMachine && nodes.IsVirtual(node):
		return Feasibility{Refused: "the Node stands for no machine, so it can only be drained or deleted"}
	case !action.OnMachine:
		return Feasibility{}
	}
	return action.feasibility(p, d, node)
}

var unanswered = Feasibility{Unknown: "the provider has not yet answered for this machine"}

func (p Prerequisites) awaitsProvider() bool {
	return p.hasProvider && (p.Record == nil || p.Record.Status.State == "")
}

func (p Prerequisites) destroy(*v1alpha1.NodeDrain, *corev1.Node) Feasibility {
	switch {
	case p.awaitsProvider():
		return unanswered
	case !p.can(provider.Delete):
		return Feasibility{Refused: "no provider can delete this machine: set NODEKEEPER_PROVIDER to one that can, or use then: DeleteNode"}
	}
	return Feasibility{}
}

func (p Prerequisites) can(op provider.Operation) bool {
	return p.hasProvider && slices.Contains(p.Record.Status.Operations, string(op))
}

// reboot picks the way. A hard reset loses what the machine has not yet written, so it is only for one that does
// not answer, or for whoever asks for it.
func (p Prerequisites) reboot(d *v1alpha1.NodeDrain, node *corev1.Node) Feasibility {
	byPod, wantsReset := p.byPod(d.Spec.Then, node), d.Spec.HardReset || nodes.Unreachable(node)
	switch {
	case node.Status.NodeInfo.BootID == "":
		return Feasibility{Refused: "the node reports no boot ID, so a reboot could not be proven"}
	case !wantsReset && byPod.Refused == "":
		return byPod
	case p.awaitsProvider():
		return unanswered
	case wantsReset && p.can(provider.Reset):
		return Feasibility{Way: ByReset}
	case d.Spec.HardReset:
		return Feasibility{Refused: "no provider can reset this machine: ask again without hardReset"}
	case p.can(provider.Restart):
		return Feasibility{Way: ByRestart}
	case byPod.Refused != "" && p.can(provider.Reset):
		byPod.Refused += ", or ask for the provider's hard reset with hardReset"
	}
	return byPod
}

func (p Prerequisites) byPod(then v1alpha1.Then, node *corev1.Node) Feasibility {
	if p.Template == nil {
		return Feasibility{Refused: fmt.Sprintf("%s needs the PodTemplate %s/%s: %s", then, p.settings.Namespace, templateName(then), install.Enable(p.settings, "maintenance"))}
	}
	spec := p.Template.Template.Spec
	system := cmp.Or(string(ptr.Deref(spec.OS, corev1.PodOS{}).Name), spec.NodeSelector[corev1.LabelOSStable], string(corev1.Linux))
	if system != nodes.OS(node) {
		return Feasibility{Refused: fmt.Sprintf("the PodTemplate %s/%s is for %s, and the node runs %s: %s it by hand",
			p.settings.Namespace, templateName(then), system, text.Cut(nodes.OS(node), 63), strings.ToLower(string(then)))}
	}
	return Feasibility{Way: ByPod}
}

func (p Prerequisites) update(d *v1alpha1.NodeDrain, node *corev1.Node) Feasibility {
	target, current := cmp.Or(d.Status.KubeletVersion, d.Spec.KubeletVersion), node.Status.NodeInfo.KubeletVersion
	if p.Group != nil {
		target = cmp.Or(target, p.Group.Spec.KubeletVersion)
	}
	switch {
	case target == "":
		return Feasibility{Refused: "there is no version to update to: set spec.kubeletVersion here or on the node's group"}
	case nodes.AtVersion(current, target):
		return Feasibility{Done: "the kubelet is already at " + current, Version: target}
	case p.serverVersion == "":
		return Feasibility{Unknown: "the API server's version is not known", Version: target}
	}
	if err := nodes.CheckUpdate(current, target, p.serverVersion); err != nil {
		return Feasibility{Refused: err.Error(), Version: target}
	}
	feasibility := p.byPod(d.Spec.Then, node)
	feasibility.Version = target
	return feasibility
}

// Settle completes a drain that is Done, or fails one that is Refused, and reports whether it did either.
func (f Feasibility) Settle(status *v1alpha1.NodeDrainStatus, now time.Time) bool {
	switch {
	case f.Done != "":
		Complete(status, "NothingToDo", f.Done, now)
	case f.Refused != "":
		Fail(status, "CannotBeDone", f.Refused, now)
	}
	return f.Done != "" || f.Refused != ""
}

// Blocker returns the blocker for Unknown.
func (f Feasibility) Blocker(node *corev1.Node) v1alpha1.Blocker {
	return v1alpha1.Blocker{Reason: "Unknown", Object: text.Object(node), Message: f.Unknown, Fix: "see `kubectl get nodemachine " + node.Name + "`"}
}

// Complete moves a drain to Completed, which releases its node.
func Complete(status *v1alpha1.NodeDrainStatus, reason, proof string, now time.Time) {
	status.Phase, status.Blockers = v1alpha1.PhaseCompleted, nil
	SetCondition(status, v1alpha1.ConditionCompleted, true, reason, proof, now)
}

// Fail moves a drain to Failed, which leaves its node as it is.
func Fail(status *v1alpha1.NodeDrainStatus, reason, cause string, now time.Time) {
	status.Phase = v1alpha1.PhaseFailed
	status.Blockers = []v1alpha1.Blocker{{Reason: reason, Message: cause, Fix: "fix the cause, then delete this NodeDrain"}}
	SetCondition(status, v1alpha1.ConditionCompleted, false, reason, cause, now)
}
