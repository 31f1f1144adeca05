package intake_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

const (
	spot      = "EC2 Spot Instance Interruption Warning"
	rebalance = "EC2 Instance Rebalance Recommendation"
	lifecycle = "EC2 Instance-terminate Lifecycle Action"
)

func onInstance(id string) build.Option {
	return build.With(func(n *corev1.Node) { n.Spec.ProviderID = "aws:///eu-west-1a/" + id })
}

// onAWS returns a harness in which the node ec2 is the instance i-0abc.
func onAWS(t *testing.T, options ...build.Option) *functiontest.Harness {
	r := trusting(t)
	r.Put(build.Node("alike", onInstance("i-0abcd")), build.Node("ec2", append(options, onInstance("i-0abc"))...))
	return r
}

func TestASpotNoticeIsAnUrgentDrainWithTheTimeThatIsLeft(t *testing.T) {
	r, at := onAWS(t), time.Now().Truncate(time.Second)
	r.Advance(30 * time.Second)
	warning := build.Notice(spot, at, `"instance-id": "i-0abc", "instance-action": "terminate"`)
	before := r.Now()
	require.Equal(t, http.StatusOK, send(r, event.CloudNotice, warning).Code)
	after := r.Now()
	assert.Equal(t, http.StatusNoContent, send(r, event.CloudNotice, warning, "Ce-Id", "2").Code)

	d := onlyDrain(t, r)
	assert.Equal(t, "ec2", d.Spec.NodeName)
	assert.True(t, d.Spec.Urgent)
	assert.WithinRange(t, at.Add(2*time.Minute-d.Spec.Timeout.Duration), before, after.Add(time.Second))
}

func TestASpotNoticeThatComesLateStillEvicts(t *testing.T) {
	r := onAWS(t)
	r.Advance(3 * time.Minute)
	send(r, event.CloudNotice, build.Notice(spot, time.Now(), `"instance-id": "i-0abc"`))
	assert.Equal(t, 10*time.Second, onlyDrain(t, r).Spec.Timeout.Duration)
}

func TestARebalanceTakesItsTurnUntilTheInterruptionComes(t *testing.T) {
	r := onAWS(t)
	send(r, event.CloudNotice, build.Notice(rebalance, time.Now(), `"instance-id": "i-0abc"`))
	assert.False(t, onlyDrain(t, r).Spec.Urgent)

	send(r, event.CloudNotice, build.Notice(spot, time.Now(), `"instance-id": "i-0abc"`))
	urgent := map[string]bool{}
	for _, d := range drains(t, r) {
		urgent[d.Labels[v1alpha1.LabelCause]] = d.Spec.Urgent
	}
	assert.Equal(t, map[string]bool{"rebalance": false, "spot": true}, urgent)
}

func TestALifecycleNoticeCarriesItsHook(t *testing.T) {
	r := onAWS(t)
	send(r, event.CloudNotice, build.Notice(lifecycle, time.Now(),
		`"EC2InstanceId": "i-0abc", "LifecycleActionToken": "token", "LifecycleHookName": "drain", "AutoScalingGroupName": "workers"`))
	d := onlyDrain(t, r)
	assert.True(t, d.Spec.Urgent)
	var hook provider.Hook
	require.NoError(t, json.Unmarshal([]byte(d.Annotations[v1alpha1.AnnotationHook]), &hook))
	assert.Equal(t, provider.Hook{Pool: "workers", Name: "drain", Token: "token"}, hook)
}

func TestKarpentersNodesAreLeftToIt(t *testing.T) {
	for _, mark := range []build.Option{build.Label("karpenter.sh/nodepool", "default"), build.Finalizer("karpenter.sh/termination")} {
		r := onAWS(t, mark)
		answer := send(r, event.CloudNotice, build.Notice(spot, time.Now(), `"instance-id": "i-0abc"`))
		assert.Equal(t, "nothing to do: Karpenter manages ec2, and handles its notices", answer.Header().Get(function.ReasonHeader))
		assert.Empty(t, r.Writes())
	}
}

func TestNoticesThatCallForNoDrain(t *testing.T) {
	r, now := onAWS(t), time.Now()
	r.Step("record", "ec2")
	r.Writes()
	for data, reason := range map[string]string{
		build.Notice(spot, now, `"instance-id": "i-0ab"`):                                                          "no Node of this cluster is instance i-0ab",
		build.Notice("EC2 Instance State-change Notification", now, `"instance-id": "i-0abc", "state": "running"`): "this kind of notice calls for no drain",
	} {
		assert.Equal(t, "nothing to do: "+reason, send(r, event.CloudNotice, data).Header().Get(function.ReasonHeader))
	}
	for data, cause := range map[string]string{
		strings.Replace(build.Maintenance("i-0abc", "upcoming", now, now), now.UTC().Format("Mon, 2 Jan 2006 15:04:05 GMT"), "soon", 1): `the notice's startTime "soon" is not like "Sat, 05 Jun 2027 15:00:00 GMT"`,
		`{}`:                        "the notice has no detail-type",
		build.Notice(spot, now, ""): `the notice names no instance: "" is not an instance ID`,
		build.Notice(spot, time.Unix(0, 0), `"instance-id": "i-0abc"`): "the event is stale: it is from 1970-01-01T00:00:00Z, and NODEKEEPER_INTAKE_MAX_AGE is 10m",
	} {
		assertRefused(t, send(r, event.CloudNotice, data), http.StatusBadRequest, cause)
	}
	assert.Empty(t, r.Writes())
}

func TestAnInstanceThatIsStoppingIsDrainedUnlessThatIsOurOwnDoing(t *testing.T) {
	r := onAWS(t)
	r.Notify(build.StateChange("i-0abc", "stopping", r.Now()))
	assert.True(t, onlyDrain(t, r).Spec.Urgent)

	r.Put(build.Drain("by-hand", "alike", v1alpha1.NodeDrainSpec{Urgent: true}))
	r.Settle("drain")
	r.Notify(build.StateChange("i-0abcd", "shutting-down", r.Now()))
	assert.Len(t, drains(t, r), 2)
}

func TestANoticeThatCannotBeStoredYetIsAskedForAgain(t *testing.T) {
	r := onAWS(t)
	maintenance := build.Maintenance("i-0abc", "upcoming", r.Now().Add(24*time.Hour), r.Now())
	assert.Equal(t, http.StatusServiceUnavailable, r.TryNotify(maintenance).Code)
	r.Step("record", "ec2")
	assert.Equal(t, http.StatusOK, r.TryNotify(maintenance).Code)
	assert.Equal(t, http.StatusNoContent, r.TryNotify(maintenance).Code)
}
