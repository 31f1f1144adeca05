package drain

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestEvictionsGoOnDuringARecheckOnlyWhileTheLastOneLasts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, checks := newRecheck(), 0
		slowlyFails := func() bool {
			checks++
			// A goroutine that waits for a mutex would stop synctest's clock, so the last eviction is asked for as this ends.
			time.Sleep(checkLasts - recheckAfter)
			return false
		}
		assert.True(t, r.passes(slowlyFails), "the step's own check covers it")
		time.Sleep(recheckAfter + time.Millisecond)
		go func() { assert.False(t, r.passes(slowlyFails)) }()
		synctest.Wait()
		assert.True(t, r.passes(slowlyFails), "the check is still running")
		time.Sleep(checkLasts - recheckAfter)
		assert.False(t, r.passes(slowlyFails))
		time.Sleep(time.Second)
		assert.False(t, r.passes(slowlyFails))
		assert.Equal(t, 1, checks)
	})
}

func TestASlowWriteBeforeTheFirstEvictionUsesUpTheStepsCheck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRecheck()
		time.Sleep(time.Second)
		assert.False(t, r.passes(func() bool { return false }))
	})
}
