package outage

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/freezes"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/outages"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	// replacedWithin is how long a pod's controller has to make another.
	replacedWithin = 10 * time.Minute
	maxWaits       = 20
)

// follow brings an entry up to date. The plan has its calls for a person, and says when time alone would change it.
// Node is nil if it has been deleted.
func (f follower) follow(ctx context.Context, r client.Reader, entry *v1alpha1.NodeDisruption, node *corev1.Node, now time.Time) (plan function.Plan, _ error) {
	e, at := &entry.Spec, metav1.NewTime(now).Rfc3339Copy()
	if node != nil && node.UID != e.NodeUID {
		node = nil
	}
	if e.Outage.NodeBackAt == nil && (node == nil || !outages.Down(node)) {
		e.Outage.NodeBackAt = &at
	}
	if e.Ended {
		return plan, nil
	}

	search := finder{r, map[[2]string][]*corev1.Pod{}}
	// wait is that of the first pod that is still down.
	var wait string
	for i := range e.Outage.Pods {
		p := &e.Outage.Pods[i]
		called := p.NeedsPerson
		p.NeedsPerson = false
		if p.ServingAt != nil {
			continue
		}
		old, err := search.followPod(ctx, e, p, node, at)
		if err != nil {
			return plan, err
		}
		limit := e.StartedAt.Add(outages.FollowedFor)
		if p.GoneAt != nil && p.Replacement == "" {
			limit = p.GoneAt.Add(replacedWithin)
		}
		if p.ServingAt != nil || !now.Before(limit) {
			continue
		}
		plan.LookAgain(limit)

		stalled, err := stallOf(ctx, r, entry, *p, node)
		switch {
		case err != nil:
			return plan, err
		case stalled == nil:
		case now.Before(stalled.due):
			plan.LookAgain(stalled.due)
		default:
			p.NeedsPerson = true
			wait = cmp.Or(wait, stalled.wait)
		}
		if p.NeedsPerson && !called {
			plan.Actions = append(plan.Actions, stalled.call.Actions(now)...)
		}
		if wait == "" {
			wait, err = f.waitOf(ctx, r, *p, old, node, now)
		}
		if err != nil {
			return plan, err
		}
	}
	if wait == "" {
		end(e, at)
		return function.Plan{}, nil
	}
	noteWait(e.Outage, wait, at)
	return plan, nil
}

// finder lists the pods of each namespace and template hash only once, and keeps those that were made during the outage.
type finder struct {
	client.Reader
	listed map[[2]string][]*corev1.Pod
}

// followPod notes what has become of a pod, and returns it if it is still there.
func (r finder) followPod(ctx context.Context, e *v1alpha1.NodeDisruptionSpec, p *v1alpha1.DownPod, node *corev1.Node, now metav1.Time) (*corev1.Pod, error) {
	old, err := kube.Find[corev1.Pod](ctx, r.Reader, p.Namespace, p.Name)
	if err != nil {
		return nil, err
	}
	current := old
	switch {
	case old != nil && old.UID != p.UID:
		old = nil
	case old == nil || old.DeletionTimestamp != nil:
		current, err = r.findReplacement(ctx, e, p)
		if err != nil {
			return nil, err
		}
	case node == nil || outages.Down(node):
		// What such a pod last said of itself is out of date.
		current = nil
	}
	if current != nil && current.UID != p.UID {
		p.Replacement, p.Node, p.GoneAt = current.Name, current.Spec.NodeName, cmp.Or(p.GoneAt, current.CreationTimestamp.DeepCopy())
	} else if old == nil {
		p.Replacement, p.Node, p.GoneAt = "", "", cmp.Or(p.GoneAt, &now)
	}
	if current == nil || !pods.Serving(current) {
		return old, nil
	}
	p.Node, p.ServingAt = current.Spec.NodeName, &now
	for _, c := range current.Status.Conditions {
		// The time is by a node's own clock, so it counts only if it is possible.
		if c.Type == corev1.PodReady && cmp.Or(p.GoneAt, &e.StartedAt).Compare(c.LastTransitionTime.Time) <= 0 && c.LastTransitionTime.Before(&now) {
			p.ServingAt = c.LastTransitionTime.DeepCopy()
		}
	}
	return old, nil
}

// findReplacement returns a new pod of the same workload that stands for no other. A StatefulSet's has the same name.
func (r finder) findReplacement(ctx context.Context, e *v1alpha1.NodeDisruptionSpec, p *v1alpha1.DownPod) (found *corev1.Pod, _ error) {
	if strings.HasPrefix(p.Owner, "StatefulSet ") {
		return nil, nil
	}
	options := []client.ListOption{client.InNamespace(p.Namespace)}
	if p.TemplateHash != "" {
		options = append(options, client.MatchingLabels{appsv1.DefaultDeploymentUniqueLabelKey: p.TemplateHash})
	}
	key := [2]string{p.Namespace, p.TemplateHash}
	if _, listed := r.listed[key]; !listed {
		all, err := pods.List(ctx, r.Reader, options...)
		if err != nil {
			return nil, err
		}
		r.listed[key] = pods.Filter(all, func(pod *corev1.Pod) bool {
			return pod.DeletionTimestamp == nil && !pod.CreationTimestamp.Before(&e.StartedAt)
		})
	}
	for _, pod := range r.listed[key] {
		standsForOther := func(other v1alpha1.DownPod) bool {
			return other.UID == pod.UID || (other.UID != p.UID && other.Namespace == pod.Namespace && slices.Contains([]string{other.Name, other.Replacement}, pod.Name))
		}
		if pods.Owner(pod) == p.Owner && !slices.ContainsFunc(e.Outage.Pods, standsForOther) && (found == nil || pod.Name == p.Replacement) {
			found = pod
		}
	}
	return found, nil
}

// waitOf completes the words "waiting for". Old is nil once the pod has been deleted.
func (f follower) waitOf(ctx context.Context, r client.Reader, p v1alpha1.DownPod, old *corev1.Pod, node *corev1.Node, now time.Time) (string, error) {
	switch {
	case p.Node != "":
		return "the new pod to be Ready", nil
	case p.Replacement != "":
		return "the new pod to be scheduled", nil
	case old == nil:
		return "a new pod to be made", nil
	case node != nil && !outages.Down(node):
		return "the pod to start again on its node", nil

	}
	all, err := freezes.Read(ctx, r)
	switch frozen := (safety.Request{Operation: safety.ForceDelete, Node: node, Now: now}).Frozen(all); {
	case frozen != nil:
		return frozen.Object + " to end", err
	case node != nil && nodes.WaitsForPerson(node) && f.Repair:
		return "a person, or a repair, to make sure that the machine is off", err
	case node != nil && nodes.WaitsForPerson(node):
		return "a person to confirm that the machine is off", err
	case node != nil && nodes.HasTaint(node, v1alpha1.TaintOutOfService):
		return "the old pod to be deleted", err
	case pods.Stateful(old):
		return "proof that the machine is off", err
	}
	return "a FailoverPolicy's delay, or else Kubernetes' own", err
}

func noteWait(o *v1alpha1.Outage, wait string, now metav1.Time) {
	switch n := len(o.Waits); {
	case n > 0 && (o.Waits[n-1].For == "" || o.Waits[n-1].Since.Equal(&now) || n == maxWaits):
		o.Waits[n-1].For = wait
	case n == 0 || o.Waits[n-1].For != wait:
		o.Waits = append(o.Waits, v1alpha1.OutageWait{For: wait, Since: now})
	}
}

// end dates the end by the last pod to serve. A stateless pod that was never replaced is taken to have been scaled down.
func end(e *v1alpha1.NodeDisruptionSpec, now metav1.Time) {
	e.Ended, e.Outcome, e.ChangedAt = true, v1alpha1.OutcomeRecovered, e.StartedAt
	var lines []string
	for _, p := range e.Outage.Pods {
		lines = append(lines, p.Namespace+"/"+p.Name+": "+outages.Describe(*e, p))
		last := cmp.Or(p.ServingAt, p.GoneAt)
		if p.ServingAt == nil && (p.Stateful || p.GoneAt == nil || p.Replacement != "") {
			e.Outcome, last = v1alpha1.OutcomeNotRecovered, &now
		}
		if e.ChangedAt.Before(last) {
			e.ChangedAt = *last
		}
	}
	e.Message = text.Cut(strings.Join(text.Cap(lines, 3), ". "), 600)
	if n := len(e.Outage.Waits); n > 0 && e.Outage.Waits[n-1].For == "" {
		e.Outage.Waits[n-1].For = "the pods to serve again"
	}
}
