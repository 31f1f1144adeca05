package nodes

import (
	"context"
	"slices"
	"strings"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/ledger"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	// InterruptionLedger is the ConfigMap that lists the last storm, and the last times that nodekeeper was down.
	InterruptionLedger = "nodekeeper-interruptions"
	// maxInterruptions can be small, because a drain allows for each one in its next step.
	maxInterruptions = 16
	// hidesStorm is the shortest downtime in which a storm could have come and gone. A change of leader takes less.
	hidesStorm = 45 * time.Second
)

// Cause says why nobody could act.
type Cause string

// The causes.
const (
	CauseStorm Cause = "Storm"
	// CauseNoLeader is any time in which nodekeeper was stopped, or could not reach the API server.
	CauseNoLeader Cause = "NoLeader"
	// CauseUndelivered is a time in which the source saw the cluster, but its events did not reach the functions.
	CauseUndelivered Cause = "Undelivered"
)

// Interruption is a time in which nobody could act.
type Interruption struct {
	Cause Cause `json:"cause"`
	// From is zero if it is not known when nodekeeper last ran.
	From metav1.Time `json:"from,omitzero"`
	// Until is zero while a storm lasts.
	Until metav1.Time `json:"until,omitzero"`
}

// Interruptions is the record of them for one cluster.
type Interruptions struct{ ledger.Ledger[Interruption] }

// InterruptionRule returns the access that it takes to read them, and so the storm brake.
func InterruptionRule() rbacv1.PolicyRule { return kube.Allow("get", "configmaps", InterruptionLedger) }

// ReadInterruptions returns the record as it is now.
func ReadInterruptions(ctx context.Context, r client.Reader, settings function.Settings) (Interruptions, error) {
	key := strings.TrimSuffix("ledger."+settings.Cluster, ".")
	l, err := ledger.ReadKey[Interruption](ctx, r, settings.Namespace, InterruptionLedger, key)
	return Interruptions{l}, err
}

// RecentInterruptions may be a second old, so that hundreds of steps can share one read.
func RecentInterruptions(ctx context.Context, r client.Reader, settings function.Settings) (Interruptions, error) {
	return kube.Recent(ctx, r, "interruptions", kube.MaxAge, func(ctx context.Context, r client.Reader) (Interruptions, error) {
		return ReadInterruptions(ctx, r, settings)
	})
}

// InStorm reports whether the end of a storm has yet to be recorded. A damaged record may have had one.
func (all Interruptions) InStorm() bool {
	return all.Damage != "" || slices.ContainsFunc(all.Entries, func(i Interruption) bool { return i.Until.IsZero() })
}

// CalmSince returns the end of the last storm, or of the last downtime that could have hidden one.
func (all Interruptions) CalmSince() (since time.Time) {
	for _, i := range all.Entries {
		mayHideStorm := i.Cause == CauseNoLeader && i.Until.Sub(i.From.Time) >= hidesStorm
		if i.Until.After(since) && (i.Cause == CauseStorm || mayHideStorm) {
			since = i.Until.Time
		}
	}
	return since
}

// Restarted returns the start of a timer that was first set going at t. Nobody knows what happened during an interruption.
func (all Interruptions) Restarted(t time.Time) time.Time {
	return slices.MaxFunc([]time.Time{t, all.CalmSince()}, time.Time.Compare)
}

// NoteStorm returns the action that records the start or the end of a storm.
func (all Interruptions) NoteStorm(lasts bool, now time.Time) function.Action {
	storm, evidence := Interruption{Cause: CauseStorm, From: metav1.NewTime(now)}, "a storm has begun"
	if !lasts {
		storm.Until, evidence = metav1.NewTime(now), "the storm has ended"
	}
	others := slices.Clone(all.Entries)
	if i := slices.IndexFunc(others, func(i Interruption) bool { return i.Cause == CauseStorm }); i >= 0 {
		if others[i].Until.IsZero() {
			storm.From = others[i].From
		}
		others = slices.Delete(others, i, i+1)
	}
	return all.Swap(append(others, storm), evidence)
}

// NoteDowntime records that nodekeeper has been unable to act since that time, which is zero if it is not known.
// It lengthens an entry that has the same start.
func NoteDowntime(ctx context.Context, c client.Client, settings function.Settings, cause Cause, since, now time.Time) error {
	all, err := ReadInterruptions(ctx, c, settings)
	if err != nil {
		return err
	}
	downtime := Interruption{Cause: cause, From: metav1.NewTime(since).Rfc3339Copy(), Until: metav1.NewTime(now)}
	entries := slices.DeleteFunc(slices.Clone(all.Entries), func(i Interruption) bool {
		return i.Cause == cause && i.From.Time.Equal(downtime.From.Time)
	})
	if len(entries) >= maxInterruptions {
		oldest := slices.IndexFunc(entries, func(i Interruption) bool { return i.Cause != CauseStorm })
		entries = slices.Delete(entries, max(oldest, 0), max(oldest, 0)+1)
	}
	// A damaged record may have had a storm, and the function brake will say whether that has ended.
	if all.Damage != "" {
		entries = []Interruption{{Cause: CauseStorm}}
	}
	return all.Swap(append(entries, downtime), "nodekeeper could not act until "+text.Time(now)).Do(ctx, c)
}
