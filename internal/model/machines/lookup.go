package machines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

const (
	// maxCrossChecks is how many other machines may answer before a cross-check gives up.
	maxCrossChecks = 5
	// maxCandidates bounds the search for them, in a cluster where most nodes are not the provider's.
	maxCandidates = 25
	// firstHedge is how long a cross-check waits for an answer before it asks about a further machine too. The wait then doubles.
	firstHedge = 100 * time.Millisecond
)

// ErrWrongAccount means that the provider knows none of the cluster's machines.
var ErrWrongAccount = errors.New("the provider says that this machine is gone, but so it says of every other node checked, " +
	"so it is not believed: check its credentials, account and region, or the inventory")

// Lookup is [Limiter.Lookup] with no limit on the rate.
func Lookup(ctx context.Context, r client.Reader, p provider.Provider, node *corev1.Node) (provider.Machine, error) {
	return new(Limiter).Lookup(ctx, r, p, node)
}

// Lookup asks about the node's machine. With credentials for the wrong account every machine looks
// gone, so Gone is passed on only if the provider can see another node's machine, or has no other.
func (l *Limiter) Lookup(ctx context.Context, r client.Reader, p provider.Provider, node *corev1.Node) (provider.Machine, error) {
	if p == nil {
		return provider.Machine{}, errors.New("this process has no provider: set NODEKEEPER_PROVIDER")
	}
	// No inventory lists such a Node, which must not make it an orphan.
	if nodes.IsVirtual(node) {
		return provider.Machine{}, provider.ErrNotMine
	}
	if !l.Allow(node.Name) {
		return provider.Machine{}, ErrRateLimited
	}
	machine, err := Ask(ctx, p, node)
	switch {
	case err != nil:
		return provider.Machine{}, err
	case machine.State == provider.Gone:
		if err := l.crossCheck(ctx, r, p, node.Name); err != nil {
			return provider.Machine{}, err
		}
	case !slices.Contains([]provider.State{provider.Running, provider.Stopped, provider.Failed, provider.Changing, provider.Unknown}, machine.State):
		return provider.Machine{}, fmt.Errorf("the provider answered with the unknown state %q", machine.State)
	}
	return machine, nil
}

// crossCheck returns nil as soon as the provider sees another machine. One that does not answer blocks no other.
func (l *Limiter) crossCheck(ctx context.Context, r client.Reader, p provider.Provider, gone string) (failure error) {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	states, err := nodes.RecentStates(ctx, r)
	if err != nil {
		return err
	}
	names := otherNodes(states, gone, l.lastSeen.Load())
	answers := make(chan error, len(names))
	var skipped error
	for pending, failed, hedge := 0, 0, firstHedge; ; {
		var next <-chan time.Time
		if len(names) > 0 && failed < maxCrossChecks && ctx.Err() == nil {
			l.startCrossCheck(ctx, r, p, names[0], answers)
			names, pending, next = names[1:], pending+1, time.After(hedge)
		}
		if pending == 0 {
			// A machine that was skipped might have been seen, so that is no failure yet.
			return cmp.Or(skipped, failure, ctx.Err())
		}
		select {
		case <-next:
			hedge *= 2
		case err := <-answers:
			pending--
			switch {
			case err == nil:
				return nil
			case errors.Is(err, provider.ErrNotMine):
			case errors.Is(err, ErrRateLimited):
				skipped = err
			case errors.Is(err, ErrWrongAccount):
				failure, failed = err, failed+1
			default:
				failure, failed = cmp.Or(failure, fmt.Errorf("checking that the provider can see other machines: %w", err)), failed+1
			}
		}
	}
}

// startCrossCheck sends one answer, which is nil if the provider sees the named node's machine.
func (l *Limiter) startCrossCheck(ctx context.Context, r client.Reader, p provider.Provider, name string, answers chan<- error) {
	node, err := kube.Find[corev1.Node](ctx, r, "", name)
	switch {
	case node == nil:
		answers <- cmp.Or(err, provider.ErrNotMine)
	case !l.allowCrossCheck(name):
		answers <- ErrRateLimited
	default:
		go func() {
			machine, err := Ask(ctx, p, node)
			if err == nil && machine.State == provider.Gone {
				err = ErrWrongAccount
			} else if err == nil {
				l.lastSeen.Store(&name)
			}
			answers <- err
		}()
	}
}

// otherNodes picks the nodes to cross-check with: first, if it is given, and then Ready ones before the others, spread over the names
// so that one pool does not supply them all.
func otherNodes(states nodes.States, gone string, first *string) []string {
	var ready, rest []string
	for _, name := range slices.Sorted(maps.Keys(states)) {
		switch {
		case name == gone, states[name].Virtual:
		case states[name].Ready:
			ready = append(ready, name)
		default:
			rest = append(rest, name)
		}
	}
	var picked []string
	if first != nil && *first != gone {
		picked = append(picked, *first)
	}
	for _, name := range slices.Concat(spread(ready, maxCrossChecks), spread(ready, maxCandidates), spread(rest, maxCrossChecks)) {
		if !slices.Contains(picked, name) {
			picked = append(picked, name)
		}
	}
	return picked
}

func spread(names []string, n int) []string {
	n = min(n, len(names))
	picked := make([]string, n)
	for i := range picked {
		picked[i] = names[i*(len(names)-1)/max(1, n-1)]
	}
	return picked
}
