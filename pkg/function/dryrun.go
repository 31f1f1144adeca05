package function

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/event"
)

// reportLasts is how long an action must have been absent from the plans to count as new. One that stays due is planned
// again at least every five minutes.
const reportLasts = 15 * time.Minute

// reported holds the actions that a dry run has reported. They stay due, since they are never taken.
type reported struct {
	once    sync.Once
	actions *cache.Expiring
}

func (r *reported) isNew(a event.Action) bool {
	r.once.Do(func() { r.actions = cache.NewExpiring() })
	_, known := r.actions.Get(a)
	r.actions.Set(a, nil, reportLasts)
	return !known
}

// pretend returns the actions of a dry run. Those that it may not take do nothing, and are declined after the first time.
func (s *step) pretend(actions []Action) (pretended []Action) {
	for _, a := range actions {
		if !a.InDryRun || s.readOnly {
			a.Do = func(context.Context, client.Client) error {
				if !s.reported.isNew(a.Action) {
					return DeclinedError("this is a dry run, so it does not " + a.Verb + " " + a.Object)
				}
				return nil
			}
		}
		pretended = append(pretended, a)
	}
	return pretended
}
