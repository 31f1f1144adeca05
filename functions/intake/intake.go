// Package intake turns a request from outside, or a cloud's notice, into a NodeDrain. It is the one function that acts on
// what an event says, so it authorises the caller.
package intake

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/history"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// New returns the function.
func New(env function.Env) function.Function {
	return function.Function{
		Name:    "intake",
		Summary: "Creates a NodeDrain for an authorised request from outside, an alert, or a cloud's notice.",
		Takes:   []event.Type{event.DrainRequested, event.CloudNotice, event.Alerts},
		About:   function.Outside,
		Remote:  true,
		ClusterRules: []rbacv1.PolicyRule{
			kube.Allow("get list", "nodes"),
			kube.Allow("get create", "nodedrains"),
			kube.Allow("get patch", "nodemachines"),
			kube.Allow("get", "leases"),
			kube.Allow("create", "tokenreviews"),
			kube.Allow("create", "subjectaccessreviews"),
			kube.Allow("list create patch", "nodedisruptions"),
			kube.Allow("create", "events"),
		},
		Plan: intake{env}.plan,
	}
}

type intake struct{ function.Env }

// drainRequest is the drain that an event asks for. Its node is nil if the event needs no drain, and why then says so.
type drainRequest struct {
	node  *corev1.Node
	drain *v1alpha1.NodeDrain
	why   string
	// store keeps a notice, or the sighting of an alert, that calls for no drain now.
	store []function.Action
}

func (c intake) plan(ctx context.Context, r client.Reader, req function.Request, now time.Time) (function.Plan, error) {
	caller, err := c.authorise(ctx, r, req.Token)
	if err != nil {
		return function.Plan{}, err
	}
	requests, err := c.read(ctx, r, req, now)
	if err != nil {
		return function.Plan{}, err
	}
	var plan function.Plan
	var reasons []string
	for _, w := range requests {
		if w.node == nil {
			plan.Actions, reasons = append(plan.Actions, w.store...), append(reasons, w.why)
			continue
		}
		switch existing, err := kube.Find[v1alpha1.NodeDrain](ctx, r, "", w.drain.Name); {
		case err != nil:
			return function.Plan{}, err
		case existing != nil:
			reasons = append(reasons, "NodeDrain "+w.drain.Name+" already exists")
		default:
			plan.Actions = append(plan.Actions, c.create(w, caller, req.Event.Source()))
			plan.Object, plan.About = w.drain, drains.About(w.drain)
		}
	}
	plan.Idle = text.List(reasons)
	return plan, nil
}

func (c intake) read(ctx context.Context, r client.Reader, req function.Request, now time.Time) ([]drainRequest, error) {
	switch event.Type(req.Event.Type()) {
	case event.Alerts:
		return c.readAlerts(ctx, r, req, now)
	case event.CloudNotice:
		return c.readNotice(ctx, r, req, now)
	}
	request, err := c.readRequest(ctx, r, req, now)
	return []drainRequest{request}, err
}

// create names the caller on the drain. If the platform has let the caller in, all that is known is the event's source.
func (c intake) create(w drainRequest, caller, source string) function.Action {
	w.drain.Spec.Cluster, w.drain.Spec.Reason = c.Cluster, text.Cut(cmp.Or(w.drain.Spec.Reason, w.why), 256)
	if c.TrustPlatform {
		metav1.SetMetaDataAnnotation(&w.drain.ObjectMeta, history.AnnotationClaimedBy, text.Cut(source, 256))
	} else {
		metav1.SetMetaDataAnnotation(&w.drain.ObjectMeta, v1alpha1.AnnotationRequestedBy, caller)
	}
	action := function.Create(w.drain, w.why+", by way of "+caller)
	action.Disruption = drains.ActionOf(w.drain.Spec.Then).Disruption
	return action
}

// options is what a request may say besides its node.
type options struct {
	Then   v1alpha1.Then `json:"then"`
	Urgent bool          `json:"urgent"`
	Reason string        `json:"reason"`
}

func (c intake) readRequest(ctx context.Context, r client.Reader, req function.Request, now time.Time) (drainRequest, error) {
	var o options
	if data := req.Event.Data(); strings.TrimSpace(string(data)) != "" {
		if err := json.Unmarshal(data, &o); err != nil {
			return drainRequest{}, function.Refuse(http.StatusBadRequest, "data.then and data.reason must be strings, and data.urgent true or false: %v", err)
		}
	}
	i := slices.IndexFunc(c.IntakeThen, func(t v1alpha1.Then) bool {
		return strings.EqualFold(string(t), string(cmp.Or(o.Then, v1alpha1.ThenHold)))
	})
	if i < 0 {
		return drainRequest{}, function.Refuse(http.StatusForbidden, "outside requests may not ask for %.40q: NODEKEEPER_INTAKE_THEN allows %v", o.Then, c.IntakeThen)
	}
	node, err := nodes.Find(ctx, r, req.Data)
	if err != nil {
		return drainRequest{}, err
	}
	if node == nil {
		return drainRequest{}, unknownNode(ctx, r, req.Data)
	}
	if err := c.checkAge(req.Event.Time(), node, now); err != nil {
		return drainRequest{}, err
	}
	spec := v1alpha1.NodeDrainSpec{Then: c.IntakeThen[i], Urgent: o.Urgent, Reason: o.Reason}
	// Any number of requests to hold a node are one drain, but each request for a reboot is its own.
	key := fmt.Sprint(spec.Then, spec.Urgent)
	if drains.ActionOf(spec.Then).Restarts() {
		key += req.Event.Source() + "\n" + req.Event.ID()
	}
	return drainRequest{node: node, drain: drains.New(node, "request", key, spec), why: text.Cut(req.Event.Source(), 100) + " asked for it"}, nil
}

func unknownNode(ctx context.Context, r client.Reader, about event.Data) error {
	states, err := nodes.RecentStates(ctx, r)
	if _, named := states[about.Node]; named && about.NodeUID != "" {
		return function.Refuse(http.StatusBadRequest, "the Node %s no longer has the UID %.64s", about.Node, about.NodeUID)
	}
	return cmp.Or(err, function.Refuse(http.StatusBadRequest, "there is no Node %s%s", about.Node, text.Suggest(about.Node, slices.Collect(maps.Keys(states)))))
}

// clockSkew is how far a sender's clock may be behind the API server's.
const clockSkew = time.Minute

// checkAge refuses an event that a queue has kept too long, or that was about an earlier Node of this name.
func (c intake) checkAge(sent time.Time, node *corev1.Node, now time.Time) error {
	switch {
	case sent.IsZero():
	case now.Sub(sent) > c.IntakeMaxAge:
		return function.Refuse(http.StatusBadRequest, "the event is stale: it is from %s, and NODEKEEPER_INTAKE_MAX_AGE is %s", text.Time(sent), text.Duration(c.IntakeMaxAge))
	case sent.Add(clockSkew).Before(node.CreationTimestamp.Time):
		return function.Refuse(http.StatusBadRequest, "the event is stale: it is older than the Node %s", node.Name)
	}
	return nil
}
