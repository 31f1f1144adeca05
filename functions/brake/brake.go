// Package brake records when a storm begins and ends, so that the timers which end in a disruption can start again after it.
package brake

import (
	"context"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/history"
	"github.com/nodekeeper/nodekeeper/internal/model/ledger"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// New returns the function.
func New(env function.Env) function.Function {
	return function.Function{
		Name:           "brake",
		Summary:        "Records when a storm begins and ends, so that the last nodes get time to come back, and calls a person.",
		Takes:          []event.Type{event.BrakeChanged},
		About:          function.Cluster,
		Remote:         true,
		ClusterRules:   []rbacv1.PolicyRule{kube.Allow("list", "nodes"), kube.Allow("create", "nodedisruptions")},
		NamespaceRules: []rbacv1.PolicyRule{ledger.Rule(nodes.InterruptionLedger)},
		Plan:           function.Steps(recorder{env}.read, recorder{env}.decide),
	}
}

type recorder struct{ function.Env }

type state struct {
	recorded nodes.Interruptions
	storm    bool
}

func (f recorder) read(ctx context.Context, r client.Reader, _ event.Data) (s state, err error) {
	s.recorded, err = nodes.ReadInterruptions(ctx, r, f.Settings)
	if err != nil {
		return s, err
	}
	states, err := nodes.ReadStates(ctx, r, labels.Everything(), kube.Live)
	s.storm = nodes.BrakeOf(states) != ""
	return s, err
}

func (f recorder) decide(s state, now time.Time) function.Plan {
	if s.storm == s.recorded.InStorm() {
		return function.Idle("no storm has begun or ended")
	}
	note := s.recorded.NoteStorm(s.storm, now)
	note.InDryRun = true
	if !s.storm || f.Cluster != "" {
		return function.Plan{Actions: []function.Action{note}}
	}
	// No node calls for itself in a storm, so this is the one call for all of them.
	message := string(nodes.Storm) + ", so no pod moves without proof of power-off: see `nodekeeper status`, and run `nodekeeper fence NODE` for each machine that you know is off"
	call := history.Call{What: "Storm", Occasion: text.Time(s.recorded.CalmSince()), Message: message}.Action(now)
	call.Independent, call.InDryRun = true, true
	return function.Plan{Actions: []function.Action{call, note}}
}
