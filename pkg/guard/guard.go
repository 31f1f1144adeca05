// Package guard is the admission handler that refuses to delete a Node that is still alive.
package guard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/nodekeeper/nodekeeper/internal/machines"
	"github.com/nodekeeper/nodekeeper/internal/metrics"
	"github.com/nodekeeper/nodekeeper/internal/nodes"
	"github.com/nodekeeper/nodekeeper/internal/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// Path is where the webhook configuration expects the guard.
const Path = "/validate-node-deletion"

// providerLimit leaves time to answer within the configuration's timeoutSeconds of 10.
const providerLimit = 6 * time.Second

// Guard judges the deletion of Nodes. It implements admission.Handler. Only Reader is required.
type Guard struct {
	// Reader lists a node's pods, by the field spec.nodeName, and gets Nodes and their Leases.
	Reader   client.Reader
	Provider provider.Provider
	// Allow lists the users and groups that may delete any Node.
	Allow []string
	// OrphansOnly warns, instead of denying, where a live node is not an orphan.
	OrphansOnly bool
	// DryRun warns wherever it would deny.
	DryRun bool
	Log    *slog.Logger
}

// verdict is the rule that decided and, unless it allows, what to tell the person.
type verdict struct {
	rule, objection string
	onlyWarn        bool
}

// Handle implements admission.Handler.
func (g Guard) Handle(ctx context.Context, req admission.Request) admission.Response {
	if req.Operation != admissionv1.Delete || req.Kind.Group != "" || req.Kind.Kind != "Node" {
		return admission.Allowed("the guard judges only the deletion of Nodes")
	}
	// The deletion of a collection comes once for each Node, with no name in the request.
	var node corev1.Node
	if err := json.Unmarshal(req.OldObject.Raw, &node); err != nil || node.Name == "" {
		return admission.Errored(http.StatusBadRequest, errors.Join(errors.New("the request's oldObject is not a Node"), err))
	}
	v := g.judge(ctx, &node, req)
	outcome, response := "deny", admission.Denied(text.Line(v.objection))
	switch {
	case v.objection == "":
		outcome, response = "allow", admission.Allowed(v.rule)
	case v.onlyWarn || g.DryRun:
		outcome, response = "warn", admission.Allowed(v.rule).WithWarnings(text.Line(v.objection))
	}
	metrics.GuardVerdict(outcome, v.rule)
	if g.Log != nil {
		g.Log.InfoContext(ctx, "deletion judged", "node", node.Name, "user", req.UserInfo.Username, "verdict", outcome, "rule", v.rule)
	}
	return response
}

// judge applies the rules in order. The exemptions are also the configuration's matchConditions.
func (g Guard) judge(ctx context.Context, node *corev1.Node, req admission.Request) verdict {
	switch user := req.UserInfo; {
	case node.Annotations[v1alpha1.AnnotationAllowDelete] == "true":
		return verdict{rule: "annotated"}
	case node.DeletionTimestamp != nil || slices.Contains(node.Finalizers, nodes.KarpenterFinalizer):
		return verdict{rule: "terminating"}
	case slices.ContainsFunc(g.Allow, func(name string) bool { return name == user.Username || slices.Contains(user.Groups, name) }):
		return verdict{rule: "allow-list"}
	case !nodes.Ready(node):
		return g.judgeNotReady(ctx, node, g.DryRun || (req.DryRun != nil && *req.DryRun))
	}
	if rule, objection := g.askProvider(ctx, node); objection != "" {
		return verdict{rule: rule, objection: objection + " " + override(node)}
	}
	onNode, err := pods.OnNode(ctx, g.Reader, node.Name)
	atRisk := pods.Names(pods.Filter(onNode, mustMove))
	risk := "is not cordoned"
	switch {
	case err != nil:
		risk = "its pods cannot be listed (" + text.Cause(err) + ")"
	case len(atRisk) > 0:
		risk = fmt.Sprintf("runs %s (%s)", text.Count(len(atRisk), "pod"), text.List(atRisk))
	case node.Spec.Unschedulable:
		return verdict{rule: "drained"}
	}
	return verdict{rule: "in-use", onlyWarn: g.OrphansOnly, objection: fmt.Sprintf(
		"Node %s is Ready and %s. The safe way: nodekeeper drain %[1]s --then DeleteNode. %[3]s", node.Name, risk, override(node))}
}

func override(node *corev1.Node) string {
	return fmt.Sprintf("To delete it anyway: kubectl annotate node %s %s=true", node.Name, v1alpha1.AnnotationAllowDelete)
}

// mustMove leaves out the pods that Cluster API's drain skips, as ours does: it deletes the Node next.
func mustMove(pod *corev1.Pod) bool {
	return pods.Movable(pod) && pod.Labels["cluster.x-k8s.io/drain"] != "skip"
}

// lookUp returns provider.ErrNotMine if there is no provider.
func (g Guard) lookUp(ctx context.Context, node *corev1.Node) (provider.Machine, error) {
	if g.Provider == nil {
		return provider.Machine{}, provider.ErrNotMine
	}
	ctx, cancel := context.WithTimeout(ctx, providerLimit)
	defer cancel()
	return machines.Ask(ctx, g.Provider, node)
}

func (g Guard) askProvider(ctx context.Context, node *corev1.Node) (rule, objection string) {
	switch machine, err := g.lookUp(ctx, node); {
	case errors.Is(err, provider.ErrNotMine):
	case err != nil:
		return "provider-error", fmt.Sprintf("Node %s is Ready, and the provider cannot say whether its machine exists (%s). Try again when it can.", node.Name, text.Cause(err))
	case machine.State == provider.Gone:
		return "orphan", fmt.Sprintf("Node %s is still Ready, yet the provider has no machine for it. Either the inventory is wrong: mend it; "+
			"or the kubelet has only just stopped: wait, and nodekeeper will delete the Node.", node.Name)
	}
	return "", ""
}
