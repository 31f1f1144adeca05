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

// parseAlerts returns the firing alerts that ask for an action.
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
	asking := slices.DeleteFunc(webhook.Alerts, func(a alert) bool { return a.Status != "firing" || a.Labels[labelAction] == "" })
	if len(asking) > maxDrains {
		return nil, function.Refuse(http.StatusRequestEntityTooLarge, "%d alerts ask for drains, and the limit is %d: check the alerting rule", len(asking), maxDrains)
	}
	return asking, nil
}

// readAlerts refuses the webhook for a mistake in one alert only once the others have their drains. Alertmanager then logs the cause.
func (c intake) readAlerts(ctx context.Context, r client.Reader, req function.Request, _ time.Time) (requests []drainRequest, err error) {
	alerts, mistake := parseAlerts(req.Event.Data())
	for _, a := range alerts {
		request, err := c.readAlert(ctx, r, a)
		if _, refused := errors.AsType[*function.RefusedError](err); refused {
			mistake = cmp.Or(mistake, fmt.Errorf("alert %.80q: %w", a.Labels["alertname"], err))
			continue
		} else if err != nil {
			return nil, err
		}
		requests = append(requests, request)
	}
	if mistake != nil && !slices.ContainsFunc(requests, func(request drainRequest) bool { return request.node != nil }) {
		return nil, mistake
	}
	if len(requests) == 0 {
		return []drainRequest{{why: "no firing alert has the label " + labelAction}}, nil
	}
	return requests, nil
}

func (c intake) readAlert(ctx context.Context, r client.Reader, a alert) (drainRequest, error) {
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
	why := text.Cut(strings.TrimSuffix("alert "+a.Labels["alertname"]+": "+a.Annotations.Summary, ": "), 256)
	drain := drains.New(node, "alert", fmt.Sprint(a.Labels, a.StartsAt.UnixMilli()), v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenHold, Reason: why})
	// Alertmanager repeats an alert for as long as it fires, also after a person has released the node.
	past, err := history.List(ctx, r, client.MatchingFields{kube.NodeNameField: node.Name})
	if slices.ContainsFunc(past, func(e v1alpha1.NodeDisruption) bool { return e.Spec.Drain == drain.Name }) {
		return drainRequest{why: "the alert has had its NodeDrain, " + drain.Name}, nil
	}
	return drainRequest{node: node, drain: drain, why: why}, err
}
