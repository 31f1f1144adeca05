// Package query asks Prometheus the whileQuery of each Freeze, and stores the answer in its status.
package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	prometheus "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/freezes"
	"github.com/nodekeeper/nodekeeper/internal/model/history"
	"github.com/nodekeeper/nodekeeper/internal/model/machines"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	period = 15 * time.Second
	// queryLimit leaves the step time to store that there was no answer.
	queryLimit = 8 * time.Second
)

// New returns the function.
func New(env function.Env) function.Function {
	q := &querier{Env: env}
	return function.Function{
		Name:    "query",
		Summary: "Asks Prometheus the whileQuery of each Freeze, and stores the answer.",
		Takes:   []event.Type{event.QueryDue},
		About:   function.Cluster,
		ClusterRules: []rbacv1.PolicyRule{
			kube.Allow("list", "freezes"),
			kube.Allow("update", "freezes/status"),
			kube.Allow("create", "nodedisruptions"),
		},
		Plan: function.Steps(func(ctx context.Context, r client.Reader, _ event.Data) (freezes.Freezes, error) {
			return freezes.Read(ctx, r)
		}, q.decide),
	}
}

type querier struct {
	function.Env

	mu sync.Mutex
	// asked is when this process last ran the queries, so that a flood of events is no flood of queries.
	asked time.Time
}

func (q *querier) decide(all freezes.Freezes, now time.Time) function.Plan {
	plan := machines.Every(period, "", now)
	var queried []*v1alpha1.Freeze
	for i := range all {
		if f := &all[i]; f.Spec.WhileQuery != "" && !freezes.Ended(f, now) {
			ask := function.NewAction("run the query of", f, "it is run every "+text.Duration(period), nil)
			ask.Basis += fmt.Sprint(f.Generation)
			queried, plan.Actions = append(queried, f), append(plan.Actions, ask)
		}
	}
	if len(queried) == 0 {
		return function.Idle("no Freeze has a query")
	}
	plan.Confirm = func(ctx context.Context, _ client.Reader) (function.Plan, error) {
		if !q.mayAsk(now) {
			return function.Wait(time.Time{}, "the queries were run less than a second ago"), nil
		}
		answers := make([]v1alpha1.FreezeStatus, len(queried))
		var asking sync.WaitGroup
		for i, f := range queried {
			asking.Go(func() { answers[i] = q.ask(ctx, f.Spec.WhileQuery) })
		}
		asking.Wait()
		answered := function.Idle("the answers have not changed")
		for i, f := range queried {
			answered.Actions = append(answered.Actions, store(f, answers[i], now)...)
		}
		return answered, nil
	}
	return plan
}

func (q *querier) mayAsk(now time.Time) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if now.Sub(q.asked) < time.Second {
		return false
	}
	q.asked = now
	return true
}

func (q *querier) ask(ctx context.Context, query string) v1alpha1.FreezeStatus {
	token, err := q.token()
	if err != nil {
		return v1alpha1.FreezeStatus{Query: v1alpha1.QueryFailed, Message: err.Error()}
	}
	switch series, err := q.series(ctx, query, token); {
	case err != nil:
		return v1alpha1.FreezeStatus{Query: v1alpha1.QueryFailed, Message: text.Cut(text.Redact(err.Error(), q.PrometheusURL, token), 300)}
	case len(series) > 0:
		return v1alpha1.FreezeStatus{Query: v1alpha1.QueryActive, Message: text.Cut(text.Redact(series[0].Metric.String()), 200)}
	}
	return v1alpha1.FreezeStatus{Query: v1alpha1.QueryInactive}
}

func (q *querier) series(ctx context.Context, query, token string) (model.Vector, error) {
	server, err := q.connect(token)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, queryLimit)
	defer cancel()
	// With no time given, Prometheus goes by its own clock.
	result, warnings, err := prometheus.NewAPI(server).Query(ctx, query, time.Time{}, prometheus.WithLimit(1))
	if err != nil {
		return nil, err
	}
	series, isVector := result.(model.Vector)
	if !isVector {
		return nil, errors.New("the query must return an instant vector")
	}
	if len(series) == 0 && len(warnings) > 0 {
		return nil, fmt.Errorf("the result is empty, but may not be whole, because it came with a warning: %s", warnings[0])
	}
	return series, nil
}

// store writes an answer that is of another kind than the last, or renews the last before it gets too old.
func store(f *v1alpha1.Freeze, answer v1alpha1.FreezeStatus, now time.Time) []function.Action {
	was := f.Status
	same := was.Query == answer.Query && was.ObservedGeneration == f.Generation
	if same && was.CheckedAt != nil && now.Before(was.CheckedAt.Add(freezes.AnswerLasts/2)) {
		return nil
	}
	after := f.DeepCopy()
	after.Status = answer
	after.Status.ObservedGeneration, after.Status.CheckedAt = f.Generation, new(metav1.NewTime(now))
	if answer.Query == v1alpha1.QueryFailed {
		after.Status.LastAnswer, after.Status.FailingSince = freezes.LastAnswer(f), cmp.Or(was.FailingSince, after.Status.CheckedAt)
	}
	write := function.NewAction("update", f, "its query is "+string(answer.Query), func(ctx context.Context, c client.Client) error {
		return c.Status().Update(ctx, after)
	})
	write.Independent, write.InDryRun = true, true
	if same {
		write.Verb, write.Quiet = "report on", true
	}
	return append([]function.Action{write}, tellOfFailure(after, now)...)
}

// tellOfFailure has a person told once of a query that keeps failing, since the freeze then blocks work for as long as that lasts.
func tellOfFailure(f *v1alpha1.Freeze, now time.Time) []function.Action {
	if !freezes.NeedsPerson(f, now) {
		return nil
	}
	message, fix := freezes.Describe(f, now)
	call := history.Call{About: f, What: "Query", Occasion: text.Time(f.Status.FailingSince.Time), Message: message + ": " + fix}.Action(now)
	call.Independent, call.InDryRun = true, true
	return []function.Action{call}
}
