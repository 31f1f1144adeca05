// Package freezes decides whether a Freeze blocks an operation.
package freezes

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/fact"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// AnswerLasts is how long Prometheus' answer counts as recent after it was stored.
const AnswerLasts = 2 * time.Minute

// Work is a kind of operation. A freeze that blocks one kind blocks those before it too.
type Work int

const (
	// Start is the start of a drain that is not urgent. Even a query that cannot be run blocks it.
	Start Work = iota
	// Planned is the rest of such a drain, a repair, or a remediation step of a health policy.
	Planned
	// Urgent is an urgent drain, a failover, a fence or a reap.
	Urgent
)

// Freezes is every Freeze, by name.
type Freezes []v1alpha1.Freeze

// Read returns them all, active or not.
func Read(ctx context.Context, r client.Reader) (Freezes, error) {
	var list v1alpha1.FreezeList
	err := kube.List(ctx, r, &list)
	slices.SortFunc(list.Items, func(a, b v1alpha1.Freeze) int { return cmp.Compare(a.Name, b.Name) })
	return list.Items, err
}

// Blocking returns the freeze that blocks the work on a node, or nil. Every selector covers a nil node, whose labels are not known.
func (all Freezes) Blocking(node *corev1.Node, work Work, now time.Time) *v1alpha1.Freeze {
	for i := range all {
		if f := &all[i]; Blocks(f, work, now) && (node == nil || selects(f, node)) {
			return f
		}
	}
	return nil
}

// Blocks reports whether the freeze blocks that work now, on the nodes that it selects.
func Blocks(f *v1alpha1.Freeze, work Work, now time.Time) bool {
	switch {
	case Ended(f, now):
		return false
	case f.Spec.WhileQuery == "":
		// A freeze whose scope cannot be read may have been for everything.
		return work != Urgent || f.Spec.Scope != v1alpha1.FreezePlanned
	case work == Urgent:
		return false
	case work == Start && Unanswered(f, now):
		return true
	}
	return fires(f, now) != fact.No
}

// Ended reports whether the freeze's time is up.
func Ended(f *v1alpha1.Freeze, now time.Time) bool {
	return f.Spec.Until != nil && !now.Before(f.Spec.Until.Time)
}

// fires says whether the query has a result. While it fails, the last answer stands, since Prometheus may be on the node that
// is being drained. Active also outlasts an edit of the spec, and any time in which nobody has asked.
func fires(f *v1alpha1.Freeze, now time.Time) fact.Answer {
	switch last := LastAnswer(f); {
	case last == v1alpha1.QueryActive:
		return fact.Yes
	case last == v1alpha1.QueryInactive && asked(f, now):
		return fact.No
	}
	return fact.Unknown
}

// LastAnswer returns Active or Inactive, or "" if the query has never been answered. Inactive says nothing of a spec that has changed.
func LastAnswer(f *v1alpha1.Freeze) v1alpha1.QueryState {
	last := f.Status.Query
	if last == v1alpha1.QueryFailed {
		last = f.Status.LastAnswer
	}
	if last == v1alpha1.QueryInactive && f.Status.ObservedGeneration != f.Generation {
		return ""
	}
	return last
}

func asked(f *v1alpha1.Freeze, now time.Time) bool {
	return f.Status.CheckedAt != nil && now.Before(f.Status.CheckedAt.Add(AnswerLasts))
}

// Unanswered reports whether the freeze has a query that has failed, or has not been run lately.
func Unanswered(f *v1alpha1.Freeze, now time.Time) bool {
	return f.Spec.WhileQuery != "" && (f.Status.Query == v1alpha1.QueryFailed || !asked(f, now))
}

// NeedsPerson reports whether the freeze's query has failed for too long for that to be a passing fault.
func NeedsPerson(f *v1alpha1.Freeze, now time.Time) bool {
	const failsFor = 10 * time.Minute
	since := f.Status.FailingSince
	return f.Spec.WhileQuery != "" && since != nil && !Ended(f, now) && !now.Before(since.Add(failsFor))
}

// selects takes a selector that cannot be used to select every node, because someone wants something stopped.
func selects(f *v1alpha1.Freeze, node *corev1.Node) bool {
	selector, err := metav1.LabelSelectorAsSelector(f.Spec.NodeSelector)
	return f.Spec.NodeSelector == nil || err != nil || selector.Matches(labels.Set(node.Labels))
}

// Again returns when time alone may next change what the freeze blocks, or zero.
func Again(f *v1alpha1.Freeze, now time.Time) (again time.Time) {
	if f.Spec.Until != nil {
		again = f.Spec.Until.Time
	}
	if asked(f, now) {
		if stale := f.Status.CheckedAt.Add(AnswerLasts); again.IsZero() || stale.Before(again) {
			return stale
		}
	}
	return again
}

// Describe returns the freeze's reason, and what ends it.
func Describe(f *v1alpha1.Freeze, now time.Time) (message, fix string) {
	message, fix = fmt.Sprintf("Freeze %s is on: %s", f.Name, text.Line(f.Spec.Reason)), "run `nodekeeper unfreeze "+f.Name+"`"
	switch {
	case f.Spec.WhileQuery != "" && !Unanswered(f, now) && fires(f, now) == fact.Yes:
		return message + "; its query returns " + f.Status.Message, "wait until the query has no result, or " + fix
	case f.Spec.WhileQuery != "" && f.Status.Query == v1alpha1.QueryFailed:
		return message + "; its query cannot be run: " + f.Status.Message, "fix that, or " + fix
	case f.Spec.WhileQuery != "":
		return message + "; its query has no recent answer", "wait for the function query, or " + fix
	case f.Spec.Until != nil:
		return message, "wait until " + text.Time(f.Spec.Until.Time) + ", or " + fix
	}
	return message, fix
}
