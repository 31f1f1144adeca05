package notify_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/functions/notify"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestMain(m *testing.M) { cluster.Main(m) }

func withReceiver(t *testing.T) (*functiontest.Harness, *functiontest.Receiver) {
	r, receiver := functiontest.New(t), functiontest.NewReceiver(t, "127.0.0.1")
	r.Settings.NotifyURL, r.Epoch = receiver.URL, time.Now().Truncate(time.Second)
	return r, receiver
}

func TestAPersonIsToldOfEachTurnOnce(t *testing.T) {
	r, receiver := withReceiver(t)
	r.Nodes("n1", "n2", "n3")
	pod := build.Pod("web-1", "n1", build.Bare)
	for _, turn := range []struct {
		want   string
		happen func()
	}{
		{"started: Drain of n1", func() { r.Put(pod, build.Drain("d", "n1", v1alpha1.NodeDrainSpec{Reason: "new kernel"})) }},
		{"stuck: Drain of n1", func() { r.Advance(10 * time.Minute) }},
		{"finished: Drain of n1", func() { r.Remove(t, pod) }},
		{"failed: Update of n2", func() { r.Put(build.Drain("u", "n2", v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenUpdate})) }},
		{"fenced: Fence of n3", func() { r.Machine("n3", provider.Stopped); r.Fail("n3") }},
	} {
		turn.happen()
		for range 3 {
			r.Settle()
			r.Advance(time.Minute)
		}
		assert.Equal(t, 1, receiver.Count(turn.want), turn.want)
	}
	assert.Len(t, receiver.Messages(), 5)
	assert.Contains(t, receiver.Messages()[0], "(claimed); new kernel")
}

func TestAStormGivesAFewSummaries(t *testing.T) {
	r, receiver := withReceiver(t)
	for i := range 500 {
		now := metav1.NewTime(r.Now())
		r.Store(t, &v1alpha1.NodeDisruption{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("e", i)}, Spec: v1alpha1.NodeDisruptionSpec{
			NodeName: fmt.Sprintf("n%03d", i), What: "Failover", Outcome: v1alpha1.OutcomeNodeNotReady, StartedAt: now, ChangedAt: now,
		}})
		if i%50 == 49 {
			r.Step("notify", "")
			r.Advance(3 * time.Second)
		}
	}
	r.Advance(time.Minute)
	r.Settle("notify")
	require.Len(t, receiver.Messages(), 4)
	assert.Equal(t, "nodekeeper:\nfailed over: 50 nodes: n000, n001, n002, n003, n004, and 45 more\n`nodekeeper history` has the details.", receiver.Messages()[0])
	assert.Contains(t, receiver.Messages()[3], "failed over: 150 nodes: n350")
	require.NoError(t, r.DeleteAllOf(t.Context(), &v1alpha1.NodeDisruption{}))
}

func TestAReceiverThatIsDownHoldsNothingUpAndMissesNothing(t *testing.T) {
	r, receiver := withReceiver(t)
	receiver.Down.Store(true)
	r.Nodes("n1")
	d := build.Drain("d", "n1", v1alpha1.NodeDrainSpec{})
	r.Put(d)
	r.Step("drain", "d")
	err := r.Try("notify", "").Err
	require.ErrorContains(t, err, "the receiver did not take it")
	assert.NotContains(t, err.Error(), "secret-token")
	r.Settle()
	r.Load(t, d)
	assert.Equal(t, v1alpha1.PhaseDrained, d.Status.Phase)

	receiver.Down.Store(false)
	r.Advance(time.Hour)
	r.Settle()
	assert.Equal(t, 1, receiver.Count("finished: Drain of n1"))
}

func TestUsersTextStaysText(t *testing.T) {
	r, receiver := withReceiver(t)
	r.Nodes("n1")
	r.Put(build.Drain("d", "n1", v1alpha1.NodeDrainSpec{Reason: "<!channel> @everyone [click](x) <b>\r\nBcc: x\x1b[2J"}))
	r.Settle()
	assert.Contains(t, receiver.Messages()[0], "‹!channel› at everyone (click)(x) ‹b› Bcc: x\ufffd(2J")
}

func TestAURLThatCannotBeUsedIsNotQuoted(t *testing.T) {
	r, _ := withReceiver(t)
	require.NoError(t, notify.CheckURL(r.Settings.NotifyURL))
	r.Settings.NotifyURL = "https://hooks.example.invalid/secret-token"
	require.Error(t, notify.CheckURL(r.Settings.NotifyURL))
	r.Nodes("n1")
	r.Put(build.Drain("d", "n1", v1alpha1.NodeDrainSpec{}))
	r.Settle("drain")
	err := r.Try("notify", "").Err
	require.ErrorContains(t, err, "NODEKEEPER_NOTIFY_URL is not a URL that shoutrrr can use")
	assert.NotContains(t, err.Error(), "secret-token")
}

func TestATokenThatTheReceiverRepeatsIsNotQuoted(t *testing.T) {
	r := functiontest.New(t)
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"error": "Unauthorized", "errorCode": 401, "errorDescription": "%s %s"}`, req.RequestURI, req.Header.Get("X-Gotify-Key"))
	}))
	defer echo.Close()
	r.Settings.NotifyURL = "gotify://" + echo.Listener.Addr().String() + "/Asecret-token12?disabletls=yes"
	r.Nodes("n1")
	r.Put(build.Drain("d", "n1", v1alpha1.NodeDrainSpec{}))
	r.Settle("drain")
	err := r.Try("notify", "").Err
	require.ErrorContains(t, err, "the receiver did not take it")
	assert.NotContains(t, err.Error(), "secret-token")
}
