// Package assists is what the eviction webhook and the function assist agree on: the request that one notes on a pod
// for the other, and which pods need a replacement first. Nothing here says how a request comes to be made.
package assists

import (
	"context"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/eviction"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/model/surge"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// Request is another tool's eviction of a pod, which has been refused for now.
type Request struct {
	// By is the evictor's name, as the API server gave it.
	By string      `json:"by"`
	At metav1.Time `json:"at"`
	// GracePeriodSeconds is what the evictor asked for, if anything.
	GracePeriodSeconds *int64 `json:"gracePeriodSeconds,omitempty"`
	// ReadyAt is since when the pod has had a Ready replacement.
	ReadyAt *metav1.Time `json:"readyAt,omitempty"`
}

// Rules returns the access that it takes to note a request, and to call [Decide].
func Rules() []rbacv1.PolicyRule {
	// This resource exists only in RBAC. The policy in deploy/rbac/pods.yaml lets nobody else write a request.
	note := rbacv1.PolicyRule{APIGroups: []string{v1alpha1.GroupVersion.Group}, Resources: []string{"evictionnotes"}, Verbs: []string{"create"}}
	return append(surge.Rules(), note, kube.Allow("get", "nodes"), kube.Allow("list", "pods"), kube.Allow("list", "poddisruptionbudgets"), kube.Allow("list", "freezes"))
}

// RequestOf returns the request that is noted on a pod, or nil if there is none that can be read.
func RequestOf(pod *corev1.Pod) *Request {
	var r Request
	if !metav1.HasLabel(pod.ObjectMeta, v1alpha1.LabelAssisted) || json.Unmarshal([]byte(pod.Annotations[v1alpha1.AnnotationEvictionRequest]), &r) != nil {
		return nil
	}
	return &r
}

// Noted returns a copy of the pod with that request, or with none.
func Noted(pod *corev1.Pod, r *Request) *corev1.Pod {
	after := pod.DeepCopy()
	if r == nil {
		delete(after.Labels, v1alpha1.LabelAssisted)
		delete(after.Annotations, v1alpha1.AnnotationEvictionRequest)
		return after
	}
	raw, _ := json.Marshal(r) // Its fields always encode.
	metav1.SetMetaDataLabel(&after.ObjectMeta, v1alpha1.LabelAssisted, "true")
	metav1.SetMetaDataAnnotation(&after.ObjectMeta, v1alpha1.AnnotationEvictionRequest, string(raw))
	return after
}

// List returns the pods that have a request noted, and are not yet shutting down.
func List(ctx context.Context, r client.Reader, opts ...client.ListOption) ([]*corev1.Pod, error) {
	noted, err := pods.List(ctx, r, append(opts, client.HasLabels{v1alpha1.LabelAssisted})...)
	return pods.Filter(noted, func(p *corev1.Pod) bool { return p.DeletionTimestamp == nil }), err
}

// Decide returns what a drain with `surge: true` would do with these pods of one Deployment, and what it has read of that.
func Decide(ctx context.Context, r client.Reader, node *corev1.Node, evicted []*corev1.Pod, now time.Time) (eviction.Decision, surge.Workload, error) {
	in := eviction.Input{
		// The evictor has weighed the pods' opt-outs already, and has its own time-out.
		Spec: v1alpha1.NodeDrainSpec{Urgent: true}, Deadline: now.AddDate(2, 0, 0),
		Node: node, Pods: evicted, Surge: function.SurgeOn, Progress: &v1alpha1.Progress{},
	}
	for _, pod := range evicted {
		if request := RequestOf(pod); request != nil && request.ReadyAt != nil {
			in.Progress.Replacements = append(in.Progress.Replacements, v1alpha1.Replacement{Pod: pods.Name(pod), ReadyAt: *request.ReadyAt})
		}
	}
	var err error
	in.PDBs, err = eviction.ReadPDBs(ctx, r, evicted)
	if err != nil {
		return eviction.Decision{}, surge.Workload{}, err
	}
	err = in.ReadReplicas(ctx, r, now)
	return eviction.Decide(in, now), in.Replicas[surge.Key(evicted[0])].Workload, err
}
