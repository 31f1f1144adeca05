package intake

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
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

const (
	labelAction = "nodekeeper_action"
	causeAlert  = "alert"
	// maxAlertBytes is checked before decoding, and is room for some hundreds of alerts.
	maxAlertBytes = 512 << 10
	maxDrains     = 100
)

// alert is one alert in Alertmanager's webhook.
type alert struct {
	Status      string            `json:"status"`
	Labels      map[string]string `json:"labels"`
	Annotations struct {
		Summary string `json:"summary"`
	} `json:"annotations"`
	StartsAt time.Time `json:"startsAt"`
}

func (a alert) resolved() bool { return a.Status == "resolved" }

// parseAlerts returns the alerts that ask for an action, or did until they resolved.
func parseAlerts(data []byte) ([]alert, error) {
	var webhook struct {
		Alerts []alert `json:"alerts"`
	}
	if len(data) > maxAlertBytes {
		return nil, function.Refuse(http.StatusRequestEntityTooLarge, "the alerts are over the limit of 512 KiB: group them by node")
	}
	if err := json.Unmarshal(data, &webhook); err != nil || webhook.Alerts == nil {
		return nil, function.Refuse(http.StatusBadRequest, "the body is not Alertmanager's webhook: %v", cmp.Or(err, errors.New("it has no alerts")))
	}
	alerts := slices.DeleteFunc(webhook.Alerts, func(a alert) bool { return (a.Status != "firing" && !a.resolved()) || a.Labels[labelAction] == "" })
	asking := slices.DeleteFunc(slices.Clone(alerts), alert.resolved)
	if len(asking) > maxDrains {
		return nil, function.Refuse(http.StatusRequestEntityTooLarge, "%d alerts ask for drains, and the limit is %d: check the alerting rule", len(asking), maxDrains)
	}
	return alerts, nil
}

// readAlerts refuses the webhook for a mistake in one alert only once the others have their drains. Alertmanager then logs the cause.
func (c intake) readAlerts(ctx context.Context, r client.Reader, req function.Request, now time.Time) (requests []drainRequest, err error) {
	alerts, mistake := parseAlerts(req.Event.Data())
	for _, a := range alerts {
		request, err := c.readAlert(ctx, r, a, now)
		if _, refused := errors.AsType[*function.RefusedError](err); refused {
			if !a.resolved() {
				mistake = cmp.Or(mistake, fmt.Errorf("alert %.80q: %w", a.Labels["alertname"], err))
			}
			continue
		} else if err != nil {
			return nil, err
		}
		requests = append(requests, request)
	}
	if mistake != nil && !slices.ContainsFunc(requests, func(request drainRequest) bool { return request.node != nil }) {
		return refuseAfter(requests, mistake)
	}
	if len(requests) == 0 {
		return []drainRequest{{why: "no firing alert has the label " + labelAction}}, nil
	}
	return requests, nil
}

// refuseAfter lets the other alerts' sightings be stored first. Otherwise one bad alert would have them forgotten.
func refuseAfter(requests []drainRequest, mistake error) ([]drainRequest, error) {
	if !slices.ContainsFunc(requests, func(request drainRequest) bool { return len(request.store) > 0 }) {
		return nil, mistake
	}
	refuse := function.Action{Do: func(context.Context, client.Client) error { return mistake }}
	refuse.Verb, refuse.Object, refuse.InDryRun = "read", "the alerts", true
	return append(requests, drainRequest{store: []function.Action{refuse}}), nil
}

func (c intake) readAlert(ctx context.Context, r client.Reader, a alert, now time.Time) (drainRequest, error) {
	about := event.Data{Node: strings.ToLower(strings.TrimSpace(a.Labels["node"]))}
	switch {
	case !strings.EqualFold(strings.TrimSpace(a.Labels[labelAction]), "drain"):
		return drainRequest{}, function.Refuse(http.StatusBadRequest, "the label %s is %.40q, and can only be drain", labelAction, a.Labels[labelAction])
	case len(validation.IsDNS1123Subdomain(about.Node)) > 0:
		return drainRequest{}, function.Refuse(http.StatusBadRequest, "the label node is %.80q, and must be a Node's name", a.Labels["node"])
	}
	node, err := nodes.Find(ctx, r, about)
	switch {
	case err != nil:
		return drainRequest{}, err
	case node == nil:
		return drainRequest{}, unknownNode(ctx, r, about)
	case !a.StartsAt.IsZero() && a.StartsAt.Add(clockSkew).Before(node.CreationTimestamp.Time):
		return drainRequest{why: "the alert is older than the Node " + node.Name}, nil
	}
	past, err := history.List(ctx, r, client.MatchingFields{kube.NodeNameField: node.Name})
	if err != nil {
		return drainRequest{}, err
	}
	// Alertmanager repeats an alert for as long as it fires, also after a person has released the node.
	seen := a.sighting(node, now)
	for _, entry := range slices.Backward(past) {
		if entry.Spec.Drain == a.oldDrainName(node) || seen.belongsTo(&entry) {
			return drainRequest{why: "the alert has had its NodeDrain, " + entry.Spec.Drain, store: seen.storeOn(&entry)}, nil
		}
	}
	if a.resolved() {
		return drainRequest{why: "the alert has resolved"}, nil
	}
	why := text.Cut(strings.TrimSuffix("alert "+a.Labels["alertname"]+": "+a.Annotations.Summary, ": "), 256)
	drain := drains.New(node, causeAlert, "", v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenHold, Reason: why})
	drain.Name = seen.drainName()
	return drainRequest{node: node, drain: drain, why: why}, nil
}
