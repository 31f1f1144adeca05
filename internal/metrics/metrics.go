// Package metrics defines nodekeeper's Prometheus metrics.
package metrics

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// Definition describes a metric, for the reference.
type Definition struct {
	Name, Type, Help string
	Labels           []string
}

var (
	// Definitions lists every metric of nodekeeper's own.
	Definitions []Definition
	registry    = prometheus.NewRegistry()
)

var (
	steps            = counter("steps_total", "Steps, by outcome: taken, waiting, idle, refused or failed.", "function", "outcome")
	stepDuration     = histogram("step_duration_seconds", "How long steps take.", prometheus.ExponentialBuckets(0.005, 4, 7), "function")
	drainDuration    = histogram("drain_duration_seconds", "Time from the cordon to Drained or TimedOut.", prometheus.ExponentialBuckets(1, 3, 9), "phase")
	failoverDuration = histogram("failover_duration_seconds", "Time from a node being marked not Ready until a pod of it is failed over. An early failover counts as 0.", prometheus.ExponentialBuckets(0.5, 2, 12))
	providerCalls    = counter("provider_calls_total", "Calls to the provider, by outcome: ok or error.", "call", "outcome")
	guardVerdicts    = counter("guard_verdicts_total", "The guard's verdicts (allow, warn or deny), by the rule that decided.", "verdict", "rule")
	eventsSent       = counter("events_sent_total", "Events that the source has sent, by outcome: ok or error.", "type", "outcome")

	fallbacks = counter("fallback_steps_total", "Steps that the source has taken itself, because delivery failed.", "function")
)

// These count the actions that people watch. See [Count].
var (
	Evictions       = counter("evictions_total", "Pods evicted by drains.")
	Surges          = counter("surges_total", "Pods that drains have taken out of their ReplicaSets, so that a replacement starts first.")
	ForcedDeletions = counter("forced_deletions_total", "Pods deleted by onTimeout: Force.")
	Failovers       = counter("failovers_total", "Pods force-deleted from failed nodes.")
	Fences          = counter("fences_total", "Nodes tainted out-of-service.")
	Reaps           = counter("reaps_total", "Nodes deleted because their machine was gone.")
	Reapplies       = counter("reapplies_total", "Failed machines reapplied.")
)

// The gauges are read from the source's cache at each scrape, so no series outlives its node.
var (
	Leader          = gauge("leader", "1 on the source that leads, 0 on a standby. Only the leader has the gauges below.")
	Brake           = gauge("storm_brake", "1 while the storm brake is on.")
	DeliveryFailing = gauge("delivery_failing", "1 while the source's events do not get through its sink, or its queue of notices cannot be read.")
	NotReady        = gauge("nodes_not_ready", "Nodes that are not Ready.")
	NodesOut        = gauge("nodes_out", "Nodes that count against each limit of the node budget.", "limit")
	NodesAllowed    = gauge("nodes_allowed_out", "How many each limit allows.", "limit")
	NodeWaiting     = gauge("node_waiting", "1 for a failed node on which a function waits for proof or for the storm brake.", "node", "function")
	ReadyOrphan     = gauge("ready_orphan", "1 for a Ready node that the provider has no machine for.", "node")
	Machines        = gauge("machines", "Machines, by recorded state.", "state")
	Drains          = gauge("drains", "NodeDrains, by phase.", "phase")
	DrainBlocked    = gauge("drain_blocked", "1 for a NodeDrain that has blockers, with the reason of the first.", "drain", "phase", "reason")
	InvalidObjects  = gauge("invalid_objects", "Stored objects that cannot be decoded or are not valid. `nodekeeper status` names them.", "kind")
	Freezes         = gauge("freeze_active", "1 for each Freeze that blocks something now, with its scope.", "freeze", "scope")
	PodsNeedPerson  = gauge("pods_need_person", "1 for a failed node whose pods stay down until a person acts.", "node")
	NodeNeedsPerson = gauge("node_needs_person", "1 for a node that a NodeHealthPolicy has nothing more to try on; or, with no policy, whose repair or release waits for a person.", "node", "policy")
	NeedsPerson     = gauge("needs_person", "1 for a NodeDrain, NodeGroup, NodeHealthPolicy or Freeze with a wait that only a person can end.", "kind", "name")
	Groups          = gauge("group_state", "1 for each NodeGroup, with its state.", "group", "state")
)

func define(name, kind, help string, labels []string) string {
	Definitions = append(Definitions, Definition{"nodekeeper_" + name, kind, help, labels})
	return "nodekeeper_" + name
}

func counter(name, help string, labels ...string) *prometheus.CounterVec {
	c := prometheus.NewCounterVec(prometheus.CounterOpts{Name: define(name, "counter", help, labels), Help: help}, labels)
	registry.MustRegister(c)
	if len(labels) == 0 {
		c.WithLabelValues() // start at zero, so that the first increase shows
	}
	return c
}

func histogram(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
	h := prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: define(name, "histogram", help, labels), Help: help, Buckets: buckets}, labels)
	registry.MustRegister(h)
	if len(labels) == 0 {
		h.WithLabelValues()
	}
	return h
}

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(define(name, "gauge", help, labels), help, labels, nil)
}

// Handler serves the metrics, with those of the process and of any further collectors.
func Handler(more ...prometheus.Collector) http.Handler {
	own := prometheus.NewRegistry()
	own.MustRegister(append(more, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))...)
	return promhttp.HandlerFor(prometheus.Gatherers{registry, own}, promhttp.HandlerOpts{})
}

// Step counts a step.
func Step(out function.Outcome) {
	outcome := "idle"
	switch _, refused := errors.AsType[*function.RefusedError](out.Err); {
	case refused:
		outcome = "refused"
	case out.Err != nil:
		outcome = "failed"
	case len(out.Taken) > 0:
		outcome = "taken"
	case out.Waiting:
		outcome = "waiting"
	}
	steps.WithLabelValues(out.Function, outcome).Inc()
	stepDuration.WithLabelValues(out.Function).Observe(out.Duration.Seconds())
}

// Count returns the action, made to add one to the counter when it succeeds.
func Count(counter *prometheus.CounterVec, action function.Action) function.Action {
	return onSuccess(action, counter.WithLabelValues().Inc)
}

// Failover returns the deletion of a pod whose node has been down for that long, made to be counted and timed.
func Failover(action function.Action, down time.Duration) function.Action {
	return onSuccess(Count(Failovers, action), func() { failoverDuration.WithLabelValues().Observe(down.Seconds()) })
}

func onSuccess(action function.Action, note func()) function.Action {
	do := action.Do
	action.Do = func(ctx context.Context, c client.Client) error {
		err := do(ctx, c)
		if err == nil {
			note()
		}
		return err
	}
	return action
}

// DrainEnded notes how long a drain took to reach the phase.
func DrainEnded(phase string, took time.Duration) {
	drainDuration.WithLabelValues(phase).Observe(took.Seconds())
}

// ProviderCall counts a call to the provider.
func ProviderCall(call string, failed bool) {
	providerCalls.WithLabelValues(call, outcomeOf(failed)).Inc()
}

// EventSent counts an event from the source.
func EventSent(eventType string, failed bool) {
	eventsSent.WithLabelValues(eventType, outcomeOf(failed)).Inc()
}

// Fallback counts a step that the source takes in place of a function behind its sink.
func Fallback(function string) { fallbacks.WithLabelValues(function).Inc() }

// GuardVerdict counts a verdict of the guard.
func GuardVerdict(verdict, rule string) { guardVerdicts.WithLabelValues(verdict, rule).Inc() }

func outcomeOf(failed bool) string {
	if failed {
		return "error"
	}
	return "ok"
}
