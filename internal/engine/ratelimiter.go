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
	// minReportDelay is the least time between a subject's last event, and one for a plan that only tells of progress.
	minReportDelay = time.Second
	// maxBusy is the most subjects that can lengthen that time.
	maxBusy = 50
)

// rateLimiter remembers what was last sent about each subject, to space out repeats. Losing that costs only a duplicate event.
type rateLimiter struct {
	// reportDelay is how long a report waits for each subject that is busy, so that fifty drains report no more often than a few.
	reportDelay time.Duration

	mu   sync.Mutex
	sent map[string]lastSend
}

type lastSend struct {
	// actions holds the fingerprints of the plan that was sent.
	actions []uint64
	// first and at are when it was first and last sent.
	first, at time.Time
	delay     time.Duration
	// tickDelivered is set once the event of a periodic check has been delivered, so that it is not sent again for the same tick.
	tickDelivered bool
}

// next says whether to send the plan's event now, and how soon to ask again; zero is never.
func (l *rateLimiter) next(subject string, plan function.Plan, now time.Time) (send bool, again time.Duration) {
	reportEvery := l.reportEvery(plan)
	l.mu.Lock()
	defer l.mu.Unlock()
	last, known := l.sent[subject]
	since := now.Sub(last.at)
	if !plan.Due() {
		if delete(l.sent, subject); known && since < reportEvery {
			l.sent[subject] = lastSend{at: last.at}
			return false, reportEvery - since
		}
		return false, 0
	}
	this := lastSend{actions: fingerprints(plan), first: now, at: now, delay: minResendDelay}
	// A plan with no new action means that the cache is catching up with the step that was just taken.
	switch isNew := slices.ContainsFunc(this.actions, func(a uint64) bool { return !slices.Contains(last.actions, a) }); {
	case isNew && onlyReports(plan) && since < reportEvery:
		return false, reportEvery - since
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
	if l.sent == nil {
		l.sent = map[string]lastSend{}
	}
	l.sent[subject] = this
	return true, this.delay
}

// reportEvery returns how long the plan must wait after its subject's last event, if it only reports.
func (l *rateLimiter) reportEvery(plan function.Plan) time.Duration {
	every := time.Duration(l.busy()) * l.reportDelay
	// Each pod that leaves is news for its drain, so those have far more to report than any other subject.
	if isDraining(plan) {
		every *= 3
	}
	return max(every, minReportDelay)
}

// busy counts the subjects that have something due, or have just had, up to maxBusy.
func (l *rateLimiter) busy() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return min(len(l.sent), maxBusy)
}

// delivered notes that the event got through.
func (l *rateLimiter) delivered(subject string, plan function.Plan) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if last, known := l.sent[subject]; known {
		last.tickDelivered = !plan.Tick.IsZero()
		l.sent[subject] = last
	}
}

// dueSince returns when the subject's present plan was first sent, or now if that has been forgotten.
func (l *rateLimiter) dueSince(subject string, now time.Time) time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return cmp.Or(l.sent[subject].first, now)
}

// forgetBefore forgets the subjects whose last event was sent before t, and returns them.
func (l *rateLimiter) forgetBefore(t time.Time) (subjects []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for subject, s := range l.sent {
		if s.at.Before(t) {
			subjects = append(subjects, subject)
			delete(l.sent, subject)
		}
	}
	return subjects
}

func onlyReports(plan function.Plan) bool {
	return !slices.ContainsFunc(plan.Actions, func(a function.Action) bool { return !a.Report })
}

// fingerprints identifies each action, to tell a changed plan from a repeated one. Reports count only in a plan with no other action.
func fingerprints(plan function.Plan) (prints []uint64) {
	reportsCount := onlyReports(plan)
	for _, a := range plan.Actions {
		if !a.Report || reportsCount {
			hash := fnv.New64a()
			_, _ = fmt.Fprintln(hash, plan.Tick.UnixNano(), a.Action, a.Basis)
			prints = append(prints, hash.Sum64())
		}
	}
	return prints
}
