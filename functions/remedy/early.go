package remedy

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/notices"
	"github.com/nodekeeper/nodekeeper/internal/providers/static"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	// A suspect's machine is looked up each suspectPeriod, since a cloud takes some seconds to call it stopped.
	suspectPeriod = 5 * time.Second
	// Kubernetes marks a silent node long before suspectFor has passed. If it has not, the look-ups slow down.
	suspectFor = 2 * time.Minute
)

// suspicion is what early failover knows of a node that reads Ready. It is zero for any other node.
type suspicion struct {
	renewal string
	// lateAt is when the Lease is, or will be, late.
	lateAt time.Time
	// grounds says why the node is a suspect, if it is one.
	grounds string
}

func (rp repairer) readSuspicion(ctx context.Context, r client.Reader, s state, now time.Time) (suspicion, error) {
	if rp.SuspectAfter == 0 || rp.ProviderName == static.Name || !nodes.Ready(s.node) || s.record.Status.State == v1alpha1.MachineUnclaimed {
		return suspicion{}, nil
	}
	lease, err := nodes.ReadLease(ctx, r, s.node)
	if lease.Renewal == "" {
		return suspicion{}, err
	}
	found := suspicion{renewal: lease.Renewal, lateAt: lease.LateAt(rp.SuspectAfter)}
	switch {
	case notices.Of(s.record).StoppedAfter == lease.Renewal:
		found.grounds = "a cloud's notice says that it has stopped"
	case !now.Before(found.lateAt):
		found.grounds = "its kubelet's Lease is late"
	}
	return found, nil
}

// lookUps returns the timing of a suspect's look-ups. The first is due at once.
func (s suspicion) lookUps(now time.Time) function.Plan {
	period := suspectPeriod
	if now.Sub(s.lateAt) > suspectFor {
		period = time.Minute
	}
	offset := s.lateAt.Sub(s.lateAt.Truncate(period))
	tick := now.Add(-offset).Truncate(period).Add(offset)
	return function.Plan{Tick: tick, Again: tick.Add(period)}
}

// awaitsSecondAnswer reports whether a suspect's machine has been found off once, with no renewal since.
func (s state) awaitsSecondAnswer() bool {
	early := s.record.Status.Early
	return s.suspicion.grounds != "" && early != nil && early.Renewal == s.suspicion.renewal && early.ConfirmedAt == nil
}

// observeEarly builds up the proof for a node that reads Ready. A proof starts only with the first answer that the
// machine is off, so that a provider which says so while the kubelet goes on renewing is not believed later.
func (d *decision) observeEarly() {

	switch last := d.record.Status; {
	case !isOff(d.status.State) || d.suspicion.renewal == "":
		d.status.Early = nil
	case !isOff(last.State):
		d.status.Early, d.status.FirstAnswerAt = &v1alpha1.EarlyProof{Renewal: d.suspicion.renewal}, d.answered()
	case last.Early == nil || last.Early.Renewal != d.suspicion.renewal:
		d.status.Early = nil
	case d.awaitsSecondAnswer() && d.isSecondAnswer():
		d.status.Early.ConfirmedAt = &d.now
	}
}
