package function_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// A function of your own is a read and a decision. This one labels a failed node for a technician.
func Example() {
	read := func(ctx context.Context, r client.Reader, about event.Data) (*corev1.Node, error) {
		node := &corev1.Node{}
		return node, client.IgnoreNotFound(r.Get(ctx, client.ObjectKey{Name: about.Node}, node))
	}
	decide := func(node *corev1.Node, _ time.Time) function.Plan {
		// The event is only a hint: the node may have gone, or recovered, since it was sent.
		failed := slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeUnreachable })
		if !failed || node.Labels["example.com/inspect"] != "" {
			return function.Idle("no label is missing")
		}
		after := node.DeepCopy()
		metav1.SetMetaDataLabel(&after.ObjectMeta, "example.com/inspect", "true")
		return function.Plan{Actions: function.Patch("label", node, after, "it is unreachable")}
	}
	inspect := function.Function{
		Name: "inspect", Takes: []event.Type{event.NodeNotReady}, About: function.Node, Plan: function.Steps(read, decide),
	}

	// In a real program the client comes from client.New, and the handler goes to an http.Server.
	cluster := fake.NewClientBuilder().WithObjects(&corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "worker-1"},
		Spec:       corev1.NodeSpec{Taints: []corev1.Taint{{Key: corev1.TaintNodeUnreachable}}},
	}).Build()
	handler := function.NewHandler(&function.Runner{Client: cluster, Log: slog.New(slog.DiscardHandler)}, inspect)

	for range 2 {
		req := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(
			`{"specversion": "1.0", "id": "1", "source": "me", "type": "io.nodekeeper.node-not-ready", "subject": "worker-1"}`))
		req.Header.Set("Content-Type", "application/cloudevents+json")
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, req)
		fmt.Println(w.Code, w.Body.String()+w.Header().Get(function.ReasonHeader))
	}
	// Output:
	// 200 {"node":"worker-1","actions":[{"function":"inspect","verb":"label","object":"Node worker-1","evidence":"it is unreachable"}]}
	// 204 nothing to do: no label is missing
}
