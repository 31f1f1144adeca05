package nodes_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func minute(n int) metav1.Time { return metav1.NewTime(noon.Add(time.Duration(n) * time.Minute)) }

// ready sets the Ready condition, with the minutes of the last heartbeat and of the transition.
func ready(status corev1.ConditionStatus, heard, since int) build.Option {
	return build.With(func(n *corev1.Node) {
		n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: status, LastHeartbeatTime: minute(heard), LastTransitionTime: minute(since)}}
	})
}

var (
	unreachable = ready(corev1.ConditionUnknown, 0, 1)
	notReady    = ready(corev1.ConditionFalse, 0, 0)
)

func TestWhatIsProofOfPowerOff(t *testing.T) {
	confirmation := build.With(func(n *corev1.Node) {
		nodes.Annotate(n, v1alpha1.AnnotationPoweredOff, nodes.NewFenceConfirmation(n, "ada"))
	})
	shutdown := build.Taint(nodes.TaintShutdown, corev1.TaintEffectNoSchedule)
	type (
		node   = []build.Option
		status = v1alpha1.NodeMachineStatus
	)
	const running, stopped, gone = v1alpha1.MachineRunning, v1alpha1.MachineStopped, v1alpha1.MachineGone
	outage := nodes.OutageID(build.Node("n1", unreachable))

	for name, c := range map[string]struct {
		node   node
		record status
		lease  time.Duration
		want   nodes.Proof

		shutdownOutage string
		unconfirmed    bool
	}{
		"outage alone":        {},
		"stopped":             {record: status{State: stopped, Silence: outage}, want: nodes.ProviderStopped},
		"stopped, one answer": {record: status{State: stopped, Silence: outage}, unconfirmed: true},
		"stopped, long ago":   {record: status{State: stopped, Silence: outage, ConfirmedAt: new(minute(-2))}},
		"stopped long ago, and fenced": {
			record: status{State: stopped, Silence: outage, ConfirmedAt: new(minute(-2))}, want: nodes.ProviderStopped,
			node: node{build.Taint(v1alpha1.TaintOutOfService, corev1.TaintEffectNoExecute)},
		},
		"stopped, Lease live":      {record: status{State: stopped, Silence: outage}, lease: time.Second},
		"stopped, Ready again":     {record: status{State: stopped, Silence: outage}, node: node{ready(corev1.ConditionTrue, 0, 1)}},
		"stopped, heard since":     {record: status{State: stopped, Silence: outage}, node: node{ready(corev1.ConditionUnknown, 2, 3)}},
		"stopped, earlier outage":  {record: status{State: stopped, Silence: outage}, node: node{ready(corev1.ConditionUnknown, 0, 3)}},
		"stopped while Ready":      {record: status{State: stopped}},
		"stopped during shutdown":  {record: status{State: stopped, Silence: nodes.OutageID(build.Node("n1", notReady))}, want: nodes.ProviderStopped},
		"stopped, look-ups fail":   {record: status{State: stopped, Silence: outage, FailedOperations: []v1alpha1.FailedOperation{{Type: "Lookup"}}}},
		"stopped in mid-restart":   {record: status{State: stopped, Silence: outage, Repair: &v1alpha1.Repair{Operation: "Restart"}}},
		"powered off by a repair":  {record: status{State: stopped, Silence: outage, Repair: &v1alpha1.Repair{Operation: "PowerOff"}}, want: nodes.ProviderStopped},
		"power-off only requested": {record: status{State: running, Silence: outage, Repair: &v1alpha1.Repair{Operation: "PowerOff", Accepted: true}}},
		"gone, once reported":      {record: status{State: gone, Silence: outage, MachineID: "i-1"}, want: nodes.ProviderGone},
		"gone, disputed":           {record: status{State: gone, Silence: outage, MachineID: "i-1", Disputed: true}},
		"gone, never reported":     {record: status{State: gone, Silence: outage}},
		"failed":                   {record: status{State: v1alpha1.MachineFailed, Silence: outage, MachineID: "i-1"}},

		"shutdown taint":                  {node: node{shutdown}, want: nodes.ShutdownTaint},
		"shutdown taint, older record":    {node: node{shutdown}, record: status{State: running, Since: new(minute(-5))}},
		"shutdown taint, unclaimed":       {node: node{shutdown}, record: status{State: v1alpha1.MachineUnclaimed}, want: nodes.ShutdownTaint},
		"shutdown taint, started since":   {node: node{shutdown}, record: status{State: running, Since: new(minute(5))}},
		"shutdown taint, kubelet answers": {node: node{shutdown, notReady}},
		"shutdown taint, heard since":     {node: node{shutdown}, shutdownOutage: "an earlier heartbeat"},

		"confirmation":                     {node: node{confirmation}, want: nodes.ManuallyConfirmed},
		"confirmation during shutdown":     {node: node{notReady, confirmation, unreachable}, want: nodes.ManuallyConfirmed},
		"confirmation, heard since":        {node: node{notReady, confirmation, ready(corev1.ConditionFalse, 5, 0)}},
		"confirmation, earlier outage":     {node: node{confirmation, ready(corev1.ConditionUnknown, 2, 3)}},
		"confirmation while Ready":         {node: node{ready(corev1.ConditionTrue, 0, 0), confirmation, unreachable}},
		"confirmation on another boot":     {node: node{confirmation, build.With(func(n *corev1.Node) { n.Status.NodeInfo.BootID = "next" })}},
		"confirmation on another Node":     {node: node{confirmation, build.With(func(n *corev1.Node) { n.UID = "next" })}},
		"confirmation that cannot be read": {node: node{build.Annotation(v1alpha1.AnnotationPoweredOff, "true")}},
		"someone's own taint":              {node: node{build.Taint(v1alpha1.TaintOutOfService, corev1.TaintEffectNoExecute)}},
	} {
		if c.record.ConfirmedAt == nil && !c.unconfirmed {
			c.record.ConfirmedAt = new(minute(-1))
		}
		e := nodes.Evidence{
			Node:   build.Node("n1", append(node{unreachable}, c.node...)...),
			Record: &v1alpha1.NodeMachine{Spec: v1alpha1.NodeMachineSpec{ShutdownOutage: c.shutdownOutage}, Status: c.record}, AliveUntil: noon.Add(c.lease),
			Asks: c.record.State != "",
		}
		assert.Equal(t, c.want, e.Proof(noon), name)
	}
}
