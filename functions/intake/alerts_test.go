package intake_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func postAlerts(r *functiontest.Harness, body string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	r.Handler("intake").ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/alertmanager", strings.NewReader(body)))
	return answer
}

func firing(node, action string) string {
	return fmt.Sprintf(`{"status": "firing", "labels": {"alertname": "BadDisk", "node": %q, "nodekeeper_action": %q}}`, node, action)
}

func TestAnAlertFromTheRealAlertmanagerAsksForOneDrain(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("worker-1")
	var calls atomic.Int32
	handler := r.Handler("intake")
	intake := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		handler.ServeHTTP(w, req)
		calls.Add(1)
	}))
	t.Cleanup(intake.Close)
	dir, address := t.TempDir(), cluster.FreeAddress(t)
	config := fmt.Sprintf(`{route: {receiver: nodekeeper, group_wait: 0s, group_interval: 1s, repeat_interval: 1s}, receivers: [{name: nodekeeper,
  webhook_configs: [{url: "%s/alertmanager", http_config: {authorization: {credentials: %q}}}]}]}`, intake.URL, r.Config.BearerToken)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "config.yml"), []byte(config), 0o600))
	alertmanager := cluster.Run(t, dir, nil, cluster.Program(t, "alertmanager"),
		"--config.file", filepath.Join(dir, "config.yml"), "--storage.path", dir, "--web.listen-address", address, "--cluster.listen-address", "")
	awaitCalls := func(n int32) {
		n += calls.Load()
		cluster.Eventually(t, "Alertmanager to call", func() bool { return calls.Load() >= n })
	}

	cluster.Eventually(t, "Alertmanager to take the alert", func() bool {
		alertmanager.MustBeRunning(t)
		resp, err := http.Post("http://"+address+"/api/v2/alerts", "application/json", strings.NewReader(
			`[{"labels": {"alertname": "BadDisk", "node": "worker-1", "nodekeeper_action": "drain"}, "annotations": {"summary": "sda is failing"}}]`))
		return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
	})
	awaitCalls(2)
	d := onlyDrain(t, r)
	assert.Equal(t, "alert BadDisk: sda is failing", d.Spec.Reason)
	assert.Equal(t, "admin", d.Annotations[v1alpha1.AnnotationRequestedBy])
	r.Settle()

	r.Remove(t, &d)
	awaitCalls(2)
	assert.Empty(t, drains(t, r), "a person has released the node, though the alert still fires")
}

func TestAnAlertThatHasResolvedReleasesNothing(t *testing.T) {
	r := trusting(t)
	assert.Equal(t, http.StatusOK, postAlerts(r, `{"alerts": [`+firing("Worker-1", "Drain")+`]}`).Code)
	assert.Equal(t, http.StatusNoContent, postAlerts(r, `{"alerts": [`+strings.Replace(firing("worker-1", "drain"), "firing", "resolved", 1)+`]}`).Code)
	assert.Empty(t, onlyDrain(t, r).Annotations[v1alpha1.AnnotationRequestedBy], "nobody has been authenticated")
}

// startedAt returns the alert for worker-1, with that status and start.
func startedAt(start time.Time, status string) string {
	return strings.Replace(firing("worker-1", "drain"), `"status": "firing"`, fmt.Sprintf(`"status": %q, "startsAt": %q`, status, start.Format(time.RFC3339Nano)), 1)
}

// drainsFor posts an alert, and reports whether that drains the node. A person then releases it.
func drainsFor(t *testing.T, r *functiontest.Harness, alert string) bool {
	require.Less(t, postAlerts(r, `{"alerts": [`+alert+`]}`).Code, 300)
	r.Settle()
	made := drains(t, r)
	for _, d := range made {
		r.Remove(t, &d)
	}
	r.Settle()
	return len(made) > 0
}

func TestAnAlertWithANewStartIsTheSameRequestUntilItResolvesOrIsLongUnseen(t *testing.T) {
	r := trusting(t)
	first := r.Now()
	require.True(t, drainsFor(t, r, startedAt(first, "firing")))
	var start time.Time
	for range 3 {
		r.Advance(20 * time.Hour)
		start = r.Now()
		assert.False(t, drainsFor(t, r, startedAt(start, "firing")), "a gap in evaluation has changed startsAt")
	}
	r.Advance(48 * time.Hour)
	assert.False(t, drainsFor(t, r, startedAt(start, "firing")), "a repeat may come at any interval")

	assert.False(t, drainsFor(t, r, startedAt(first, "resolved")))
	r.Advance(time.Hour)
	start = r.Now()
	assert.False(t, drainsFor(t, r, startedAt(start, "firing")), "only an earlier start has resolved")

	assert.False(t, drainsFor(t, r, startedAt(start, "resolved")))
	assert.False(t, drainsFor(t, r, startedAt(start, "firing")), "this delivery is late")
	r.Advance(time.Hour)
	assert.True(t, drainsFor(t, r, startedAt(r.Now(), "firing")), "it has resolved in between")

	r.Advance(25 * time.Hour)
	assert.True(t, drainsFor(t, r, startedAt(r.Now(), "firing")), "it has not been seen for a day")
	assert.True(t, drainsFor(t, r, strings.Replace(startedAt(r.Now(), "firing"), "BadDisk", "BadFan", 1)), "its labels differ")
}

func TestADrainThatAnEarlierReleaseNamedStillAnswersItsAlert(t *testing.T) {
	r := trusting(t)
	start := r.Now()
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\nmap[alertname:BadDisk node:worker-1 nodekeeper_action:drain] %d", r.Node("worker-1").UID, start.UnixMilli()))
	d := build.Drain(fmt.Sprintf("worker-1-alert-%x", sum[:4]), "worker-1", v1alpha1.NodeDrainSpec{})
	r.Put(d)
	r.Settle()
	r.Remove(t, d)
	assert.False(t, drainsFor(t, r, startedAt(start, "firing")))
	r.Advance(time.Hour)
	assert.False(t, drainsFor(t, r, startedAt(r.Now(), "firing")))
}

func TestAnAlertIsRememberedThoughItsWebhookIsRefused(t *testing.T) {
	r := trusting(t)
	alert := startedAt(r.Now(), "firing")
	require.True(t, drainsFor(t, r, alert))
	r.Advance(20 * time.Hour)
	answer := postAlerts(r, `{"alerts": [`+firing("wroker-1", "drain")+`,`+alert+`]}`)
	assert.Equal(t, http.StatusBadRequest, answer.Code)
	assert.Contains(t, answer.Body.String(), "there is no Node wroker-1")
	r.Advance(20 * time.Hour)
	assert.False(t, drainsFor(t, r, startedAt(r.Now(), "firing")))
	assert.False(t, drainsFor(t, r, strings.Replace(startedAt(r.Now(), "resolved"), "worker-1", "gone", 1)), "a resolved alert is never a mistake")
}

func TestOneBadAlertHoldsUpNoOther(t *testing.T) {
	r := trusting(t)
	body := `{"alerts": [` + firing("wroker-1", "drain") + `,` + firing("worker-1", "drain") + `]}`
	assert.Equal(t, http.StatusOK, postAlerts(r, body).Code)
	r.Settle()
	assert.Contains(t, postAlerts(r, body).Body.String(), `alert "BadDisk": there is no Node wroker-1; did you mean "worker-1"?`)
	onlyDrain(t, r)
}

func TestAlertsThatAskForNoDrain(t *testing.T) {
	r := trusting(t)
	old := strings.Replace(firing("worker-1", "drain"), "{", `{"startsAt": "`+time.Now().Add(-time.Hour).UTC().Format(time.RFC3339)+`",`, 1)
	for body, want := range map[string]string{
		`{"alerts": [` + firing("worker-1", "") + `]}`:                                 "no firing alert has the label nodekeeper_action",
		`{"alerts": [` + firing("worker-1", "destroy") + `]}`:                          "can only be drain",
		`{"alerts": [` + firing("10.0.0.1:9100", "drain") + `]}`:                       "must be a Node's name",
		`{"alerts": [` + old + `]}`:                                                    "older than the Node",
		`{"alerts": [` + strings.Repeat(firing("worker-1", "drain")+",", 101) + `{}]}`: "the limit is 100",
		`{"node": "worker-1"}`:                                                         "not Alertmanager's webhook",
	} {
		answer := postAlerts(r, body)
		assert.Contains(t, answer.Body.String()+answer.Header().Get("Nodekeeper-Reason"), want)
	}
	r.Settings.TrustPlatform = false
	assert.Equal(t, http.StatusUnauthorized, postAlerts(r, `{"alerts": [`+firing("worker-1", "drain")+`]}`).Code)
	assert.Empty(t, drains(t, r))
}
