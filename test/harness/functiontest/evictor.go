package functiontest

import (
	"encoding/json"
	"log/slog"

	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/webhooks/evictions"
)

// Evictor is the other tool that AskToEvict plays.
const Evictor = "upgrader"

// AskToEvict returns the eviction webhook's answer to another tool. It evicts nothing, and Intercept does not see its calls.
func (h *Harness) AskToEvict(pod *corev1.Pod, options *metav1.DeleteOptions) admission.Response {
	h.t.Helper()
	c, err := kube.Connect(h.account("guard"), nil, 10000)
	require.NoError(h.t, err)
	return h.AskToEvictThrough(c, pod, options)
}

// AskToEvictThrough is AskToEvict for a webhook that has that client.
func (h *Harness) AskToEvictThrough(c client.Client, pod *corev1.Pod, options *metav1.DeleteOptions) admission.Response {
	h.t.Helper()
	raw, err := json.Marshal(policyv1.Eviction{DeleteOptions: options})
	require.NoError(h.t, err)
	handler := evictions.Handler{Client: c, Settings: h.settings(), Log: slog.New(slog.DiscardHandler), Now: h.Now}
	return handler.Handle(h.t.Context(), admission.Request{AdmissionRequest: admissionv1.AdmissionRequest{
		Namespace: pod.Namespace, Name: pod.Name, UserInfo: authenticationv1.UserInfo{Username: Evictor}, Object: runtime.RawExtension{Raw: raw},
	}})
}
