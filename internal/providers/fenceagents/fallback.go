package fenceagents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

const (
	// contradictWithin is how long the first method has to say that a machine is on, once the second has found it off.
	contradictWithin = 4 * time.Second
	// answerWithin leaves half of a call's time for powering off by the second method.
	answerWithin = 4 * time.Second
)

// Method is a way to ask about one machine, and to power it off.
type Method interface {
	Lookup(ctx context.Context) (provider.Machine, error)
	PowerOff(ctx context.Context) error
}

// Fallback is a machine's second method, for when the first has lost power with it. It has a device for each power supply.
type Fallback []Device

// Complete checks the devices, and returns what tells each from any other.
func (f Fallback) Complete() (switches []string, _ error) {
	for i := range f {
		s, err := f[i].complete(secondMethods)
		if err != nil {
			return nil, fmt.Errorf("fallback %d: %w", i+1, err)
		}
		switches = append(switches, s)
	}
	return switches, nil
}

type answer struct {
	provider.Machine
	err error
}

func ask(ctx context.Context, lookup func(context.Context) (provider.Machine, error)) <-chan answer {
	answered := make(chan answer, 1)
	go func() {
		m, err := lookup(ctx)
		answered <- answer{m, err}
	}()
	return answered
}

// Lookup asks both methods at once. The second counts only if the first is silent, but a fault in it should be known before that day.
func (f Fallback) Lookup(ctx context.Context, first Method) (provider.Machine, error) {
	if len(f) == 0 {
		found, err := first.Lookup(ctx)
		found.Warning = cmp.Or(found.Warning, "it has no fallback for a dead BMC or hypervisor")
		return found, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	firstAnswer, secondAnswer := ask(ctx, first.Lookup), ask(ctx, f.supplies)
	var one, two answer
	select {
	case one = <-firstAnswer:
		if one.State == provider.Stopped || errors.Is(one.err, provider.ErrRefused) {
			return one.Machine, one.err
		}
		two = <-secondAnswer
	case two = <-secondAnswer:
		if two.State == provider.Stopped {
			defer time.AfterFunc(contradictWithin, cancel).Stop()
		}
		one = <-firstAnswer
	}
	return combine(one, two)
}

func combine(one, two answer) (provider.Machine, error) {
	switch {
	case one.err != nil && !isSilence(one.err):
		return provider.Machine{}, one.err
	case one.err == nil && one.State == provider.Running && two.State == provider.Stopped:
		return provider.Machine{}, fmt.Errorf("%w: it is on, yet each device of its fallback is off: list the outlet of every power supply, and no other", provider.ErrDisputed)
	case one.State == provider.Stopped:
		return one.Machine, one.err
	case one.err == nil && two.err != nil:
		one.Warning, one.Partial = "its fallback fails: "+text.Cause(two.err), true
		return one.Machine, one.err
	case one.err == nil:
		one.Warning, one.Partial = cmp.Or(one.Warning, two.Warning), one.State != provider.Running
		return one.Machine, nil
	case two.err != nil:
		return provider.Machine{}, fmt.Errorf("%w; and its fallback: %s", one.err, text.Cause(two.err))
	case two.State == provider.Stopped:
		return provider.Machine{State: provider.Stopped, Detail: "its fallback is off, and its first method fails"}, nil
	}
	// An outlet that is on says nothing of the machine behind it.
	return provider.Machine{
		State: provider.Unknown, Detail: "its fallback is not off, and its first method fails",
		Warning: "its first method fails: " + text.Cause(one.err), Cannot: []provider.Operation{provider.Reset, provider.Restart},
	}, nil
}

// isSilence reports whether the first method was really tried, and has not worked. A refusal may mean that the list has the wrong machine.
func isSilence(err error) bool {
	return !errors.Is(err, provider.ErrRefused) && !errors.Is(err, errNotRun)
}

// supplies is Stopped only if every device is.
func (f Fallback) supplies(ctx context.Context) (provider.Machine, error) {
	found := make([]provider.Machine, len(f))
	err := f.each(func(i int) (err error) {
		found[i], err = f[i].Lookup(ctx)
		return err
	})
	if err != nil {
		return provider.Machine{}, err
	}
	all := provider.Machine{State: provider.Stopped}
	for i, m := range found {
		if m.State == provider.Stopped {
			m.Warning = fmt.Sprintf("device %d of its fallback is off, and may be another machine's", i+1)
		}
		all.Warning = cmp.Or(all.Warning, m.Warning)
		if m.State != provider.Stopped {
			all.State = m.State
		}
	}
	return all, nil
}

func (f Fallback) each(do func(i int) error) error {
	var group errgroup.Group
	for i := range f {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}

// PowerOff uses the second method only if the first does not work.
func (f Fallback) PowerOff(ctx context.Context, first Method) error {
	asking, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	if len(f) == 0 {
		asking = ctx
	}
	// Each look-up also shows that the agent knows all of its options.
	secondAnswer := ask(ctx, f.supplies)
	_, err := first.Lookup(asking)
	if err == nil {
		err = first.PowerOff(ctx)
	}
	if err == nil || len(f) == 0 || !isSilence(err) || ctx.Err() != nil {
		return err
	}
	secondErr := (<-secondAnswer).err
	if secondErr == nil {
		secondErr = f.each(func(i int) error { return f[i].PowerOff(ctx) })
	}
	if secondErr != nil {
		return fmt.Errorf("%w; and its fallback: %s", err, text.Cause(secondErr))
	}
	return nil
}
