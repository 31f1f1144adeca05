package intake_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestMain(m *testing.M) { cluster.Main(m) }

// trusting returns a harness whose intake leaves callers to the platform, with the node worker-1.
func trusting(t *testing.T) *functiontest.Harness {
	r := functiontest.New(t)
	r.Settings.TrustPlatform = true
	r.Nodes("worker-1")
	return r
}

// send posts an event. Headers are further names and values, in turn.
func send(r *functiontest.Harness, t event.Type, data string, headers ...string) *httptest.ResponseRecorder {
	req := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(data))
	headers = append([]string{"Ce-Specversion", "1.0", "Ce-Id", "1", "Ce-Source", "pager", "Ce-Type", string(t), "Content-Type", "application/json"}, headers...)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	answer := httptest.NewRecorder()
	r.Handler("intake").ServeHTTP(answer, req)
	return answer
}

func ask(r *functiontest.Harness, data string, headers ...string) *httptest.ResponseRecorder {
	return send(r, event.DrainRequested, data, headers...)
}

func drains(t *testing.T, r *functiontest.Harness) []v1alpha1.NodeDrain {
	t.Helper()
	var list v1alpha1.NodeDrainList
	require.NoError(t, r.List(t.Context(), &list))
	return list.Items
}

func onlyDrain(t *testing.T, r *functiontest.Harness) v1alpha1.NodeDrain {
	t.Helper()
	all := drains(t, r)
	require.Len(t, all, 1)
	return all[0]
}

func assertRefused(t *testing.T, answer *httptest.ResponseRecorder, status int, cause string) {
	t.Helper()
	assert.Equal(t, status, answer.Code)
	assert.Equal(t, cause, strings.TrimSpace(answer.Body.String()))
}

// caller makes an account with the roles, and returns its Authorization header.
func caller(t *testing.T, r *functiontest.Harness, name string, roles ...string) string {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: name}}
	r.Remove(t, account)
	r.Add(t, account)
	for _, role := range roles {
		binding := &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{GenerateName: name},
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role},
			Subjects:   []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: cluster.Namespace, Name: name}},
		}
		r.Add(t, binding)
	}
	return "Bearer " + r.As(t, name).BearerToken
}

func TestARequesterGetsADrainAndItsName(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("worker-1")
	token := caller(t, r, "pager", "nodekeeper-requester")

	var answer *httptest.ResponseRecorder
	cluster.Eventually(t, "the binding to take effect", func() bool {
		answer = ask(r, `{"node": "worker-1"}`, "Authorization", token)
		return answer.Code != http.StatusForbidden
	})
	require.Equal(t, http.StatusOK, answer.Code, answer.Body)
	d, uid := onlyDrain(t, r), r.Node("worker-1").UID
	assert.Equal(t, v1alpha1.NodeDrainSpec{
		NodeName: "worker-1", NodeUID: uid, Reason: "pager asked for it", Then: v1alpha1.ThenHold, Timeout: &metav1.Duration{Duration: time.Hour}, OnTimeout: v1alpha1.OnTimeoutStay,
	}, d.Spec)
	var reply event.Step
	require.NoError(t, json.Unmarshal(answer.Body.Bytes(), &reply))
	assert.Equal(t, event.Data{Node: "worker-1", NodeUID: uid, Drain: d.Name}, reply.Data)
	assert.Equal(t, []string{"Normal Intake: create NodeDrain " + d.Name + ": pager asked for it, by way of system:serviceaccount:nodekeeper:pager"}, r.Events(t, d.Name))

	again := ask(r, `{"node": "worker-1"}`, "Authorization", token)
	assert.Equal(t, http.StatusNoContent, again.Code)
	assert.Equal(t, "nothing to do: NodeDrain "+d.Name+" already exists", again.Header().Get(function.ReasonHeader))
}

func TestOnlyThoseWhoMayCreateDrainsAreServed(t *testing.T) {
	r := functiontest.New(t)
	r.Put(build.Node("worker-1", onInstance("i-0abc")))
	idle := caller(t, r, "idle")
	for kind, data := range map[event.Type]string{
		event.DrainRequested: `{"node": "worker-1"}`,
		event.CloudNotice:    build.SpotWarning("i-0abc", time.Now()),
	} {
		assertRefused(t, send(r, kind, data), http.StatusUnauthorized, "send the header `Authorization: Bearer TOKEN`, with a token that Kubernetes accepts")
		assertRefused(t, send(r, kind, data, "Authorization", "Bearer wrong"), http.StatusUnauthorized, "Kubernetes does not accept the bearer token")
		assertRefused(t, send(r, kind, data, "Authorization", idle), http.StatusForbidden,
			"system:serviceaccount:nodekeeper:idle may not request drains: bind them to the ClusterRole nodekeeper-intake-caller")
	}
	assert.Equal(t, http.StatusUnauthorized, ask(r, `{"node": "worker-2"}`).Code, "a stranger learns no node's name")
	assert.Empty(t, drains(t, r))
}

func TestAReviewThatFailsLetsNobodyIn(t *testing.T) {
	for _, review := range []string{"tokenreviews", "subjectaccessreviews"} {
		r := functiontest.New(t)
		r.Nodes("worker-1")
		r.Intercept = func(req *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
			if strings.HasSuffix(req.URL.Path, review) {
				return nil, errors.New("no route")
			}
			return send()
		}
		assert.Equal(t, http.StatusServiceUnavailable, ask(r, `{"node": "worker-1"}`, "Authorization", "Bearer "+r.Config.BearerToken).Code, review)
		assert.Empty(t, drains(t, r), review)
	}
}

func TestEightDeliveriesAtOnceMakeOneDrain(t *testing.T) {
	r, codes := trusting(t), make([]int, 8)
	var senders sync.WaitGroup
	for i := range codes {
		senders.Go(func() { codes[i] = ask(r, `{"node": "worker-1"}`).Code })
	}
	senders.Wait()
	assert.ElementsMatch(t, []int{200, 204, 204, 204, 204, 204, 204, 204}, codes)
	assert.Len(t, drains(t, r), 1)
}

func TestMoreThanHoldNeedsTheSetting(t *testing.T) {
	r := trusting(t)
	assertRefused(t, ask(r, `{"node": "worker-1", "then": "Reboot"}`), http.StatusForbidden,
		`outside requests may not ask for "Reboot": NODEKEEPER_INTAKE_THEN allows [Hold]`)
	assert.Empty(t, drains(t, r))

	r.Settings.IntakeThen = []v1alpha1.Then{v1alpha1.ThenHold, v1alpha1.ThenReboot}
	assert.Equal(t, http.StatusForbidden, ask(r, `{"node": "worker-1", "then": "Destroy"}`).Code)
	assert.Equal(t, http.StatusOK, ask(r, `{"node": "worker-1", "then": "reboot", "urgent": true}`).Code)
	d := onlyDrain(t, r)
	assert.Equal(t, v1alpha1.ThenReboot, d.Spec.Then)
	assert.True(t, d.Spec.Urgent)
}

func TestHoldsAreOneDrainButEachRebootIsItsOwn(t *testing.T) {
	r := trusting(t)
	r.Settings.IntakeThen = []v1alpha1.Then{v1alpha1.ThenHold, v1alpha1.ThenReboot}
	var codes []int
	for _, then := range []string{"Hold", "Reboot"} {
		for _, id := range []string{"a", "a", "b"} {
			codes = append(codes, ask(r, `{"node": "worker-1", "then": "`+then+`"}`, "Ce-Id", id).Code)
		}
	}
	assert.Equal(t, []int{200, 204, 204, 200, 204, 200}, codes)
}

func TestRequestsThatCannotBeMetAreRefusedWithTheReason(t *testing.T) {
	r := trusting(t)
	assertRefused(t, ask(r, `{"node": "worker-1", "nodeUID": "earlier"}`), http.StatusBadRequest, "the Node worker-1 no longer has the UID earlier")
	assertRefused(t, ask(r, `{"node": "database-server"}`), http.StatusBadRequest, "there is no Node database-server")
	assertRefused(t, ask(r, `{"node": "wroker-1"}`), http.StatusBadRequest, `there is no Node wroker-1; did you mean "worker-1"?`)
	assert.Equal(t, http.StatusBadRequest, ask(r, `{"node": "worker-1", "urgent": "yes"}`).Code)
	assertRefused(t, ask(r, `{"node": "worker-1"}`, "Ce-Time", "2020-01-02T03:04:05Z"), http.StatusBadRequest,
		"the event is stale: it is from 2020-01-02T03:04:05Z, and NODEKEEPER_INTAKE_MAX_AGE is 10m")
	assertRefused(t, ask(r, `{"node": "worker-1"}`, "Ce-Time", time.Now().Add(-5*time.Minute).Format(time.RFC3339)), http.StatusBadRequest,
		"the event is stale: it is older than the Node worker-1")
	assert.Empty(t, drains(t, r))
}

func TestTheSourcesOwnEventsAreNotRequests(t *testing.T) {
	r := trusting(t)
	assert.Equal(t, http.StatusNoContent, ask(r, `{"node": "worker-1", "drain": "by-hand"}`).Code)
	assert.Empty(t, r.Writes())
}

func TestAnInstanceForARemoteClusterKeepsItsRequests(t *testing.T) {
	r := trusting(t)
	r.Settings.Cluster = "edge"
	ask(r, "", "Ce-Subject", "worker-1")
	assert.Equal(t, "edge", onlyDrain(t, r).Spec.Cluster)
}
