package drain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/metrics"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/eviction"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/model/surge"
	"github.com/nodekeeper/nodekeeper/internal/safety"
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

// evictionBatch is one step's evictions, and how each was answered.
type evictionBatch struct {
	check safety.Request

	mu        sync.Mutex
	refusals  map[*corev1.Pod]refusal
	checked   time.Time
	cancelled bool
}

// refusal is why an eviction was refused, and how the status shows that.
type refusal struct {
	v1alpha1.RefusedEviction
	blocker v1alpha1.Blocker
}

// evict stores the snapshot of the pods, evicts in parallel, and then writes the status with any refusals.
func (d *decision) evict(toEvict []eviction.Verdict, blockers []v1alpha1.Blocker, snapshot *v1alpha1.Roll) function.Plan {
	b := &evictionBatch{check: d.check, checked: time.Now(), refusals: map[*corev1.Pod]refusal{}}
	// A pod that will probably be refused goes last, so that slow refusals cannot delay the others.
	var fresh, again []function.Action
	for _, verdict := range toEvict {
		refused := d.pods.Refusal(verdict.Pod)
		if refused != nil && !verdict.Attempt {
			b.refusals[verdict.Pod] = refusal{*refused, eviction.Refused(verdict.Pod, *refused)}
		}
		if action := b.action(verdict, d.pods); refused != nil || verdict.Attempt {
			again = append(again, action)
		} else {
			fresh = append(fresh, action)
		}
	}

	var before []function.Action
	if was := d.drain.Status; snapshot != d.pods.Snapshot || !d.status.ForcedAt.Equal(was.ForcedAt) ||
		len(d.status.Claims) != len(was.Claims) || len(d.status.NotSurged) != len(was.NotSurged) {
		d.status.Roll, d.status.RefusedEvictions = snapshot, d.pods.Refused
		before = d.writer.Set(d.status, text.Count(int(*d.status.PodsLeft), "pod")+" to move")
	}
	report := function.NewAction("report on", d.drain, "its evictions have been answered", func(ctx context.Context, c client.Client) error {
		if b.cancelled {
			return function.DeclinedError("")
		}
		var refused []v1alpha1.RefusedEviction
		for _, verdict := range toEvict {
			if r, ok := b.refusals[verdict.Pod]; ok {
				refused = append(refused, r.RefusedEviction)
				blockers = append(blockers, r.blocker)
			}
		}
		d.status.Blockers, d.status.RefusedEvictions = eviction.Sort(blockers), refused[:min(len(refused), eviction.MaxListed)]
		return d.writer.Write(ctx, c, d.status)
	})
	report.Quiet = true
	return function.Plan{
		Actions: slices.Concat(before, fresh, again, []function.Action{report}),
		Waiting: drains.Reasons(eviction.Sort(slices.Clone(blockers))),
	}
}

func (b *evictionBatch) action(verdict eviction.Verdict, in eviction.Input) function.Action {
	pod := verdict.Pod
	disruption := "Eviction"
	verb, evidence, counter, send := "evict", b.check.Drain.Spec.Reason, metrics.Evictions, eviction.Send
	switch {
	case verdict.Attempt:
		verb, evidence = "try to evict", "its PDB is closed, but an operator may act on the attempt"
	case verdict.Outcome == eviction.Surge:
		verb, evidence, counter, disruption = "surge", "its replacement must be Ready before it goes", metrics.Surges, "Surge"
		send = func(ctx context.Context, c client.Client, pod *corev1.Pod, _ *int64) error {
			return function.Patch(verb, pod, surge.Start(pod, in.Replicas[surge.Key(pod)].Workload, b.check.Drain, b.check.Now), evidence)[0].Do(ctx, c)
		}
	case in.Forced:
		verb, evidence, counter, send = "delete", "time ran out, and onTimeout is Force", metrics.ForcedDeletions, eviction.Delete
		disruption = "Deletion"
	case verdict.NotSurged != "":
		evidence = strings.TrimPrefix(evidence+"; it goes without a replacement, because "+verdict.NotSurged, "; ")
	}
	action := function.NewAction(verb, pod, evidence, func(ctx context.Context, c client.Client) error {
		if ctx.Err() != nil || !b.stillWanted(ctx, c) {
			return function.DeclinedError("")
		}
		ctx, cancel := context.WithTimeout(ctx, evictionLimit)
		defer cancel()
		return b.note(verdict, send(ctx, c, pod, eviction.GracePeriod(b.check.Drain.Spec, b.check.Node, pod)))
	})
	action.Independent, action.Disruption = true, disruption
	if verdict.PDB != nil {
		action.Basis += verdict.PDB.ResourceVersion
	}
	if verdict.Outcome == eviction.Surge {
		action.Basis += pod.ResourceVersion
	}
	return metrics.Count(counter, action)
}

// stillWanted repeats the safety check during a long batch. The step's own check covers the first evictions.
func (b *evictionBatch) stillWanted(ctx context.Context, r client.Reader) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.cancelled && time.Since(b.checked) > recheckEvery {
		objection, err := b.check.Recheck(ctx, r)
		b.cancelled = objection != nil || err != nil
		b.checked = time.Now()
	}
	return !b.cancelled
}

// note turns an answer into a blocker. An eviction error never fails the step, so the other pods are still evicted.
func (b *evictionBatch) note(verdict eviction.Verdict, err error) error {
	pod := verdict.Pod
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.refusals, pod)
	switch {
	case err == nil:
		return nil
	case verdict.Attempt, kube.IsAbout(err, pod.Name) && (apierrors.IsNotFound(err) || apierrors.IsConflict(err)):
		return function.DeclinedError("")
	case errors.Is(err, context.DeadlineExceeded):
		err = errors.New("the API server did not answer in time")
	}
	denied := verdict.Outcome == eviction.Surge && (apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err))
	if verdict.Outcome == eviction.Surge && !denied {
		err = fmt.Errorf("it must be surged first, which failed: %w", err)
	}
	r := refusal{RefusedEviction: v1alpha1.RefusedEviction{Pod: pods.Name(pod), Cause: text.Cause(err), SurgeDenied: denied}}
	r.blocker = eviction.Refused(pod, r.RefusedEviction)
	// Another drain has used what the PDB allowed since it was read, so there is nothing to fix.
	if verdict.PDB != nil && apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) {
		r.blocker = *eviction.AllowsNoMore(verdict.PDB, pod)
	}
	b.refusals[pod] = r
	return function.DeclinedError(r.blocker.Message)
}
