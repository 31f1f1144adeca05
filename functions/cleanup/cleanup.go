// Package cleanup frees the pods and volumes of a deleted Node, and removes what nodekeeper kept about it.
package cleanup

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// New returns the function.
func New(env function.Env) function.Function {
	c := cleaner{env}
	return function.Function{
		Name:    "cleanup",
		Summary: "Frees a deleted Node's pods and volumes on proof of power-off. Then removes its NodeMachine, and nodekeeper's own finished drains of it.",
		Takes:   []event.Type{event.NodeDeleted},
		About:   function.Node,
		Remote:  true,
		ClusterRules: []rbacv1.PolicyRule{
			kube.Allow("get", "nodes"),
			kube.Allow("get delete", "nodemachines"),
			kube.Allow("list delete", "nodedrains"),
			kube.Allow("list delete", "pods"),
			kube.Allow("list delete", "volumeattachments"),
			kube.Allow("list", "freezes"),
			kube.Allow("create", "nodedisruptions"),
			kube.Allow("create", "events"),
		},
		Plan: safety.UnlessFrozen(safety.Free, "", function.Steps(c.read, c.decide)),
	}
}

type cleaner struct{ function.Env }

type state struct {
	about  event.Data
	record *v1alpha1.NodeMachine
	drains []*v1alpha1.NodeDrain
	node   *corev1.Node
	// deleted is set while pods or volumes are still bound to a Node that is gone.
	deleted *nodes.Deleted
}

// read takes the Node last. What was there before it was read, under another UID, cannot be a newer Node's.
func (c cleaner) read(ctx context.Context, r client.Reader, about event.Data) (s state, err error) {
	s.about = about
	if c.Cluster == "" {
		s.record, err = kube.Find[v1alpha1.NodeMachine](ctx, r, "", about.Node)
		if err != nil {
			return s, err
		}
	}
	s.drains, err = drains.OfNode(ctx, r, c.Cluster, about.Node)
	if err != nil {
		return s, err
	}
	s.node, err = kube.Find[corev1.Node](ctx, r, "", about.Node)
	if s.node == nil && err == nil {
		s.deleted, err = nodes.ReadDeleted(ctx, r, c.Env, s.record)
	}
	return s, err
}

func (c cleaner) decide(s state, now time.Time) function.Plan {
	if s.deleted != nil {
		return free(s.deleted, now)
	}
	plan := function.Idle("nothing is left of a deleted Node")
	remove := func(obj client.Object, uid types.UID) {
		if (s.node != nil && s.node.UID == uid) || obj.GetDeletionTimestamp() != nil {
			return
		}
		action := function.Delete("remove", obj, "its Node is gone")
		action.Independent, action.InDryRun = true, obj == client.Object(s.record)
		plan.Actions = append(plan.Actions, action)
		plan.About = event.Data{Node: s.about.Node, NodeUID: uid}
		plan.Object = &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: s.about.Node, UID: uid}}
	}
	if s.record != nil {
		remove(s.record, s.record.Spec.NodeUID)
	}
	for _, d := range s.drains {
		// finish has yet to complete a hook that is still on its drain.
		hooked := metav1.HasAnnotation(d.ObjectMeta, v1alpha1.AnnotationHook) && c.HasProvider() && c.Cluster == ""
		// A drain that broke its node is what keeps its group's rollout stopped.
		if drains.Own(d) && drains.Finished(d) && !hooked && !drains.BrokeNode(d, false) {
			remove(d, drains.About(d).NodeUID)
		}
	}
	return plan
}
