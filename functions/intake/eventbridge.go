package intake

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nodekeeper/nodekeeper/internal/model/notices"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// The values of detail-type that nodekeeper acts on.
const (
	spotWarning     = "EC2 Spot Instance Interruption Warning"
	rebalanceAdvice = "EC2 Instance Rebalance Recommendation"
	lifecycleAction = "EC2 Instance-terminate Lifecycle Action"
	stateChange     = "EC2 Instance State-change Notification"
	launched        = "EC2 Instance Launch Successful"
	healthEvent     = "AWS Health Event"
)

var (
	instanceID = regexp.MustCompile(`^i-[0-9a-f]{1,32}$`)
	arnPrefix  = regexp.MustCompile(`^arn:aws[a-z-]*:ec2:[^:]*:[^:]*:instance/`)
)

// withoutARN returns an instance's ID, since AWS Health gives either that or its ARN. Any other entity stays as it is.
func withoutARN(entity string) string { return arnPrefix.ReplaceAllString(entity, "") }

// notice is an EventBridge envelope.
type notice struct {
	Type   string    `json:"detail-type"`
	Time   time.Time `json:"time"`
	Detail struct {
		Instance string `json:"instance-id"`
		State    string `json:"state"`

		LifecycleInstance string `json:"EC2InstanceId"`
		Token             string `json:"LifecycleActionToken"`
		Hook              string `json:"LifecycleHookName"`
		Group             string `json:"AutoScalingGroupName"`
		Origin            string `json:"Origin"`
		Destination       string `json:"Destination"`

		ARN      string `json:"eventArn"`
		Service  string `json:"service"`
		Category string `json:"eventTypeCategory"`
		Code     string `json:"eventTypeCode"`
		Status   string `json:"statusCode"`
		Start    string `json:"startTime"`
		End      string `json:"endTime"`
		Entities []struct {
			Value  string `json:"entityValue"`
			Status string `json:"status"`
		} `json:"affectedEntities"`
	} `json:"detail"`
}

// cause returns that of the drain which the notice calls for at once, or "".
func (n notice) cause() string {
	if n.Type == stateChange && (n.Detail.State == "stopping" || n.Detail.State == "shutting-down") {
		return notices.Stopping
	}
	return map[string]string{spotWarning: notices.Spot, rebalanceAdvice: notices.Rebalance, lifecycleAction: notices.Lifecycle}[n.Type]
}

func (n notice) saysStopped() bool {
	return n.Type == stateChange && (n.Detail.State == "stopped" || n.Detail.State == "terminated")
}

func (n notice) saysLeftWarmPool() bool {
	return n.Type == launched && n.Detail.Origin == "WarmPool" && n.Detail.Destination == "AutoScalingGroup"
}

// instances returns those that the notice calls for action on. AWS Health also names hosts, volumes and more.
func (n notice) instances() (ids []string) {
	if n.cause() != "" || n.saysStopped() || n.saysLeftWarmPool() {
		return []string{cmp.Or(n.Detail.Instance, n.Detail.LifecycleInstance)}
	}
	if n.Type == healthEvent && n.Detail.Service == "EC2" && n.Detail.Category == "scheduledChange" {
		for _, entity := range n.Detail.Entities {
			id := withoutARN(entity.Value)
			if instanceID.MatchString(id) {
				ids = append(ids, id)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}

// healthTime is RFC 1123, but AWS Health does not always pad the day.
const healthTime = "Mon, 2 Jan 2006 15:04:05 MST"

// maintenanceOverrun is how long past its window an event may go on. AWS retires an instance some time after the date that it gave.
const maintenanceOverrun = 24 * time.Hour

// maintenance returns a scheduled event, as it is for one instance.
func (n notice) maintenance(instance string) (notices.Maintenance, error) {
	start, err := time.Parse(healthTime, n.Detail.Start)
	if err != nil {
		return notices.Maintenance{}, function.Refuse(http.StatusBadRequest, "the notice's startTime %.40q is not like %q", n.Detail.Start, "Sat, 05 Jun 2027 15:00:00 GMT")
	}
	end, _ := time.Parse(healthTime, n.Detail.End) // an event need not have one
	m := notices.Maintenance{
		ID: n.Detail.ARN, Kind: text.Cut(n.Detail.Code, 128), Sent: n.Time, Closed: n.Detail.Status == "closed",
		Start: start.UTC(), Until: slices.MaxFunc([]time.Time{start, end}, time.Time.Compare).Add(maintenanceOverrun).UTC(),
	}
	for _, entity := range n.Detail.Entities {
		m.Closed = m.Closed || (withoutARN(entity.Value) == instance && strings.EqualFold(entity.Status, "RESOLVED"))
	}
	return m, nil
}

func parseNotice(data []byte) (n notice, err error) {
	// Only the detail of a type that is known has a known shape.
	var envelope struct {
		Type string `json:"detail-type"`
	}
	err = json.Unmarshal(data, &envelope)
	if err == nil && slices.Contains([]string{spotWarning, rebalanceAdvice, lifecycleAction, stateChange, launched, healthEvent}, envelope.Type) {
		err = json.Unmarshal(data, &n)
	}
	switch ids := n.instances(); {
	case err != nil:
		return n, function.Refuse(http.StatusBadRequest, "the notice is not an EventBridge event: %v", err)
	case envelope.Type == "":
		return n, function.Refuse(http.StatusBadRequest, "the notice has no detail-type")
	case len(ids) == 1 && !instanceID.MatchString(ids[0]):
		return n, function.Refuse(http.StatusBadRequest, "the notice names no instance: %.40q is not an instance ID", ids[0])
	case len(n.Detail.Token)+len(n.Detail.Hook)+len(n.Detail.Group)+len(n.Detail.ARN) > 1024:
		return n, function.Refuse(http.StatusBadRequest, "the names in the notice are too long")
	}
	return n, nil
}
