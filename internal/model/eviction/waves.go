package eviction

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// Wave orders evictions: what other pods need in order to shut down goes after them.
type Wave int

// The waves, in order.
const (
	Workloads Wave = iota + 1
	System
	Nodekeeper
)

const (
	// stallAfter is how long PDBs alone may keep later waves waiting with no pod leaving.
	stallAfter = time.Minute
	// spare is how much earlier than its grace period calls for a pod is evicted from a machine that is about to go.
	spare = 5 * time.Second
)

func (in Input) wave(pod *corev1.Pod) Wave {
	const systemCritical = 2_000_000_000
	switch {
	case pod.Namespace == in.OwnNamespace:
		return Nodekeeper
	case pod.Namespace == metav1.NamespaceSystem, pod.Spec.Priority != nil && *pod.Spec.Priority >= systemCritical:
		return System
	}
	return Workloads
}

// HasLaterWaves reports whether any pod that has to move must wait for the first wave.
func (in Input) HasLaterWaves() bool {
	return slices.ContainsFunc(in.Moving(), func(pod *corev1.Pod) bool { return in.wave(pod) != Workloads })
}

// pace gives their turn to the pods whose wave has come.
func (d *decider) pace() {
	d.Progress = cmp.Or(d.in.Progress.DeepCopy(), &v1alpha1.Progress{})
	d.Progress.Replacements = nil
	waits := d.delayed()
	if d.in.Progress == nil || d.Left != d.in.Left {
		d.Progress.ChangedAt = d.stamp()
	}
	for rest := d.Verdicts; len(rest) > 0; {
		var wave []Verdict
		wave, rest = firstWave(rest)
		for i := range wave {
			switch v := &wave[i]; {
			case v.Outcome != Evict && !v.blockedByPDB():
			case !waits || d.cannotWait(v.Pod):
				d.takeTurn(v)
			case v.Outcome == Evict || d.surgeFrees(v):
				v.Outcome, v.Blocker = Waits, nil
			}
		}
		waits = waits || (slices.ContainsFunc(rest, Verdict.Remains) && d.delaysLater(wave))
	}
}

func firstWave(sorted []Verdict) (wave, rest []Verdict) {
	if n := slices.IndexFunc(sorted, func(v Verdict) bool { return v.Wave != sorted[0].Wave }); n > 0 {
		return sorted[:n], sorted[n:]
	}
	return sorted, nil
}

// delaysLater reports whether later waves must wait for this one. A PDB or a webhook may itself be waiting
// for a later pod to leave, so those block them only for a while. A forced drain waits for no pod to shut down.
func (d *decider) delaysLater(wave []Verdict) bool {
	refusedOnly := false
	for _, v := range wave {
		switch refused := d.in.Refusal(v.Pod) != nil; {
		case v.blockedByPDB(), v.Outcome == Evict && refused:
			refusedOnly = true
		case v.Outcome == Evict, v.Remains() && !d.in.Forced:
			return true
		}
	}
	if !refusedOnly || int32(wave[0].Wave) <= d.Progress.StalledWave {
		return false
	}
	since := later(d.Progress.ChangedAt.Time, d.delayEnd())
	if !d.reached(since.Add(min(stallAfter, d.thirdOfTimeout()))) {
		return true
	}
	d.Progress.StalledWave, d.Progress.ChangedAt = int32(wave[0].Wave), d.stamp()
	return false
}

func (d *decider) thirdOfTimeout() time.Duration { return drains.Timeout(d.in.Spec) / 3 }

// cannotWait reports whether a pod must go ahead of its wave, because the machine is about to. The first wave
// keeps a third of the time to itself, however long the grace periods of the others.
func (d *decider) cannotWait(pod *corev1.Pod) bool {
	return d.in.Spec.Urgent && d.reached(later(d.lastMoment(pod), d.in.StartedAt.Add(d.thirdOfTimeout())))
}

// lastMoment is the latest that a pod can be evicted and still have its grace period before the deadline.
func (d *decider) lastMoment(pod *corev1.Pod) time.Time {
	const year = 365 * 24 * 60 * 60 // any more could overflow
	seconds := *cmp.Or(GracePeriod(d.in.Spec, d.in.Node, pod), ownGracePeriod(pod))
	return d.in.Deadline.Add(-time.Duration(min(seconds, year))*time.Second - spare)
}

// delayEnd returns when spec.delay is over. An urgent drain cuts it short, to leave its pods the time that they need.
func (d *decider) delayEnd() time.Time {
	delay := drains.Delay(d.in.Spec)
	if d.in.Spec.Urgent {
		delay = min(delay, d.thirdOfTimeout())
		for _, v := range d.Verdicts {
			if v.Remains() {
				delay = min(delay, d.lastMoment(v.Pod).Sub(d.in.StartedAt))
			}
		}
	}
	return d.in.StartedAt.Add(delay)
}

// delayed reports whether load balancers may still be sending to the node. An unreachable one answers nothing anyway.
// The first eviction, which stores the snapshot, ends the delay for good.
func (d *decider) delayed() bool {
	end := d.delayEnd()
	if !end.After(d.in.StartedAt) || d.in.Forced || d.in.Snapshot != nil || nodes.Unreachable(d.in.Node) || d.reached(end) {
		return false
	}
	d.Delay = &v1alpha1.Blocker{Reason: ReasonDelay, Message: "load balancers have until " + text.Time(end) + " to stop sending to the node"}
	return true
}

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }
