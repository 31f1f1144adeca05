package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/metrics"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// Ping is the type of a PingSource's events.
const Ping event.Type = "dev.knative.sources.ping"

// rememberFor outlasts the longest gap between periodic checks, so that none is sent twice.
const rememberFor = 24 * time.Hour

// Classify returns the source without a watch, as a function. It takes the events of Knative's own
// sources as hints, reads live, and its actions are the events that are then due.
func Classify(functions []function.Function, cluster string, deliver Send) function.Function {
	takes := []event.Type{Ping}
	for _, mode := range []string{"resource", "ref"} {
		for _, change := range []string{"add", "update", "delete"} {
			takes = append(takes, event.Type("dev.knative.apiserver."+mode+"."+change))
		}
	}
	c := &classifier{functions: functions, cluster: cluster, deliver: deliver}
	return function.Function{Name: "classify", Takes: takes, About: function.Outside, Plan: c.plan}
}

type classifier struct {
	functions []function.Function
	cluster   string
	deliver   Send
	pacer     pacer
}

func (c *classifier) plan(ctx context.Context, r client.Reader, req function.Request, now time.Time) (function.Plan, error) {
	var subjects map[function.Subject][]string
	var err error
	if event.Type(req.Event.Type()) == Ping {
		c.pacer.forgetBefore(now.Add(-rememberFor))
		r = kube.NewSnapshot(r)
		subjects, err = Subjects(ctx, r)
	} else {
		subjects, err = hinted(ctx, r, req)
	}
	if err != nil {
		return function.Plan{}, err
	}
	plan := function.Idle("no event is due")
	for _, f := range c.functions {
		for _, subject := range subjects[f.About] {
			due, err := f.Decide(ctx, r, f.RequestFor(subject), now)
			if err != nil {
				plan.Actions = append(plan.Actions, undecided(f, subject, err))
				continue
			}
			plan.Actions = append(plan.Actions, c.send(f, subject, due, now)...)
		}
	}
	return plan, nil
}

// undecided fails the step without keeping back the events that are due, such as a failover's.
func undecided(f function.Function, subject string, err error) function.Action {
	return function.Action{
		Action:      event.Action{Verb: "decide", Object: f.Name + " for " + subject},
		Independent: true,
		Do:          func(context.Context, client.Client) error { return err },
	}
}

// hinted returns the node that the event names, if any, and every drain and group: those are few, and any change may free one.
func hinted(ctx context.Context, r client.Reader, req function.Request) (map[function.Subject][]string, error) {
	var changed struct {
		Kind     string `json:"kind"`
		Name     string `json:"name"`
		Metadata struct {
			Name string `json:"name"`
		} `json:"metadata"`
		Spec struct {
			NodeName string `json:"nodeName"`
		} `json:"spec"`
	}
	if err := json.Unmarshal(req.Event.Data(), &changed); err != nil || changed.Kind == "" {
		return nil, function.Refuse(http.StatusBadRequest, "the data is neither a Kubernetes object nor a reference to one")
	}
	node := changed.Spec.NodeName
	if slices.Contains([]string{"Node", "NodeMachine"}, changed.Kind) {
		node = cmp.Or(changed.Metadata.Name, changed.Name)
	}
	if node != "" && len(validation.IsDNS1123Subdomain(node)) > 0 {
		return nil, function.Refuse(http.StatusBadRequest, "%.80q is not a node's name", node)
	}
	subjects, err := subjectsIn(ctx, r, &v1alpha1.NodeDrainList{}, &v1alpha1.NodeGroupList{})
	subjects[function.Node] = nil
	if node != "" {
		subjects[function.Node] = []string{node}
	}
	return subjects, err
}

func (c *classifier) send(f function.Function, subject string, due function.Plan, now time.Time) []function.Action {
	key := f.Name + "/" + subject
	if send, _ := c.pacer.next(key, due, now); !send {
		return nil
	}
	return []function.Action{{
		Action:      event.Action{Verb: "send", Object: string(f.Takes[0]) + " about " + subject, Evidence: f.Name + " has a step to take"},
		Independent: true,
		Do: func(ctx context.Context, _ client.Client) error {
			err := c.deliver(ctx, newRequest(c.cluster, f.Takes[0], due.About).Event)
			metrics.EventSent(string(f.Takes[0]), err != nil)
			if err == nil {
				c.pacer.delivered(key, due)
			}
			return err
		},
	}}
}
