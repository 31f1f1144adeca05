package engine

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"sync"
	"time"

	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	// An unchanged plan is sent again after minResendDelay, and then half as often each time.
	minResendDelay, maxResendDelay = time.Second, time.Minute
	// soonDelay is the least time between a subject's last event and one for a plan that can wait.
	soonDelay = time.Second
)

// pacer remembers what was last sent about each subject, to space out repeats. Losing that costs only a duplicate event.
type pacer struct {
	mu   sync.Mutex
	sent map[string]lastSend
}

type lastSend struct {
	// actions has the fingerprints of the plan that was sent.
	actions []uint64
	// first and at are when it was first and last sent.
	first, at time.Time
	delay     time.Duration
	// tickDelivered is set once the event of a periodic check has been delivered, so that it is not sent again for the same tick.
	tickDelivered bool
}

// next says whether to send the plan's event now, and how soon to ask again; zero is never.
func (p *pacer) next(subject string, plan function.Plan, now time.Time) (send bool, again time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := p.sent[subject]
	since := now.Sub(last.at)
	if !plan.Due() && since < soonDelay {
		p.sent[subject] = lastSend{at: last.at}
		return false, soonDelay - since
	}
	if !plan.Due() {
		delete(p.sent, subject)
		return false, 0
	}
	this := lastSend{actions: fingerprints(plan), first: now, at: now, delay: minResendDelay}
	// A plan with no new action means that the cache is catching up with the step that was just taken.
	isNew := slices.ContainsFunc(this.actions, func(a uint64) bool { return !slices.Contains(last.actions, a) })
	switch {
	case isNew && plan.Urgency == function.Soon && since < soonDelay:
		return false, soonDelay - since
	case isNew:
	case last.tickDelivered:
		return false, 0
	case since < last.delay:
		return false, last.delay - since
	default:
		this.first, this.delay = last.first, min(2*last.delay, maxResendDelay)
		// However slowly the sink answers, one attempt is scheduled for the time when a fallback is due.
		if left := last.first.Add(fallbackAfter).Sub(now); left > 0 {
			this.delay = min(this.delay, left)
		}
	}
	if p.sent == nil {
		p.sent = map[string]lastSend{}
	}
	p.sent[subject] = this
	return true, this.delay
}

// delivered notes that the event got through.
func (p *pacer) delivered(subject string, plan function.Plan) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last, known := p.sent[subject]; known {
		last.tickDelivered = !plan.Tick.IsZero()
		p.sent[subject] = last
	}
}

// dueSince returns when the subject's present plan was first sent, or now if that has been forgotten.
func (p *pacer) dueSince(subject string, now time.Time) time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	return cmp.Or(p.sent[subject].first, now)
}

// forgetBefore forgets the subjects whose last event was sent before t, and returns them.
func (p *pacer) forgetBefore(t time.Time) (subjects []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for subject, s := range p.sent {
		if s.at.Before(t) {
			subjects = append(subjects, subject)
			delete(p.sent, subject)
		}
	}
	return subjects
}

// fingerprints identifies each action, to tell a changed plan from a repeated one.
func fingerprints(plan function.Plan) (prints []uint64) {
	for _, a := range plan.Actions {
		hash := fnv.New64a()
		_, _ = fmt.Fprintln(hash, plan.Tick.UnixNano(), a.Action, a.Basis)
		prints = append(prints, hash.Sum64())
	}
	return prints
}
