package app

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/nodekeeper/nodekeeper/functions/intake"
	"github.com/nodekeeper/nodekeeper/internal/engine"
	"github.com/nodekeeper/nodekeeper/internal/engine/messages"
	"github.com/nodekeeper/nodekeeper/internal/metrics"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// queueRetryDelay is the wait after a queue could not be read.
const queueRetryDelay = 5 * time.Second

// queueReader is a provider whose cloud puts its notices in a queue.
type queueReader interface {
	// ReadQueue waits for some messages, and deletes each for which deliver returns nil.
	ReadQueue(ctx context.Context, url string, deliver func(context.Context, messages.Message) error) error
}

// queueLoop returns what gives the messages of NODEKEEPER_SQS_URL to intake until ctx ends. Every replica
// reads, so that a notice about the leader's own machine does not wait for an election.
func (a *App) queueLoop(ctx context.Context, delivery *engine.Delivery) (func(context.Context), error) {
	switch {
	case a.settings.SQSURL == "":
		return func(context.Context) {}, nil
	case a.settings.DryRun:
		a.log.WarnContext(ctx, "a dry run does not read NODEKEEPER_SQS_URL, because that would hide the messages from whatever acts on them")
		return func(context.Context) {}, nil
	case !slices.ContainsFunc(delivery.InProcess, func(f function.Function) bool { return f.Name == "intake" }):
		return nil, errors.New("NODEKEEPER_SQS_URL is read only by `nodekeeper run`: on Knative, post the notices to intake")
	}
	p, err := a.provider(ctx)
	if err != nil {
		return nil, err
	}
	queue, ok := p.(queueReader)
	if !ok {
		return nil, errors.New("NODEKEEPER_SQS_URL needs nodekeeper's own provider aws")
	}
	// The queue's policy says who may send, so there is no token to check.
	env := function.Env{Settings: a.settings.Settings}
	env.TrustPlatform = true
	handler := function.NewHandler(delivery.Runner, intake.New(env))
	deliver := func(ctx context.Context, m messages.Message) error { return messages.Deliver(ctx, handler, m) }
	return func(ctx context.Context) {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			for ctx.Err() == nil {
				err := queue.ReadQueue(ctx, a.settings.SQSURL, deliver)
				failed := err != nil && ctx.Err() == nil
				metrics.ProviderCall("ReadQueue", failed)
				if failed {
					a.log.WarnContext(ctx, "cannot read NODEKEEPER_SQS_URL", "error", err)
					delivery.NoteInbound("cannot read NODEKEEPER_SQS_URL: " + text.Cause(err))
					return
				}
				delivery.NoteInbound("")
			}
		}, queueRetryDelay)
	}, nil
}
