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
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/drains"
	"github.com/nodekeeper/nodekeeper/internal/kube"
	"github.com/nodekeeper/nodekeeper/internal/nodes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// New returns the function.
func New(env function.Env) function.Function {
	return function.Function{
		Name:    "intake",
		Summary: "Creates a NodeDrain for an authorised request from outside, or for a cloud's notice.",
		Takes:   []event.Type{event.DrainRequested, event.CloudNotice},
		About:   function.Outside,
		Remote:  true,
		ClusterRules: []rbacv1.PolicyRule{
			kube.Allow("get list", "nodes"),
			kube.Allow("get create", "nodedrains"),
			kube.Allow("create", "tokenreviews"),
			kube.Allow("create", "subjectaccessreviews"),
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
}

func (c intake) plan(ctx context.Context, r client.Reader, req function.Request, now time.Time) (function.Plan, error) {
	caller, err := c.authorise(ctx, r, req.Token)
	if err != nil {
		return function.Plan{}, err
	}
	read := c.readRequest
	if event.Type(req.Event.Type()) == event.CloudNotice {
		read = c.readNotice
	}
	w, err := read(ctx, r, req, now)
	if err != nil || w.node == nil {
		return function.Idle("%s", w.why), err
	}
	w.drain.Spec.Cluster = c.Cluster
	existing, err := kube.Find[v1alpha1.NodeDrain](ctx, r, "", w.drain.Name)
	if existing != nil || err != nil {
		return function.Idle("NodeDrain %s already exists", w.drain.Name), err
	}
	return function.Plan{
		Object: w.drain, About: drains.About(w.drain),
		Actions: []function.Action{function.Create(w.drain, w.why+", by way of "+caller)},
	}, nil
}

// options is what a request may say besides its node.
type options struct {
	Then   v1alpha1.Then `json:"then"`
	Urgent bool          `json:"urgent"`
}

func (c intake) readRequest(ctx context.Context, r client.Reader, req function.Request, now time.Time) (drainRequest, error) {
	var o options
	if data := req.Event.Data(); strings.TrimSpace(string(data)) != "" {
		if err := json.Unmarshal(data, &o); err != nil {
			return drainRequest{}, function.Refuse(http.StatusBadRequest, "data.then must be a string, and data.urgent true or false: %v", err)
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
	spec := v1alpha1.NodeDrainSpec{Then: c.IntakeThen[i], Urgent: o.Urgent}
	// Any number of requests to hold a node are one drain, but each request for a reboot is its own.
	key := fmt.Sprint(spec.Then, spec.Urgent)
	if spec.Then == v1alpha1.ThenReboot || spec.Then == v1alpha1.ThenUpdate {
		key += req.Event.Source() + "\n" + req.Event.ID()
	}
	return drainRequest{node, drains.New(node, "request", key, spec), text.Cut(req.Event.Source(), 100) + " asked for it"}, nil
}

func unknownNode(ctx context.Context, r client.Reader, about event.Data) error {
	states, err := nodes.RecentStates(ctx, r)
	if _, named := states[about.Node]; named && about.NodeUID != "" {
		return function.Refuse(http.StatusBadRequest, "the Node %s no longer has the UID %.64s", about.Node, about.NodeUID)
	}
	return cmp.Or(err, function.Refuse(http.StatusBadRequest, "there is no Node %s%s", about.Node, text.Suggest(about.Node, slices.Collect(maps.Keys(states)))))
}

// checkAge refuses an event that a queue has kept too long, or that was about an earlier Node of this name.
func (c intake) checkAge(sent time.Time, node *corev1.Node, now time.Time) error {
	const clockSkew = time.Minute
	switch {
	case sent.IsZero():
	case now.Sub(sent) > c.IntakeMaxAge:
		return function.Refuse(http.StatusBadRequest, "the event is stale: it is from %s, and NODEKEEPER_INTAKE_MAX_AGE is %s", text.Time(sent), text.Duration(c.IntakeMaxAge))
	case sent.Add(clockSkew).Before(node.CreationTimestamp.Time):
		return function.Refuse(http.StatusBadRequest, "the event is stale: it is older than the Node %s", node.Name)
	}
	return nil
}
