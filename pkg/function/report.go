package function

import (
	"cmp"
	"context"
	"log/slog"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/text"
)

// maxEventMessage is the API server's limit for the note of an Event.
const maxEventMessage = 1024

// recordEvent leaves a Kubernetes Event for the step. It writes it now, because a function's
// process may be frozen once it has answered. Losing the Event does not fail the step.
func (s *step) recordEvent(ctx context.Context, function string) {
	var lines []string
	warning := ""
	for _, a := range s.taken {
		if warning = cmp.Or(warning, a.Warning); !a.Report || a.Warning != "" {
			lines = append(lines, a.String())
		}
	}
	if s.DryRun || s.object == nil || len(lines) == 0 {
		return
	}
	kind, err := s.Client.GroupVersionKindFor(s.object)
	if err == nil {
		now := metav1.NewTime(s.now())
		e := &corev1.Event{
			ObjectMeta: metav1.ObjectMeta{
				GenerateName: "nodekeeper-" + function + "-",
				Namespace:    cmp.Or(s.object.GetNamespace(), metav1.NamespaceDefault),
			},
			InvolvedObject: corev1.ObjectReference{
				APIVersion: kind.GroupVersion().String(), Kind: kind.Kind,
				Namespace: s.object.GetNamespace(), Name: s.object.GetName(), UID: s.object.GetUID(),
			},
			Type:           corev1.EventTypeNormal,
			Reason:         strings.ToUpper(function[:1]) + function[1:],
			Message:        text.Cut(strings.Join(text.Cap(lines, 6), "; "), maxEventMessage),
			Source:         corev1.EventSource{Component: "nodekeeper"},
			FirstTimestamp: now, LastTimestamp: now, Count: 1,
		}
		if warning != "" {
			e.Type, e.Reason = corev1.EventTypeWarning, warning
		}
		err = s.Client.Create(ctx, e)
	}
	if err != nil {
		s.log().WarnContext(ctx, "cannot record a Kubernetes Event", "function", function, "error", err)
	}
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
