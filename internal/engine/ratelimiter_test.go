package engine

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

func planOn(basis string) function.Plan {
	return function.Plan{Actions: []function.Action{{Basis: basis}}}
}

// sentAt asks the rate limiter each second, and returns the seconds at which it says to send.
func sentAt(seconds int, delivered bool, planAt func(second int) function.Plan) (sent []int) {
	var p rateLimiter
	for second := range seconds {
		if send, _ := p.next("n1", planAt(second), time.Unix(int64(1e9+second), 0)); send {
			if sent = append(sent, second); delivered {
				p.delivered("n1", planAt(second))
			}
		}
	}
	return sent
}

func TestAnUnchangedPlanIsSentAgainFromASecondUpToAMinute(t *testing.T) {
	assert.Equal(t, []int{0, 1, 3, 7, 15, 31, 63, 123, 183}, sentAt(200, true, func(int) function.Plan { return planOn("a") }))
}

func TestAChangedPlanIsSentAtOnce(t *testing.T) {
	assert.Equal(t, []int{0, 1, 3, 7, 9, 10}, sentAt(11, true, func(second int) function.Plan { return planOn(map[bool]string{true: "b"}[second >= 9]) }))
}

func TestAPlanThatHasOnlyLostActionsIsNotNews(t *testing.T) {
	var p rateLimiter
	now := time.Now()
	p.next("n1", function.Plan{Actions: []function.Action{{Basis: "a"}, {Basis: "b"}, {Basis: "2 left", Report: true}}}, now)
	send, again := p.next("n1", function.Plan{Actions: []function.Action{{Basis: "b"}, {Basis: "1 left", Report: true}}}, now)
	assert.False(t, send)
	assert.Equal(t, minResendDelay, again)
}

func TestAPeriodicCheckIsSentOnceForEachTickThatGetsThrough(t *testing.T) {
	ticking := func(second int) function.Plan {
		plan := planOn("a")
		plan.Tick = time.Unix(int64(second/15), 0)
		return plan
	}
	assert.Equal(t, []int{0, 15, 30}, sentAt(31, true, ticking))
	assert.Equal(t, []int{0, 1, 3, 7, 15}, sentAt(16, false, ticking))
}

func TestOnlyProgressReportsAreSpacedOut(t *testing.T) {
	var p rateLimiter
	now, report := time.Now(), planOn("b")
	report.Actions[0].Report = true
	p.next("d", planOn("a"), now)

	send, again := p.next("d", report, now.Add(300*time.Millisecond))
	assert.False(t, send)
	assert.Equal(t, 700*time.Millisecond, again)
	send, _ = p.next("d", planOn("c"), now.Add(300*time.Millisecond))
	assert.True(t, send)
}

func TestReportsAreSpacedFurtherWhileManySubjectsAreBusy(t *testing.T) {
	for _, c := range []struct {
		phase v1alpha1.Phase
		busy  int
		want  time.Duration
	}{
		{v1alpha1.PhaseQueued, 10, time.Second}, {v1alpha1.PhaseQueued, 30, 3 * time.Second}, {v1alpha1.PhaseQueued, 3000, 5 * time.Second},
		{v1alpha1.PhaseDraining, 3, time.Second}, {v1alpha1.PhaseDraining, 10, 3 * time.Second}, {v1alpha1.PhaseDraining, 3000, 15 * time.Second},
	} {
		p := &newLoop(nil, function.Function{}, nil).rateLimiter
		now, report := time.Now(), planOn("b")
		report.Actions[0].Report, report.Object = true, &v1alpha1.NodeDrain{Status: v1alpha1.NodeDrainStatus{Phase: c.phase}}
		for i := range c.busy {
			p.next(strconv.Itoa(i), planOn("a"), now)
		}
		send, again := p.next("0", report, now)
		assert.False(t, send)
		assert.Equal(t, c.want, again)
		send, _ = p.next("0", planOn("c"), now)
		assert.True(t, send, "an action never waits")
		send, _ = p.next("new", report, now)
		assert.True(t, send, "nor does a subject's first report")
	}
}

func TestASubjectWithNothingDueIsForgotten(t *testing.T) {
	var p rateLimiter
	now := time.Now()
	p.next("n1", planOn("a"), now)
	_, again := p.next("n1", function.Plan{}, now)
	p.next("n1", function.Plan{}, now.Add(again))
	assert.Empty(t, p.sent)
}
