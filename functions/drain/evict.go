package drain

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/drains"
	"github.com/nodekeeper/nodekeeper/internal/eviction"
	"github.com/nodekeeper/nodekeeper/internal/kube"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/internal/step"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	// evictionLimit keeps one slow admission webhook from using up the step.
	evictionLimit = 11 * time.Second
	// recheckEvery is how soon a step in the middle of its evictions notices that the safety check no longer passes.
	recheckEvery = 100 * time.Millisecond
)

// volley is one step's evictions, and how each was answered.
type volley struct {
	check safety.Request

	mu        sync.Mutex
	refusals  map[string]v1alpha1.Blocker
	checked   time.Time
	cancelled bool
}

// evict stores the roll, evicts side by side, and then reports with the refusals that it met.
func (p *pass) evict(going []eviction.Verdict, blockers []v1alpha1.Blocker, roll *v1alpha1.Roll) function.Plan {
	v := &volley{check: p.check, refusals: map[string]v1alpha1.Blocker{}}
	// A pod that was refused before goes last, so that slow refusals cannot starve the others.
	var fresh, again []function.Action
	for _, verdict := range going {
		refusal := p.pods.Refusal(verdict.Pod)
		if refusal == nil {
			fresh = append(fresh, v.action(verdict, p.pods.Forced))
			continue
		}
		v.refusals[refusal.Object] = *refusal
		again = append(again, v.action(verdict, p.pods.Forced))
	}

	var before []function.Action
	if roll != p.pods.Roll || !p.status.ForcedAt.Equal(p.drain.Status.ForcedAt) {
		p.status.Roll = roll
		before = p.writer.Set(p.status, text.Count(int(*p.status.PodsLeft), "pod")+" to move")
	}
	report := step.New("report on", p.drain, text.Count(int(*p.status.PodsLeft), "pod")+" left", func(ctx context.Context, c client.Client) error {
		if v.cancelled {
			return function.DeclinedError("")
		}
		p.status.Blockers = eviction.Sort(slices.AppendSeq(blockers, maps.Values(v.refusals)))
		return p.writer.Write(ctx, c, p.status)
	})
	report.Report = true
	return function.Plan{
		Actions: slices.Concat(before, fresh, again, []function.Action{report}),
		Waiting: drains.Reasons(eviction.Sort(slices.Clone(blockers))),
	}
}

func (v *volley) action(verdict eviction.Verdict, forced bool) function.Action {
	pod := verdict.Pod
	options := &metav1.DeleteOptions{
		Preconditions:      metav1.NewUIDPreconditions(string(pod.UID)),
		GracePeriodSeconds: eviction.GracePeriod(v.check.Drain.Spec, v.check.Node, pod),
	}
	verb, evidence := "evict", ""
	send := func(ctx context.Context, c client.Client) error {
		return c.SubResource("eviction").Create(ctx, pod, &policyv1.Eviction{
			ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}, DeleteOptions: options,
		})
	}
	if forced {
		verb, evidence = "delete", "time ran out, and onTimeout is Force"
		send = func(ctx context.Context, c client.Client) error {
			return c.Delete(ctx, pod, &client.DeleteOptions{Preconditions: options.Preconditions, GracePeriodSeconds: options.GracePeriodSeconds})
		}
	}
	action := step.New(verb, pod, evidence, func(ctx context.Context, c client.Client) error {
		if ctx.Err() != nil || !v.stillWanted(ctx, c) {
			return function.DeclinedError("")
		}
		ctx, cancel := context.WithTimeout(ctx, evictionLimit)
		defer cancel()
		return v.note(pod, send(ctx, c))
	})
	action.Independent = true
	if verdict.Budget != nil {
		action.Basis += verdict.Budget.ResourceVersion
	}
	return action
}

// stillWanted repeats the safety check during a long volley. The step's own check covers the first evictions.
func (v *volley) stillWanted(ctx context.Context, r client.Reader) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.checked.IsZero() {
		v.checked = time.Now()
	}
	if !v.cancelled && time.Since(v.checked) > recheckEvery {
		hold, err := v.check.Recheck(ctx, r)
		v.cancelled = hold != nil || err != nil
		v.checked = time.Now()
	}
	return !v.cancelled
}

// note turns an answer into a blocker. No answer fails the step: the other pods go on.
func (v *volley) note(pod *corev1.Pod, err error) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	delete(v.refusals, kube.Name(pod))
	switch {
	case err == nil:
		return nil
	case kube.IsAbout(err, pod.Name) && (apierrors.IsNotFound(err) || apierrors.IsConflict(err)):
		return function.DeclinedError("")
	case errors.Is(err, context.DeadlineExceeded):
		err = errors.New("the API server did not answer in time")
	}
	refusal := eviction.Refused(pod, text.Cause(err))
	v.refusals[refusal.Object] = refusal
	return function.DeclinedError(refusal.Message)
}
