// Package health has what the function health, the safety check and the history must agree on about a NodeHealthPolicy.
package health

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/fact"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// maxMessage is how much of a condition's message a rule sees, and so how much the source's cache keeps.
const maxMessage = 1024

// Message returns that part of the condition's message.
func Message(c corev1.NodeCondition) string { return c.Message[:min(len(c.Message), maxMessage)] }

// List returns the policies, by name.
func List(ctx context.Context, r client.Reader) ([]v1alpha1.NodeHealthPolicy, error) {
	var list v1alpha1.NodeHealthPolicyList
	err := kube.List(ctx, r, &list)
	slices.SortFunc(list.Items, func(a, b v1alpha1.NodeHealthPolicy) int { return cmp.Compare(a.Name, b.Name) })
	return list.Items, err
}

// Policy is a valid NodeHealthPolicy, and the nodes that it selects.
type Policy struct {
	*v1alpha1.NodeHealthPolicy
	Rules []Rule
	// Nodes is filled by ReadNodes.
	Nodes    []corev1.Node
	selector labels.Selector
}

// Rule is a rule with its patterns compiled.
type Rule struct {
	v1alpha1.HealthRule
	reason, message *regexp.Regexp
}

// Parse returns an error for a policy that cannot be used. Such a policy takes no remediation step, and releases no node.
func Parse(policy *v1alpha1.NodeHealthPolicy) (*Policy, error) {
	selector, err := metav1.LabelSelectorAsSelector(&policy.Spec.Selector)
	p, problems := &Policy{NodeHealthPolicy: policy, selector: selector}, []error{kube.DecodeError(policy), err}
	for _, rule := range policy.Spec.Rules {
		reason, reasonErr := regexp.Compile(rule.Condition.Reason)
		message, messageErr := regexp.Compile(rule.Condition.Message)
		p.Rules, problems = append(p.Rules, Rule{rule, reason, message}), append(problems, reasonErr, messageErr)
	}
	if d := policy.Spec.Drain; d != nil {
		problems = append(problems, pods.ValidateSelectors("spec.drain", d.SkipPods, d.OnlyPods, d.WaitForPods))
	}
	return p, errors.Join(problems...)
}

// ReadNodes reads the nodes that the policy selects, in the order of their names.
func (p *Policy) ReadNodes(ctx context.Context, r client.Reader) error {
	var list corev1.NodeList
	err := kube.List(ctx, r, &list, client.MatchingLabelsSelector{Selector: p.selector})
	p.Nodes = slices.DeleteFunc(list.Items, func(n corev1.Node) bool { return nodes.IsVirtual(&n) })
	slices.SortFunc(p.Nodes, func(a, b corev1.Node) int { return cmp.Compare(a.Name, b.Name) })
	return err
}

// Selects reports whether the policy is for the node.
func (p *Policy) Selects(node *corev1.Node) bool {
	return p.selector.Matches(labels.Set(node.Labels)) && !nodes.IsVirtual(node)
}

// Rule returns the rule of that name, or nil.
func (p *Policy) Rule(name string) *Rule {
	if i := slices.IndexFunc(p.Rules, func(r Rule) bool { return r.Name == name }); i >= 0 {
		return &p.Rules[i]
	}
	return nil
}

// Fault says whether the node has the fault. A detector that has stopped has not said that the node is well, and
// what an unreachable node shows may be long out of date.
func (r Rule) Fault(node *corev1.Node) fact.Answer {
	switch c := nodes.Condition(node, r.Condition.Type); {
	case nodes.Unreachable(node):
	case r.Label != nil, r.Taint != nil:
		return r.marked(node)
	case c.Status == r.Condition.Status && r.reason.MatchString(c.Reason) && r.message.MatchString(Message(c)):
		return fact.Yes
	case c.Status == corev1.ConditionTrue, c.Status == corev1.ConditionFalse:
		return fact.No
	}
	return fact.Unknown
}

// marked is Fault for a label or a taint. A deadline that cannot be read asks for nothing.
func (r Rule) marked(node *corev1.Node) fact.Answer {
	want, values := r.Label, node.Labels
	if r.Taint != nil {
		want, values = r.Taint, map[string]string{}
		for _, t := range node.Spec.Taints {
			values[t.Key] = t.Value
		}
	}
	switch value, set := values[want.Key]; {
	case !set, want.Value != "" && value != want.Value:
		return fact.No
	case r.DeadlineFromLabel && r.Deadline(node) == nil:
		return fact.Unknown
	}
	return fact.Yes
}

// Deadline returns when the node's machine goes, if the rule can tell.
func (r Rule) Deadline(node *corev1.Node) *metav1.Time {
	if !r.DeadlineFromLabel || r.Label == nil {
		return nil
	}
	seconds, err := strconv.ParseUint(node.Labels[r.Label.Key], 10, 32)
	if err != nil {
		return nil
	}
	return new(metav1.Unix(int64(seconds), 0))
}

// Announces reports whether the rule is for a platform's notice, and not for a fault that a detector has found.
func (r Rule) Announces() bool { return r.Urgent || r.DeadlineFromLabel }

// Sign names what the rule looks at, such as "the condition KernelDeadlock".
func (r Rule) Sign() string {
	switch {
	case r.Label != nil:
		return "the label " + r.Label.Key
	case r.Taint != nil:
		return "the taint " + r.Taint.Key
	}
	return "the condition " + string(r.Condition.Type)
}

// Evidence says what on the node matches the rule.
func (r Rule) Evidence(node *corev1.Node) string {
	if r.Label != nil || r.Taint != nil {
		return "the node has " + r.Sign()
	}
	c := nodes.Condition(node, r.Condition.Type)
	return fmt.Sprintf("%s is %s (%s) %s", r.Condition.Type, r.Condition.Status, c.Reason, Message(c))
}

// Suspect says why the rule's detector is not believed, or is "". Most nodes do not break at once, though a cloud may take them all.
// A node on which the detector does not report says nothing about it.
func (p *Policy) Suspect(rule Rule) string {
	answers := map[fact.Answer]int{}
	for i := range p.Nodes {
		answers[rule.Fault(&p.Nodes[i])]++
	}
	if answers[fact.Yes] <= max(1, answers[fact.No]) || rule.Announces() {
		return ""
	}
	if rule.Label != nil || rule.Taint != nil {
		return fmt.Sprintf("rule %s matches more than half of the nodes, so whatever sets %s is suspected, and nothing more is done for it", rule.Name, rule.Sign())
	}
	return fmt.Sprintf("rule %s matches more than half of the nodes that report %s, so whatever sets it is suspected, and nothing more is done for it", rule.Name, rule.Condition.Type)
}

// Withdrawn says why the policy no longer wants the node's step, or is "".
func (p *Policy) Withdrawn(n v1alpha1.NodeHealth, node *corev1.Node) string {
	rule, taken := p.Rule(n.Step.Rule), 0
	if i := slices.IndexFunc(n.Faults, func(f v1alpha1.Fault) bool { return f.Rule == n.Step.Rule }); i >= 0 {
		taken = int(n.Faults[i].Steps)
	}
	switch {
	case !p.Selects(node):
		return "the policy no longer selects the node"
	case rule == nil || taken >= len(rule.Steps) || rule.Steps[taken] != n.Step.Then:
		return "the policy no longer has that step"
	}
	return ""
}

// NeedsPerson reports whether the policy has nothing more to try on the node.
func NeedsPerson(n v1alpha1.NodeHealth) bool {
	return n.State == v1alpha1.HealthHeld || n.State == v1alpha1.HealthNeedsPerson
}
