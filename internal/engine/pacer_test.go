package engine

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nodekeeper/nodekeeper/pkg/function"
)

func planOn(basis string) function.Plan {
	return function.Plan{Actions: []function.Action{{Basis: basis}}}
}

// sentAt asks the pacer each second, and returns the seconds at which it says to send.
func sentAt(seconds int, delivered bool, planAt func(second int) function.Plan) (sent []int) {
	var p pacer
	for second := range seconds {
		if send, _ := p.next("n1", planAt(second), time.Unix(int64(1e9+second), 0)); send {
			sent = append(sent, second)
			if delivered {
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
	var p pacer
	now := time.Now()
	p.next("n1", function.Plan{Actions: []function.Action{{Basis: "a"}, {Basis: "b"}}}, now)
	send, again := p.next("n1", function.Plan{Actions: []function.Action{{Basis: "b"}}}, now)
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

func TestOnlyAPlanThatSaysThatItCanWaitIsSpacedOut(t *testing.T) {
	var p pacer
	now, soon, quiet := time.Now(), planOn("b"), planOn("c")
	soon.Urgency, quiet.Actions[0].Quiet = function.Soon, true
	p.next("d", planOn("a"), now)
	send, again := p.next("d", soon, now.Add(300*time.Millisecond))
	assert.False(t, send)
	assert.Equal(t, 700*time.Millisecond, again)
	send, _ = p.next("d", quiet, now.Add(300*time.Millisecond))
	assert.True(t, send, "a lifecycle hook's heartbeat leaves no Event, yet it cannot wait")
	send, _ = p.next("new", soon, now)
	assert.True(t, send, "a subject's first event never waits")
}

func TestASubjectWithNothingDueIsForgotten(t *testing.T) {
	var p pacer
	now := time.Now()
	p.next("n1", planOn("a"), now)
	_, again := p.next("n1", function.Plan{}, now)
	p.next("n1", function.Plan{}, now.Add(again))
	assert.Empty(t, p.sent)
}
