package finish

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/health"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// readyWhen returns the group's conditions, other than Ready. The kubelet reports that one together with its boot ID.
func (d *decision) readyWhen() []corev1.NodeConditionType {
	all := cmp.Or(d.prerequisites.Group, &v1alpha1.NodeGroup{}).Spec.ReadyWhen
	return slices.DeleteFunc(slices.Clone(all), func(t corev1.NodeConditionType) bool { return t == corev1.NodeReady })
}

// reportedAt is by the node's clock, so it is only ever compared for equality.
func reportedAt(c corev1.NodeCondition) metav1.Time {
	if c.LastHeartbeatTime.After(c.LastTransitionTime.Time) {
		return c.LastHeartbeatTime
	}
	return c.LastTransitionTime
}

// noteReports keeps the last report of each condition from before the node restarts. A reboot leaves conditions as they were.
func (d *decision) noteReports() {
	if !d.action().Restarts() {
		return
	}
	reported := map[string]metav1.Time{}
	for _, t := range d.readyWhen() {
		at := reportedAt(nodes.Condition(d.node, t))
		if !at.IsZero() {
			reported[string(t)] = at
		}
	}
	d.status.Finish.Reported = reported
}

// lacking says which conditions keep the node from being back in service.
func (d *decision) lacking() (lacking []string) {
	if !nodes.Ready(d.node) {
		lacking = append(lacking, "the node is not Ready")
	}
	for _, t := range d.readyWhen() {
		c := nodes.Condition(d.node, t)
		before, noted := d.status.Finish.Reported[string(t)]
		switch {
		case c.Status == "":
			lacking = append(lacking, "the node has no condition "+string(t))
		case c.Status != corev1.ConditionTrue:
			lacking = append(lacking, strings.TrimSuffix(text.Cut(string(t)+" is "+string(c.Status)+": "+health.Message(c), 300), ":"))
		case noted && before.Equal(new(reportedAt(c))):
			lacking = append(lacking, string(t)+" has not been reported since")
		}
	}
	return lacking
}
