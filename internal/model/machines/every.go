package machines

import (
	"hash/fnv"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// dueFor is how long a periodic check stays due. It spans two pings of the slowest sweep that the
// manual allows, and keeps a source that has just started from asking about every machine at once.
const dueFor = 2 * time.Minute

// Every returns the timing of a check that is made once each period, at a moment that uid picks.
func Every(period time.Duration, uid types.UID, now time.Time) function.Plan {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(uid))
	offset := time.Duration(hash.Sum32()) * time.Millisecond % period
	tick := now.Add(-offset).Truncate(period).Add(offset)
	return function.Plan{Tick: tick, Again: tick.Add(period), Optional: now.Sub(tick) >= dueFor}
}
