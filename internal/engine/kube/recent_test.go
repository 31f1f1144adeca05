package kube

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// counter returns a way to read through one client. Each read takes that long, and its result is its number.
func counter(t *testing.T, takes time.Duration) func(maxAge time.Duration, failure error) int {
	c, reads := &Client{Now: time.Now}, 0
	return func(maxAge time.Duration, failure error) int {
		number, err := Recent(t.Context(), c, "key", maxAge, func(context.Context, client.Reader) (int, error) {
			reads++
			time.Sleep(takes)
			return reads, failure
		})
		assert.Equal(t, failure, err)
		return number
	}
}

func TestAResultIsNeverOlderThanItsReadAllows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		read := counter(t, 600*time.Millisecond)
		require.Equal(t, 1, read(MaxAge, nil))
		assert.Equal(t, 1, read(MaxAge, nil))
		time.Sleep(400 * time.Millisecond)
		assert.Equal(t, 2, read(MaxAge, nil), "its age counts from when it began")
		assert.Equal(t, 3, read(Live, assert.AnError))
		assert.Equal(t, 4, read(MaxAge, nil), "an error is not shared")
		time.Sleep(time.Second)
		assert.Equal(t, 5, read(time.Hour, nil), "nothing may be older than MaxAge")
	})
}

func TestLiveReadsShareOnlyOneThatBeginsAfterTheyAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		read := counter(t, time.Second)
		var steps sync.WaitGroup
		steps.Go(func() { assert.Equal(t, 1, read(Live, nil)) })
		synctest.Wait()
		for range 50 {
			steps.Go(func() { assert.Equal(t, 2, read(Live, nil)) })
		}
		steps.Wait()
	})
}
