package cleanup

import (
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// free does for a deleted Node what the out-of-service taint would have done.
func free(d *nodes.Deleted, now time.Time) function.Plan {
	proof := d.Proof(now)
	if proof == "" {
		return function.Wait(time.Time{}, "the Node is deleted, and there is no proof that its machine is off, so its pods and volumes are left to Kubernetes")
	}
	plan, evidence := function.Plan{Object: d.Node, About: nodes.About(d.Node)}, "its Node is deleted, and "+string(proof)
	for _, pod := range d.Pods {
		plan.Actions = append(plan.Actions, function.Delete("force-delete", pod, evidence, client.GracePeriodSeconds(0)))
	}
	// Kubernetes would attach a volume again for a pod that is still bound to the node.
	if len(d.Pods) == 0 {
		for _, attachment := range d.Attachments {
			plan.Actions = append(plan.Actions, function.Delete("delete", attachment, evidence))
		}
	}
	for i, action := range plan.Actions {
		action.Independent, action.Disruption = true, "Failover"
		plan.Actions[i] = safety.Request{Operation: safety.Free, Node: d.Node, Now: now}.Guard(action, nil)
	}
	return plan
}
