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

	"github.com/nodekeeper/nodekeeper/internal/model/fact"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// Path is where the webhook configuration expects the guard.
const Path = "/validate-node-deletion"

// answerLimit is how long the guard may take, within the configuration's timeoutSeconds of 10.
const answerLimit = 8 * time.Second

// Guard judges the deletion of Nodes. It implements admission.Handler. Only Reader is required.
type Guard struct {
	// Reader lists a node's pods, by the field spec.nodeName, and its NodeDrains if it may. It also reads Nodes, and gets their Leases.
	Reader   client.Reader
	Provider provider.Provider
	// Allow lists the users and groups that may delete any Node.
	Allow []string
	// OrphansOnly warns, instead of denying, where a live node is not an orphan.
	OrphansOnly bool
	// DryRun warns wherever it would deny.
	DryRun bool
	Log    *slog.Logger
	// Observe is told of each verdict (allow, warn or deny), and of the rule that decided.
	Observe func(verdict, rule string)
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
	if g.Observe != nil {
		g.Observe(outcome, v.rule)
	}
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
	case isGraceful(node):
		return verdict{rule: "terminating"}
	case slices.ContainsFunc(g.Allow, func(name string) bool { return name == user.Username || slices.Contains(user.Groups, name) }):
		return verdict{rule: "allow-list"}
	}
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	facts := inspect(ctx, g.Reader, g.Provider, node)
	if facts.Ready {
		return g.judgeReady(node, facts)
	}
	if dryRun := g.DryRun || (req.DryRun != nil && *req.DryRun); facts.Running == fact.No && !dryRun {
		awaitDetach(ctx, g.Reader, node.Name)
	}
	return g.judgeNotReady(node, facts)
}

// judgeReady lets a Ready node be deleted only once it is drained.
func (g Guard) judgeReady(node *corev1.Node, facts nodeFacts) verdict {
	risk := "is not cordoned"
	switch {
	case facts.ProviderError != nil:
		return verdict{rule: "provider-error", objection: fmt.Sprintf(
			"Node %s is Ready, and the provider cannot say whether its machine exists (%s). Try again when it can. %s", node.Name, text.Cause(facts.ProviderError), override(node))}
	case facts.Orphan:
		return verdict{rule: "orphan", objection: fmt.Sprintf("Node %s is still Ready, yet the provider has no machine for it. Either the inventory is wrong: fix it; "+
			"or the kubelet has only just stopped: wait, and nodekeeper will delete the Node. %s", node.Name, override(node))}
	case facts.PodsError != nil:
		risk = "its pods cannot be listed (" + text.Cause(facts.PodsError) + ")"
	case len(facts.Pods) > 0:
		risk = fmt.Sprintf("runs %s (%s)", text.Count(len(facts.Pods), "pod"), text.List(facts.Pods))
	case len(facts.Leftovers) > 0:
		return verdict{rule: "drained", onlyWarn: true, objection: fmt.Sprintf("Node %s is drained, but deleting it takes down %s (%s).",
			node.Name, text.Count(len(facts.Leftovers), "pod"), text.List(facts.Leftovers))}
	case node.Spec.Unschedulable:
		return verdict{rule: "drained"}
	}
	return verdict{rule: "in-use", onlyWarn: g.OrphansOnly, objection: fmt.Sprintf(
		"Node %s is Ready and %s. The safe way: nodekeeper drain %[1]s --then DeleteNode. %[3]s", node.Name, risk, override(node))}
}

// judgeNotReady keeps a Node that may only be cut off. Deleting it would start its stateful pods
// elsewhere, while the old ones still write.
func (g Guard) judgeNotReady(node *corev1.Node, facts nodeFacts) verdict {
	risk := fmt.Sprintf("Node %s is not Ready, but %s may still be running there, and deleting the Node would start a second copy",
		node.Name, text.List(facts.StatefulPods))
	switch {
	case facts.PodsError != nil:
		return verdict{rule: "may-be-running", onlyWarn: true, objection: fmt.Sprintf(
			"Node %s is not Ready, and its pods cannot be listed (%s).", node.Name, text.Cause(facts.PodsError))}
	case facts.Running == fact.No, len(facts.StatefulPods) == 0:
		return verdict{rule: "not-ready"}
	case facts.Running == fact.Yes:
		return verdict{rule: "running", onlyWarn: g.OrphansOnly, objection: fmt.Sprintf("%s: the provider says that the machine is running. "+
			"Power the machine off; if you know that the machine is off, run `nodekeeper fence %s`. %s", risk, node.Name, override(node))}
	}
	return verdict{rule: "may-be-running", onlyWarn: true, objection: risk + ": it is not known whether the machine is off."}
}

func override(node *corev1.Node) string {
	return fmt.Sprintf("To delete it anyway: kubectl annotate node %s %s=true", node.Name, v1alpha1.AnnotationAllowDelete)
}
