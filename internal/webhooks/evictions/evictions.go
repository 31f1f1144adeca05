// Package evictions is the admission handler that has another tool's eviction wait while the pod's replacement starts.
// In any doubt it lets the eviction through.
package evictions

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/assists"
	"github.com/nodekeeper/nodekeeper/internal/model/eviction"
	"github.com/nodekeeper/nodekeeper/internal/model/fact"
	"github.com/nodekeeper/nodekeeper/internal/model/freezes"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/model/surge"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	// Path is where the webhook configuration expects the handler.
	Path = "/validate-eviction"
	// optOut is "false", as a label or an annotation, on a pod or a namespace that is never to be assisted.
	optOut = "nodekeeper.io/assist"
	// answerLimit is how long the handler may take, within the configuration's timeoutSeconds of 10.
	answerLimit = 8 * time.Second
)

// Rules returns the access that the handler needs.
func Rules() []rbacv1.PolicyRule {
	return append(assists.Rules(), kube.Allow("get", "pods"), kube.Allow("get", "namespaces"))
}

// Handler judges evictions. nodekeeper's own never reach it, because the configuration leaves them out.
type Handler struct {
	Client   client.Client
	Settings function.Settings
	Log      *slog.Logger
	Now      func() time.Time
}

// Handle implements admission.Handler.
func (h Handler) Handle(ctx context.Context, req admission.Request) admission.Response {
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	response, err := h.judge(ctx, req)
	if err != nil {
		h.Log.WarnContext(ctx, "cannot judge an eviction", "pod", req.Namespace+"/"+req.Name, "error", err)
		return admission.Allowed("").WithWarnings("nodekeeper cannot start a replacement first: " + text.Cause(err))
	}
	return response
}

func (h Handler) judge(ctx context.Context, req admission.Request) (admission.Response, error) {
	allowed := admission.Allowed("")
	var asked policyv1.Eviction
	if err := json.Unmarshal(req.Object.Raw, &asked); err != nil {
		return allowed, err
	}
	options := cmp.Or(asked.DeleteOptions, &metav1.DeleteOptions{})
	pod, node, err := h.find(ctx, req, options)
	if node == nil {
		return allowed, err
	}
	all, err := freezes.Read(ctx, h.Client)
	if frozen := (safety.Request{Operation: safety.Other, Node: node, Now: h.Now()}).Frozen(all); frozen != nil {
		return allowed.WithWarnings(text.Cut("nodekeeper has frozen "+node.Name+", and starts no replacement first: "+frozen.Message, 250)), nil
	}
	// `kubectl drain --dry-run=server` says so only in the Eviction.
	dryRun := h.Settings.DryRun || (req.DryRun != nil && *req.DryRun) || len(options.DryRun) > 0
	if err != nil || dryRun || surge.Key(pod) == "" || !nodes.BeingEmptied(node) {
		return allowed, err
	}
	request := assists.Request{By: text.Cut(req.UserInfo.Username, 250), At: metav1.NewTime(h.Now()), GracePeriodSeconds: options.GracePeriodSeconds}
	return h.assist(ctx, pod, node, request)
}

// find returns no Node if there is nothing that the eviction would stop.
func (h Handler) find(ctx context.Context, req admission.Request, options *metav1.DeleteOptions) (*corev1.Pod, *corev1.Node, error) {
	pod, err := kube.Find[corev1.Pod](ctx, h.Client, req.Namespace, req.Name)
	if pod == nil || pod.DeletionTimestamp != nil || pod.Spec.NodeName == "" {
		return nil, nil, err
	}
	if p := options.Preconditions; p != nil && p.UID != nil && *p.UID != pod.UID {
		return nil, nil, nil
	}
	node, err := kube.Find[corev1.Node](ctx, h.Client, "", pod.Spec.NodeName)
	return pod, node, err
}

// assist notes the request and refuses it, if the pod needs a replacement and still has time for one.
func (h Handler) assist(ctx context.Context, pod *corev1.Pod, node *corev1.Node, request assists.Request) (admission.Response, error) {
	allowed, noted := admission.Allowed(""), assists.RequestOf(pod)
	until := cmp.Or(noted, &request).At.Add(h.Settings.AssistTimeout)
	if !h.Now().Before(until) {
		return allowed, nil
	}
	namespace, err := kube.Find[corev1.Namespace](ctx, h.Client, "", pod.Namespace)
	if namespace == nil || optsOut(namespace) || optsOut(pod) {
		return allowed, err
	}
	decided, workload, err := assists.Decide(ctx, h.Client, node, []*corev1.Pod{pod}, h.Now())
	if err != nil || workload.Unreadable {
		return allowed, cmp.Or(err, errors.New(eviction.NoRights))
	}
	v, doing := decided.Verdicts[0], "nodekeeper is starting a replacement for pod "+pods.Name(pod)+" first"
	switch {
	case v.NotSurged != "" && pods.Serving(pod):
		return allowed.WithWarnings(text.Cut("pod "+pods.Name(pod)+" goes without a replacement, because "+v.NotSurged, 250)), nil
	case v.AwaitsReplacement():
		doing = v.Blocker.Message
	case v.Outcome != eviction.Surge:
		return allowed, nil
	}
	if noted == nil {
		// The patch has no resourceVersion, because a kubelet's write in between must not let the eviction through.
		if err := h.Client.Patch(ctx, assists.Noted(pod, &request), client.MergeFrom(pod)); err != nil {
			return allowed, err
		}
		h.Log.InfoContext(ctx, "eviction put off", "pod", pods.Name(pod), "node", node.Name, "user", request.By)
	}
	// Evictors try again after a 429. Any other refusal ends an upgrade on AKS.
	refused := admission.Denied(fmt.Sprintf("%s. Keep trying: it goes when another replica is Ready, or may be evicted without one from %s", doing, text.Time(until)))
	refused.Result.Code, refused.Result.Reason = http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests
	return refused, nil
}

func optsOut(obj client.Object) bool {
	return fact.Withholds(obj.GetLabels(), optOut) || fact.Withholds(obj.GetAnnotations(), optOut)
}
