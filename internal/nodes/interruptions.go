package nodes

import (
	"context"
	"slices"
	"strings"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/kube"
	"github.com/nodekeeper/nodekeeper/internal/ledger"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	// InterruptionLedger is the ConfigMap that holds the last storm, and the last times that nodekeeper was down.
	InterruptionLedger = "nodekeeper-interruptions"
	// maxInterruptions can be small, because a drain allows for each one in its next step.
	maxInterruptions = 16
	// hidesStorm is the shortest downtime in which a storm could have come and gone. A change of leader takes less.
	hidesStorm = 45 * time.Second
)

// Interruption is a time in which nobody could act: a storm, or else nodekeeper was down.
type Interruption struct {
	Storm bool `json:"storm,omitempty"`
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
	return kube.Recent(ctx, r, "interruptions", time.Second, func(ctx context.Context) (Interruptions, error) {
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
		if i.Until.After(since) && (i.Storm || i.Until.Sub(i.From.Time) >= hidesStorm) {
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
	storm, evidence := Interruption{Storm: true, From: metav1.NewTime(now)}, "a storm has begun"
	if !lasts {
		storm.Until, evidence = metav1.NewTime(now), "the storm has ended"
	}
	others := slices.Clone(all.Entries)
	if i := slices.IndexFunc(others, func(i Interruption) bool { return i.Storm }); i >= 0 {
		if others[i].Until.IsZero() {
			storm.From = others[i].From
		}
		others = slices.Delete(others, i, i+1)
	}
	return all.Swap(append(others, storm), evidence)
}

// NoteDowntime records that nodekeeper has been down since that time, which is zero if it is not known.
func NoteDowntime(ctx context.Context, c client.Client, settings function.Settings, since, now time.Time) error {
	all, err := ReadInterruptions(ctx, c, settings)
	if err != nil {
		return err
	}
	entries := append(slices.Clone(all.Entries), Interruption{From: metav1.NewTime(since), Until: metav1.NewTime(now)})
	if len(entries) > maxInterruptions {
		oldest := slices.IndexFunc(entries, func(i Interruption) bool { return !i.Storm })
		entries = slices.Delete(entries, oldest, oldest+1)
	}
	return all.Swap(entries, "nodekeeper was down until "+text.Time(now)).Do(ctx, c)
}
