package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// queue is an SQS queue on moto, and an account that also takes the calls about lifecycle actions, which moto lacks.
type queue struct {
	*simulation.Simulation
	config  aws.Config
	url     *string
	actions sync.Map
}

func newQueue(t *testing.T) *queue {
	q, moto := &queue{Simulation: simulation.Bare(t)}, httputil.NewSingleHostReverseProxy(cloud.StartMoto(t))
	account := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if form, _ := url.ParseQuery(string(body)); form.Has("LifecycleActionToken") {
			q.actions.Store(form.Get("Action"), form.Get("LifecycleActionToken"))
			return
		}
		moto.ServeHTTP(w, r)
	}))
	t.Cleanup(account.Close)
	q.config = aws.Config{Region: "us-east-1", BaseEndpoint: &account.URL, Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")}
	created, err := sqs.NewFromConfig(q.config).CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: new("notices")})
	require.NoError(t, err)
	q.url = created.QueueUrl
	q.Settings = []string{
		"NODEKEEPER_PROVIDER=aws", "NODEKEEPER_SQS_URL=" + *q.url, "AWS_ENDPOINT_URL=" + account.URL,
		"AWS_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test",
	}
	return q
}

// instance starts one, with a Node of that name, and returns its ID.
func (q *queue) instance(name string) string {
	out, err := ec2.NewFromConfig(q.config).RunInstances(q.T.Context(), &ec2.RunInstancesInput{ImageId: new("ami-12345678"), MinCount: new(int32(1)), MaxCount: new(int32(1))})
	require.NoError(q.T, err)
	id := *out.Instances[0].InstanceId
	q.Add(q.T, build.Node(name, build.With(func(n *corev1.Node) { n.Spec.ProviderID = "aws:///us-east-1a/" + id })))
	return id
}

func (q *queue) send(bodies ...string) {
	for _, body := range bodies {
		_, err := sqs.NewFromConfig(q.config).SendMessage(q.T.Context(), &sqs.SendMessageInput{QueueUrl: q.url, MessageBody: &body})
		require.NoError(q.T, err)
	}
}

// awaitLeft waits until all messages have been received, and that many have not been deleted.
func (q *queue) awaitLeft(n string) {
	cluster.Eventually(q.T, n+" messages to be left", func() bool {
		out, err := sqs.NewFromConfig(q.config).GetQueueAttributes(q.T.Context(), &sqs.GetQueueAttributesInput{QueueUrl: q.url, AttributeNames: []types.QueueAttributeName{types.QueueAttributeNameAll}})
		require.NoError(q.T, err)
		return out.Attributes["ApproximateNumberOfMessages"] == "0" && out.Attributes["ApproximateNumberOfMessagesNotVisible"] == n
	})
}

func (q *queue) awaitCauses(want map[string]string) {
	cluster.Eventually(q.T, "the drains of the notices", func() bool {
		var list v1alpha1.NodeDrainList
		require.NoError(q.T, q.List(q.T.Context(), &list))
		causes := map[string]string{}
		for _, d := range list.Items {
			causes[d.Spec.NodeName] = d.Labels[v1alpha1.LabelCause]
		}
		return maps.Equal(want, causes)
	})
}

func (q *queue) awaitAction(action string) {
	cluster.Eventually(q.T, action, func() bool {
		token, _ := q.actions.Load(action)
		return token == "t-drain"
	})
}

func TestAPlainInstallActsOnTheNoticesInAQueue(t *testing.T) {
	q, now := newQueue(t), time.Now()
	spot, stopping, retiring, hooked := q.instance("spot"), q.instance("stopping"), q.instance("retiring"), q.instance("hooked")
	pod := build.Pod("web-1", "hooked")
	q.Add(t, pod)
	nodekeeper := q.Run()
	cluster.Eventually(t, "a NodeMachine", func() bool { return q.Has(t, build.Record("retiring")) })

	viaSNS, err := json.Marshal(map[string]string{"Type": "Notification", "Message": build.StateChange(stopping, "stopping", now)})
	require.NoError(t, err)
	q.send(build.SpotWarning(spot, now), build.SpotWarning(spot, now), string(viaSNS), build.Maintenance(retiring, "upcoming", now.Add(time.Hour), now),
		`{"LifecycleTransition": "autoscaling:EC2_INSTANCE_TERMINATING", "EC2InstanceId": "`+hooked+`", "AutoScalingGroupName": "asg", "LifecycleHookName": "drain", "LifecycleActionToken": "t-drain"}`)
	q.send("not JSON", `{"Event": "autoscaling:TEST_NOTIFICATION"}`, build.SpotWarning("i-0123", now), build.SpotWarning(retiring, now.Add(-time.Hour)), build.StateChange(spot, "running", now))
	q.awaitCauses(map[string]string{"spot": "spot", "stopping": "stopping", "retiring": "scheduled", "hooked": "lifecycle"})
	q.awaitLeft("0")
	assert.Contains(t, nodekeeper.Log(), "the event is stale")

	q.awaitAction("RecordLifecycleActionHeartbeat")
	q.Remove(t, pod)
	q.awaitAction("CompleteLifecycleAction")
}

func TestAMessageStaysInTheQueueUntilItCanBeActedOn(t *testing.T) {
	q := newQueue(t)
	spot := q.instance("spot")
	// With the source's account, intake may not create the drain.
	broken := q.Start("nodekeeper-source", nil, "run")
	q.send(build.SpotWarning(spot, time.Now()))
	cluster.Eventually(t, "the step to fail", func() bool { return strings.Contains(broken.Log(), `cannot create resource \"nodedrains\"`) })
	broken.Stop(t)
	q.awaitLeft("1")

	q.Run()
	q.awaitCauses(map[string]string{"spot": "spot"})
	q.awaitLeft("0")
}

func TestAQueueThatCannotBeReadShowsInTheStatus(t *testing.T) {
	q := newQueue(t)
	awaitMetric(t, q.Run("NODEKEEPER_SQS_URL="+*q.url+"-misspelt"), "delivery_failing 1", true)
	cluster.Eventually(t, "the status to say so", func() bool {
		status, _ := q.Command(t, cluster.Binary(t), "status").Output()
		return strings.Contains(string(status), "failing: cannot read NODEKEEPER_SQS_URL")
	})
}
