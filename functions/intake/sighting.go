package intake

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	// annotationSighting is on the history entry of an alert's drain.
	annotationSighting = "nodekeeper.io/alert-seen"
	// longestGap is how long an alert may go unseen, and still be the same request. By default Alertmanager repeats one every 4 hours.
	longestGap = 24 * time.Hour
)

// sighting is one delivery of an alert. A gap in its evaluation gives an alert a new startsAt, so its labels identify it.
type sighting struct {
	// Prefix follows from the Node and the labels, and begins the name of each drain for them.
	Prefix   string    `json:"prefix"`
	StartsAt time.Time `json:"startsAt"`
	At       time.Time `json:"at"`
	Resolved bool      `json:"resolved,omitempty"`
}

// sighting rounds the time, so that the same webhook from each of Alertmanager's replicas is one write.
func (a alert) sighting(node *corev1.Node, now time.Time) sighting {
	return sighting{
		Prefix:   drains.Name(node, causeAlert, fmt.Sprint(a.Labels)) + "-",
		StartsAt: a.StartsAt.Truncate(time.Millisecond).UTC(), At: now.Truncate(time.Minute).UTC(), Resolved: a.resolved(),
	}
}

// oldDrainName is the name that earlier releases gave the alert's drain. The history still has those.
func (a alert) oldDrainName(node *corev1.Node) string {
	return drains.Name(node, causeAlert, fmt.Sprint(a.Labels, a.StartsAt.UnixMilli()))
}

func (s sighting) drainName() string {
	return fmt.Sprintf("%s%08x", s.Prefix, crc32.ChecksumIEEE(fmt.Append(nil, s.StartsAt.UnixMilli())))
}

// lastSighting goes by the drain's own time until the alert has been repeated.
func lastSighting(entry *v1alpha1.NodeDisruption) (last sighting) {
	if json.Unmarshal([]byte(entry.Annotations[annotationSighting]), &last) != nil {
		return sighting{At: entry.Spec.ChangedAt.Time}
	}
	return last
}

// belongsTo reports whether the entry's drain has answered this alert already.
func (s sighting) belongsTo(entry *v1alpha1.NodeDisruption) bool {
	last := lastSighting(entry)
	sameLabels := strings.HasPrefix(entry.Spec.Drain, s.Prefix) || last.Prefix == s.Prefix
	sameStart := entry.Spec.Drain == s.drainName() || (last.Prefix != "" && !s.StartsAt.After(last.StartsAt))
	stillFiring := !last.Resolved && s.At.Before(last.At.Add(longestGap))
	return sameLabels && (sameStart || stillFiring)
}

// storeOn ignores a delivery that a later one has overtaken.
func (s sighting) storeOn(entry *v1alpha1.NodeDisruption) []function.Action {
	last := lastSighting(entry)
	if last.Resolved || s.StartsAt.Before(last.StartsAt) {
		return nil
	}
	raw, _ := json.Marshal(s)
	after := entry.DeepCopy()
	metav1.SetMetaDataAnnotation(&after.ObjectMeta, annotationSighting, string(raw))
	actions := function.Patch("report on", entry, after, "its alert has been sent again")
	for i := range actions {
		actions[i].Independent, actions[i].Quiet = true, true
	}
	return actions
}
