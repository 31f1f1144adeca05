package function

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/event"
)

// pretenceLasts is how long an action must have been absent from the plans to count as new. One that stays due is planned
// again at least every five minutes.
const pretenceLasts = 15 * time.Minute

// pretended has the actions that a dry run has logged. They stay due, since they are never taken.
type pretended struct {
	once    sync.Once
	actions *cache.Expiring
}

func (r *pretended) isNew(a event.Action) bool {
	r.once.Do(func() { r.actions = cache.NewExpiring() })
	_, known := r.actions.Get(a)
	r.actions.Set(a, nil, pretenceLasts)
	return !known
}

// pretend returns the actions of a dry run. Those that it may not take do nothing, and are declined after the first time.
func (s *step) pretend(actions []Action) (harmless []Action) {
	for _, a := range actions {
		if !a.InDryRun || s.readOnly {
			a.Do = func(context.Context, client.Client) error {
				if !s.pretended.isNew(a.Action) {
					return DeclinedError("this is a dry run, so it does not " + a.Verb + " " + a.Object)
				}
				return nil
			}
		}
		harmless = append(harmless, a)
	}
	return harmless
}
