package function

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/workers"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
)

// maxEventMessage is the API server's limit for the note of an Event.
const maxEventMessage = 1024

var notInName = regexp.MustCompile(`[^a-z0-9]`)

// Recorder takes Kubernetes Events, and writes them in the order in which they came.
type Recorder interface {
	Record(*corev1.Event) error
}

// record leaves the step's entry in the history, and its Kubernetes Events. Losing one does not fail the step.
func (s *step) record(ctx context.Context, function string) {
	if s.readOnly {
		return
	}
	disruptions := slices.DeleteFunc(slices.Clone(s.taken), func(a Action) bool { return a.Disruption == "" })
	err := s.recordDisruptions(ctx, disruptions)
	if !s.DryRun {
		err = errors.Join(err, s.recordStep(ctx, function), s.recordPods(ctx, function, disruptions))
	}
	if err != nil {
		s.log().WarnContext(ctx, "cannot record a Kubernetes Event or an entry of the history", "function", function, "error", err)
	}
}

// recordDisruptions gives each node one entry. A NodeDrain's follows from its status instead, except in a dry run, which writes none.
func (s *step) recordDisruptions(ctx context.Context, actions []Action) (err error) {
	var nodes []event.Data
	byNode := map[event.Data][]Action{}
	for _, a := range actions {
		node := a.Node(s.about)
		_, makesDrain := a.object.(*v1alpha1.NodeDrain)
		isOfDrain := makesDrain || node.Drain != ""
		if a.Entered || node.Node == "" || (isOfDrain && !s.DryRun) {
			continue
		}
		if byNode[node] == nil {
			nodes = append(nodes, node)
		}
		byNode[node] = append(byNode[node], a)
	}
	for _, node := range nodes {
		err = errors.Join(err, s.recordDisruption(ctx, node, byNode[node]))
	}
	return err
}

func (s *step) recordDisruption(ctx context.Context, about event.Data, actions []Action) error {
	var lines []string
	for _, a := range actions {
		lines = append(lines, a.Verb+" "+a.Object)
	}
	first, now := actions[0], metav1.NewTime(s.now())
	entry := &v1alpha1.NodeDisruption{Spec: v1alpha1.NodeDisruptionSpec{
		NodeName: about.Node, NodeUID: about.NodeUID, What: first.Disruption, Reason: text.Cut(first.Evidence, 400),
		RequestedBy: text.Cut(cmp.Or(first.ClaimedBy, "nodekeeper"), 256), Verified: first.ClaimedBy == "",
		Outcome: v1alpha1.OutcomeNodeNotReady, Message: text.Cut(text.List(lines), 600), StartedAt: now, ChangedAt: now,
	}}
	entry.GenerateName = cmp.Or(notInName.ReplaceAllString(strings.ToLower(first.Disruption), ""), "disruption") + "-"
	if s.DryRun {
		// The name keeps a process that has just started from entering the same again.
		entry.Name = fmt.Sprintf("%s%.8x", entry.GenerateName, sha256.Sum256(fmt.Append(nil, about, first.Action)))
		entry.Spec.Outcome, entry.Spec.Ended = v1alpha1.OutcomeDryRun, true
	}
	return client.IgnoreAlreadyExists(s.Client.Create(ctx, entry))
}

// recordStep gives each object one Event, for all the actions that concern it.
func (s *step) recordStep(ctx context.Context, function string) (err error) {
	// The objects are the function's own, and may be nil pointers.
	defer failOnPanic(&err)
	left := slices.DeleteFunc(slices.Clone(s.taken), func(a Action) bool { return a.EventOn == nil || (a.Quiet && a.Warning == "") })
	for len(left) > 0 {
		about := left[0].EventOn
		concernsIt := func(a Action) bool { return text.Object(a.EventOn) == text.Object(about) }
		e := &corev1.Event{Type: corev1.EventTypeNormal, Reason: strings.ToUpper(function[:1]) + function[1:]}
		var lines []string
		for _, a := range left {
			if !concernsIt(a) {
				continue
			}
			lines = append(lines, a.String())
			if a.Warning != "" && e.Type != corev1.EventTypeWarning {
				e.Type, e.Reason = corev1.EventTypeWarning, a.Warning
			}
		}
		e.Message = strings.Join(text.Cap(lines, 6), "; ")
		err = errors.Join(err, s.recordEvent(ctx, function, about, e))
		left = slices.DeleteFunc(left, concernsIt)
	}
	return err
}

// recordPods tells each pod's owners, in their own namespace, since they may not read the Events of nodes.
func (s *step) recordPods(ctx context.Context, function string, actions []Action) error {
	var group errgroup.Group
	group.SetLimit(workers.AtOnce)
	for _, a := range actions {
		if pod, ok := a.object.(*corev1.Pod); ok {
			message := a.Verb + " " + a.Object + " on " + pod.Spec.NodeName
			if s.about.Drain != "" {
				message += ", for NodeDrain " + s.about.Drain
			}
			e := &corev1.Event{Type: corev1.EventTypeNormal, Reason: a.Disruption, Message: strings.TrimSuffix(message+": "+a.Evidence, ": ")}
			group.Go(func() error { return s.recordEvent(ctx, function, pod, e) })
		}
	}
	return group.Wait()
}

// recordEvent fills in the rest of e, and records it.
func (s *step) recordEvent(ctx context.Context, function string, about client.Object, e *corev1.Event) error {
	kind, err := s.Client.GroupVersionKindFor(about)
	if err != nil {
		return err
	}
	// Times are whole seconds, and kubectl shows the Events of one second in the order of their names.
	e.GenerateName = fmt.Sprintf("nodekeeper-%x-%s-", time.Now().UnixNano(), function)
	e.Namespace = cmp.Or(about.GetNamespace(), metav1.NamespaceDefault)
	e.InvolvedObject = corev1.ObjectReference{
		APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Namespace: about.GetNamespace(), Name: about.GetName(), UID: about.GetUID(),
	}
	now := metav1.NewTime(s.now())
	e.Message, e.Source.Component, e.FirstTimestamp, e.LastTimestamp, e.Count = text.Cut(e.Message, maxEventMessage), "nodekeeper", now, now, 1
	if s.Recorder != nil {
		return s.Recorder.Record(e)
	}
	return s.Client.Create(ctx, e)
}

func (r *Runner) log() *slog.Logger { return cmp.Or(r.Log, slog.Default()) }

func (r *Runner) logOutcome(ctx context.Context, req Request, out Outcome) {
	attrs := []slog.Attr{slog.String("function", out.Function), slog.String("subject", out.About.Subject())}
	if req.Event != nil {
		attrs = append(attrs, slog.String("eventID", text.Cut(req.Event.ID(), 128)))
		if trace := traceOf(req.Event); trace != "" {
			attrs = append(attrs, slog.String(traceparent, trace))
		}
	}
	if len(out.Taken) > 0 {
		r.log().LogAttrs(ctx, slog.LevelInfo, "step taken",
			append(attrs, slog.Bool("dryRun", r.DryRun), slog.Any("actions", out.Taken))...)
	}
	switch {
	case out.Err != nil:
		r.log().LogAttrs(ctx, slog.LevelWarn, "step failed", append(attrs, slog.String("error", text.Cut(out.Err.Error(), 2000)))...)
	case len(out.Taken) == 0:
		r.log().LogAttrs(ctx, slog.LevelDebug, "no step", append(attrs, slog.String("reason", out.Reason))...)
	}
}
