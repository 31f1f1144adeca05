package function_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// crowd holds every step until it is released. It must be used in a synctest bubble.
type crowd struct {
	http.Handler
	steps    atomic.Int32
	open     chan struct{}
	requests sync.WaitGroup
	answers  []*httptest.ResponseRecorder
}

func newCrowd(change func(*function.Function)) *crowd {
	c := &crowd{open: make(chan struct{})}
	f := doing(func(ctx context.Context, _ string) error {
		c.steps.Add(1)
		<-c.open
		return ctx.Err()
	})
	if change != nil {
		change(&f)
	}
	c.Handler = handler(f)
	return c
}

// join sends a request, and returns once it can get no further.
func (c *crowd) join(req *http.Request) {
	w := httptest.NewRecorder()
	c.answers = append(c.answers, w)
	c.requests.Go(func() { c.ServeHTTP(w, req) })
	synctest.Wait()
}

func (c *crowd) release() (statuses []int) {
	close(c.open)
	c.requests.Wait()
	for _, w := range c.answers {
		statuses = append(statuses, w.Code)
	}
	return statuses
}

func TestDuplicatesShareOneStepThatReadsAfterTheyCame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(nil)
		for range 5 {
			c.join(binary(named("n1")))
		}
		assert.EqualValues(t, 1, c.steps.Load())
		assert.Equal(t, []int{200, 200, 204, 204, 204}, c.release())
		assert.EqualValues(t, 2, c.steps.Load())
	})
}

func TestDuplicatesOfAStepThatHangsKeepNoOtherEventOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(nil)
		for i := range 1100 {
			c.join(binary(fmt.Sprintf(`{"node": "n1", "group": "g%d"}`, i)))
		}
		c.join(binary(named("n2")))
		assert.Equal(t, http.StatusOK, c.release()[1100])
	})
}

func TestEventsThatAreMoreThanHintsAreNeverMerged(t *testing.T) {
	for eventType, subject := range map[event.Type]function.Subject{event.NodeNotReady: function.Outside, "com.example.alert": function.Node} {
		synctest.Test(t, func(t *testing.T) {
			c := newCrowd(func(f *function.Function) { f.About, f.Takes = subject, []event.Type{eventType} })
			for range 3 {
				c.join(binary(named("n1"), "Ce-Type", string(eventType)))
			}
			assert.Equal(t, []int{200, 200, 200}, c.release(), eventType)
		})
	}
}

func TestAFloodIsRefusedUntilThereIsRoomAgain(t *testing.T) {
	for name, c := range map[string]struct {
		room int
		data func(int) string
	}{
		"of subjects": {256, func(i int) string { return named(fmt.Sprint("n", i)) }},
		"of bytes":    {2, func(i int) string { return named(fmt.Sprint("n", i)) + strings.Repeat(" ", 4<<20-100) }},
	} {
		synctest.Test(t, func(t *testing.T) {
			crowd := newCrowd(nil)
			for i := range c.room {
				crowd.join(binary(c.data(i)))
			}
			assert.EqualValues(t, min(c.room, 16), crowd.steps.Load(), name)
			w := send(crowd, binary(c.data(c.room)))
			assert.Equal(t, http.StatusServiceUnavailable, w.Code, name)
			assert.Contains(t, w.Body.String(), "too many events are waiting: send this one again later")

			assert.Equal(t, slices.Repeat([]int{200}, c.room), crowd.release(), name)
			assert.Equal(t, http.StatusOK, send(crowd, binary(named("late"))).Code, name)
		})
	}
}

func TestACancelledRequestFinishesItsStepAndBlocksNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(nil)
		ctx, cancel := context.WithCancel(t.Context())
		c.join(binary(named("n1")).WithContext(ctx))
		cancel()
		c.join(binary(named("n1")))
		assert.Equal(t, []int{200, 200}, c.release())
	})
}
