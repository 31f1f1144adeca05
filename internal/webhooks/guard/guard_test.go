package guard_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/internal/webhooks/guard"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

// answer is a provider that always says the same.
type answer struct {
	state provider.State
	err   error
}

func (a answer) Lookup(context.Context, provider.Node) (provider.Machine, error) {
	return provider.Machine{State: a.state}, a.err
}

// podList is a reader that has only pods. A nil one cannot list them.
type podList []*corev1.Pod

func (podList) Get(context.Context, client.ObjectKey, client.Object, ...client.GetOption) error {
	return errors.ErrUnsupported
}

func (l podList) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	if l == nil {
		return errors.New("timed out")
	}
	into, ok := list.(*corev1.PodList)
	if !ok {
		return nil
	}
	for _, pod := range l {
		into.Items = append(into.Items, *pod)
	}
	return nil
}

func deletion(t testing.TB, node *corev1.Node) admission.Request {
	t.Helper()
	raw, err := json.Marshal(node)
	require.NoError(t, err)
	return admission.Request{AdmissionRequest: admissionv1.AdmissionRequest{
		UID: "1", Operation: admissionv1.Delete, Kind: metav1.GroupVersionKind{Version: "v1", Kind: "Node"}, OldObject: runtime.RawExtension{Raw: raw},
		UserInfo: authenticationv1.UserInfo{Username: "ada", Groups: []string{"system:masters", "ops"}},
	}}
}

func describe(r admission.Response) string {
	switch {
	case !r.Allowed:
		return "deny: " + r.Result.Message
	case len(r.Warnings) > 0:
		return "warn: " + strings.Join(r.Warnings, "\n")
	}
	return "allow"
}

func TestEveryRowOfTheTable(t *testing.T) {
	const (
		anyway  = " To delete it anyway: kubectl annotate node n1 nodekeeper.io/allow-delete=true"
		safeWay = ". The safe way: nodekeeper drain n1 --then DeleteNode." + anyway
		inUse   = "Node n1 is Ready and runs 2 pods (default/web-1, shop/db-0)" + safeWay
		orphan  = "Node n1 is still Ready, yet the provider has no machine for it. Either the inventory is wrong: fix it; " +
			"or the kubelet has only just stopped: wait, and nodekeeper will delete the Node." + anyway
		unanswered = "Node n1 is Ready, and the provider cannot say whether its machine exists (throttled). Try again when it can." + anyway
	)
	busy := podList{build.Pod("shop/db-0", "n1", build.Stateful), build.Pod("web-1", "n1"), build.Pod("logs-1", "n1", build.Daemon)}
	drained := podList{
		build.Pod("logs-1", "n1", build.Daemon), build.Pod("etcd", "n1", build.Mirror), build.Pod("job-1", "n1", build.Succeeded),
		build.Pod("agent-1", "n1", build.Label("cluster.x-k8s.io/drain", "skip")),
	}
	overdue := build.With(func(p *corev1.Pod) { p.DeletionTimestamp = new(metav1.Unix(1, 0)) })
	stuck, stuckStateful := podList{build.Pod("web-1", "n1", overdue)}, podList{build.Pod("db-0", "n1", build.Stateful, overdue)}
	gone, broken, foreign := answer{state: provider.Gone}, answer{err: errors.New("throttled")}, answer{err: provider.ErrNotMine}
	strict := guard.Guard{Reader: busy, Provider: gone}
	ready := func(status corev1.ConditionStatus) build.Option {
		return build.With(func(n *corev1.Node) { n.Status.Conditions[0].Status = status })
	}
	live := ready(corev1.ConditionTrue)

	for name, c := range map[string]struct {
		guard guard.Guard
		node  build.Option
		want  string
	}{
		"Ready is False":           {strict, ready(corev1.ConditionFalse), "allow"},
		"Ready is Unknown":         {strict, ready(corev1.ConditionUnknown), "allow"},
		"Ready is absent":          {strict, build.With(func(n *corev1.Node) { n.Status.Conditions = nil }), "allow"},
		"annotated":                {strict, build.Annotation(v1alpha1.AnnotationAllowDelete, "true"), "allow"},
		"annotated false":          {strict, build.Annotation(v1alpha1.AnnotationAllowDelete, "false"), "deny: " + orphan},
		"already being deleted":    {strict, build.With(func(n *corev1.Node) { n.DeletionTimestamp = new(metav1.Now()) }), "allow"},
		"Karpenter's":              {strict, build.Finalizer("karpenter.sh/termination"), "allow"},
		"another finalizer":        {strict, build.Finalizer("example.com/keep"), "deny: " + orphan},
		"user on the allow list":   {guard.Guard{Provider: gone, Allow: []string{"ada"}}, live, "allow"},
		"group on the allow list":  {guard.Guard{Provider: gone, Allow: []string{"bob", "ops"}}, live, "allow"},
		"others on the allow list": {guard.Guard{Provider: gone, Allow: []string{"bob", "ad"}}, live, "deny: " + orphan},
		"drained orphan":           {guard.Guard{Reader: drained, Provider: gone}, build.Cordoned, "deny: " + orphan},
		"provider fails":           {guard.Guard{Reader: drained, Provider: broken}, build.Cordoned, "deny: " + unanswered},
		"drained":                  {guard.Guard{Reader: drained, Provider: answer{state: provider.Running}}, build.Cordoned, "allow"},
		"drained, no provider":     {guard.Guard{Reader: drained}, build.Cordoned, "allow"},
		"drained, not claimed":     {guard.Guard{Reader: drained, Provider: foreign}, build.Cordoned, "allow"},
		"empty but not cordoned":   {guard.Guard{Reader: drained}, live, "deny: Node n1 is Ready and is not cordoned" + safeWay},
		"cordoned but not empty":   {guard.Guard{Reader: busy}, build.Cordoned, "deny: " + inUse},
		"a pod is stuck":           {guard.Guard{Reader: stuck}, build.Cordoned, "warn: Node n1 is drained, but deleting it takes down 1 pod (default/web-1)."},
		"a stateful pod is stuck":  {guard.Guard{Reader: stuckStateful}, build.Cordoned, "deny: Node n1 is Ready and runs 1 pod (default/db-0)" + safeWay},
		"pods cannot be listed":    {guard.Guard{Reader: podList(nil)}, build.Cordoned, "deny: Node n1 is Ready and its pods cannot be listed (listing pods: timed out)" + safeWay},
		"scope orphans, in use":    {guard.Guard{Reader: busy, OrphansOnly: true}, live, "warn: " + inUse},
		"scope orphans, orphan":    {guard.Guard{Provider: gone, OrphansOnly: true}, live, "deny: " + orphan},
		"scope orphans, no answer": {guard.Guard{Provider: broken, OrphansOnly: true}, live, "deny: " + unanswered},
		"dry run":                  {guard.Guard{Provider: gone, DryRun: true}, live, "warn: " + orphan},
	} {
		assert.Equal(t, c.want, describe(c.guard.Handle(t.Context(), deletion(t, build.Node("n1", c.node)))), name)
	}
}

func TestADoubtfulAnswerThatTheMachineIsOffGetsAWarning(t *testing.T) {
	node, pod := build.Node("n1", build.Unreachable), build.Pod("db-0", "n1", build.Stateful)
	lease := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: corev1.NamespaceNodeLease, Name: "n1"},
		Spec:       coordinationv1.LeaseSpec{RenewTime: new(metav1.NowMicro()), LeaseDurationSeconds: new(int32(40))},
	}
	disputed := &v1alpha1.NodeMachine{
		ObjectMeta: metav1.ObjectMeta{Name: "n1"},
		Spec:       v1alpha1.NodeMachineSpec{NodeUID: node.UID},
		Status:     v1alpha1.NodeMachineStatus{Disputed: true},
	}
	for name, c := range map[string]struct {
		provider provider.Provider
		other    client.Object
	}{
		"every machine is said to be gone":       {answer{state: provider.Gone}, build.Node("n2")},
		"the kubelet renews its Lease":           {answer{state: provider.Stopped}, lease},
		"it was called off while it was running": {answer{state: provider.Stopped}, disputed},
		"the second answer differs":              {&answers{provider.Stopped, provider.Changing}, build.Node("n2")},
	} {
		reader := fake.NewClientBuilder().WithScheme(kube.Scheme()).WithObjects(node, pod, c.other).
			WithIndex(pod, "spec.nodeName", func(client.Object) []string { return []string{"n1"} }).Build()
		verdict := describe(guard.Guard{Reader: reader, Provider: c.provider}.Handle(t.Context(), deletion(t, node)))
		assert.Contains(t, verdict, "warn: Node n1 is not Ready, but default/db-0 may still be running there", name)
	}
}

// answers is a provider that gives each of its states once.
type answers []provider.State

func (a *answers) Lookup(context.Context, provider.Node) (provider.Machine, error) {
	state := (*a)[0]
	*a = (*a)[1:]
	return provider.Machine{State: state}, nil
}

type hanging struct{}

func (hanging) Lookup(ctx context.Context, _ provider.Node) (provider.Machine, error) {
	<-ctx.Done()
	return provider.Machine{}, ctx.Err()
}

func TestAProviderThatHangsIsNamedBeforeTheAPIServerGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		response := guard.Guard{Provider: hanging{}}.Handle(t.Context(), deletion(t, build.Node("n1")))
		assert.Contains(t, describe(response), "deny: Node n1 is Ready, and the provider cannot say whether its machine exists (context deadline exceeded)")
		assert.Less(t, time.Since(began), 10*time.Second, "on the virtual clock")
	})
}

func TestOnlyTheDeletionOfKubernetesNodesIsJudged(t *testing.T) {
	for _, change := range []func(*admission.Request){
		func(r *admission.Request) { r.Operation = admissionv1.Update },
		func(r *admission.Request) { r.Kind.Kind = "Pod" },
		func(r *admission.Request) { r.Kind.Group = "longhorn.io" },
	} {
		req := deletion(t, build.Node("n1"))
		change(&req)
		assert.Equal(t, "allow", describe(guard.Guard{Reader: podList{}}.Handle(t.Context(), req)))
	}
}

func TestARequestWithoutItsNodeIsRefused(t *testing.T) {
	for _, raw := range []string{"", "null", "{}", "[]", `{"metadata": {"name": 1}}`} {
		req := deletion(t, nil)
		req.OldObject.Raw = []byte(raw)
		assert.Contains(t, describe(guard.Guard{}.Handle(t.Context(), req)), "deny: the request's oldObject is not a Node", raw)
	}
}

func FuzzAdmission(f *testing.F) {
	review, err := json.Marshal(admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"},
		Request:  new(deletion(f, build.Node("n1")).AdmissionRequest),
	})
	require.NoError(f, err)
	for _, seed := range []string{
		string(review), string(review[:len(review)/2]), strings.ReplaceAll(string(review), `"n1"`, `"n1\u001b[2J\n"`), "", "{}", "null",
		`{"request": null}`, `{"request": {"operation": "DELETE", "kind": {"kind": "Node"}, "oldObject": 7}}`,
	} {
		f.Add([]byte(seed))
	}
	webhook := &admission.Webhook{Handler: guard.Guard{Reader: podList{}}, RecoverPanic: new(false)}
	f.Fuzz(func(t *testing.T, body []byte) {
		req, w := httptest.NewRequest(http.MethodPost, guard.Path, bytes.NewReader(body)), httptest.NewRecorder()
		req.Header.Set("Content-Type", "application/json")
		webhook.ServeHTTP(w, req)

		var got admissionv1.AdmissionReview
		require.NoError(t, json.Unmarshal(w.Body.Bytes(), &got))
		if result := got.Response.Result; result.Code == http.StatusForbidden {
			require.Equal(t, text.Line(result.Message), result.Message, "a denial is safe to print")
		} else if !got.Response.Allowed {
			require.NotEmpty(t, result.Message)
		}
	})
}
