package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/app/access"
	"github.com/nodekeeper/nodekeeper/internal/app/settings"
	"github.com/nodekeeper/nodekeeper/internal/engine"
	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/install"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/internal/version"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

const staleSettings = "nodekeeper runs with other settings than those in its ConfigMap"

// installation is what more than one check reads.
type installation struct {
	*operator
	config settings.Settings
	// caveat is set if config may not be what the ConfigMap says.
	caveat    string
	leader    *engine.Leader
	leaderErr error
	// machines leaves out the virtual Nodes, which no provider is expected to know.
	machines corev1.NodeList
	// records has the NodeMachine of each Node that has one.
	records  map[string]*v1alpha1.NodeMachine
	nodesErr error
	// recordsErr is also set if the Nodes could not be read.
	recordsErr error
	// unanswered names the machines that were to be looked up again, and have not been yet.
	unanswered []string
	// notAsked is a remark for when none could be.
	notAsked string
}

func (o *operator) readInstallation(ctx context.Context) *installation {
	i, snapshot := &installation{operator: o, records: map[string]*v1alpha1.NodeMachine{}}, kube.NewSnapshot(o.client)
	i.config, i.caveat = o.configured(ctx)
	i.leader, i.leaderErr = engine.FindLeader(ctx, o.client, i.config.Settings, clock())
	i.nodesErr = kube.List(ctx, snapshot, &i.machines)
	i.machines.Items = slices.DeleteFunc(i.machines.Items, func(n corev1.Node) bool { return nodes.IsVirtual(&n) })
	i.recordsErr = i.nodesErr
	for _, node := range i.machines.Items {
		record, err := nodes.Record(ctx, snapshot, &node)
		i.recordsErr = cmp.Or(i.recordsErr, err)
		if record != nil {
			i.records[node.Name] = record
		} else if err != nil {
			break
		}
	}
	return i
}

func (i *installation) logs(deployment string) string {
	return fmt.Sprintf("see `kubectl -n %s get pods` and `kubectl -n %[1]s logs deployment/%s`", i.namespace, deployment)
}

func (i *installation) reapply() string {
	if i.caveat != "" {
		return "install or upgrade nodekeeper again, with Helm or `make deploy`"
	}
	return install.Again(i.config.Settings)
}

func (i *installation) checkCRDs(ctx context.Context) finding {
	missing, other, err := i.client.CompareCRDs(ctx)
	switch {
	case err != nil:
		return cannotTell(err)
	case len(missing) > 0:
		return fail("the cluster lacks "+text.List(missing), i.reapply())
	case len(other) == 0:
		return pass("version " + kube.Schema + ", as this CLI's")
	case i.leader != nil && i.leader.Version == version.Get():
		return fail("these are of another version than the server: "+text.List(other), i.reapply())
	}
	return warn("these are of another version than this CLI: "+text.List(other), "check with a CLI of the server's version")
}

func (i *installation) checkSettings(ctx context.Context) finding {
	cm, err := kube.Find[corev1.ConfigMap](ctx, i.client, i.namespace, settings.ConfigMap)
	switch {
	case err != nil:
		return cannotTell(err)
	case cm == nil:
		return fail("there is no ConfigMap "+i.namespace+"/"+settings.ConfigMap, i.reapply()+"; or name its namespace with -n")
	case i.caveat != "":
		return fail(i.caveat, "correct it, or nodekeeper's pods will not start")
	case i.leader != nil && !i.leader.RunsWith(i.config.Settings):
		return warn(staleSettings, "run `kubectl -n "+i.namespace+" rollout restart deployment nodekeeper nodekeeper-guard`")
	}
	return pass("valid, in the namespace " + i.namespace)
}

func (i *installation) checkLeader(context.Context) finding {
	switch {
	case i.leaderErr != nil:
		return cannotTell(i.leaderErr)
	case i.leader == nil:
		return fail("nodekeeper is not running: nothing leads", i.logs("nodekeeper"))
	case i.leader.DryRun:
		return warn(i.leader.Host+" leads a dry run, so nothing is acted on", "once you trust it, "+install.Set(i.config.Settings, "NODEKEEPER_DRY_RUN")+" to false")
	}
	return pass(i.leader.Host + " leads")
}

func (i *installation) checkVersions(context.Context) finding {
	if i.leader == nil {
		return warn("CLI "+version.Get()+"; the server's is not known without a leader", "")
	}
	both := "CLI " + version.Get() + ", server " + i.leader.Version
	if i.leader.Version != version.Get() {
		return warn(both, "use the CLI of the server's version, since `plan` and `why` run its decisions")
	}
	return pass(both)
}

// checkGuard asks for a dry run of a Ready Node's deletion, which the API server lets through only if the guard answers.
func (i *installation) checkGuard(ctx context.Context) finding {
	configuration, err := kube.Find[admissionregistrationv1.ValidatingWebhookConfiguration](ctx, i.client, "", access.Guard)
	guarded := slices.IndexFunc(i.machines.Items, func(n corev1.Node) bool {
		return nodes.Ready(&n) && n.DeletionTimestamp == nil && n.Annotations[v1alpha1.AnnotationAllowDelete] != "true" && !slices.Contains(n.Finalizers, nodes.KarpenterFinalizer)
	})
	err = cmp.Or(err, i.nodesErr)
	switch {
	case err != nil:
		return cannotTell(err)
	case configuration == nil:
		return fail("there is no ValidatingWebhookConfiguration "+access.Guard+", so any Node can be deleted", i.reapply())
	case guarded < 0:
		return warn("not tried, because no Ready Node is guarded", "")
	}
	err = i.client.Delete(ctx, &i.machines.Items[guarded], client.DryRunAll)
	switch {
	case err == nil && i.mayPassTheGuard(ctx):
		return finding{Verdict: unknown, Message: "NODEKEEPER_GUARD_ALLOW lets you past it, even if it is down", Fix: "run this as someone else"}
	case err == nil || strings.Contains(err.Error(), `guard.nodekeeper.io" denied the request`):
		return pass("it answers the API server")
	case apierrors.IsInternalError(err):
		return fail("no Ready Node can be deleted: "+text.Cause(err), i.logs(access.Guard)+"; the API server must be able to reach its pods on port 8443")
	}
	return cannotTell(err)
}

func (i *installation) mayPassTheGuard(ctx context.Context) bool {
	self := i.self(ctx)
	return slices.ContainsFunc(i.config.GuardAllow, func(name string) bool { return name == self.Username || slices.Contains(self.Groups, name) })
}

// checkDelivery looks for work that should have been picked up, since an idle source sends nothing that could fail.
func (i *installation) checkDelivery(ctx context.Context) finding {
	problem, err := engine.DeliveryProblem(ctx, i.client, i.config.Settings, clock())
	all, drainsErr := drains.List(ctx, i.client, "")
	err = cmp.Or(err, drainsErr, i.recordsErr)
	if err != nil {
		return cannotTell(err)
	}
	var unseen []string
	var oldest time.Duration
	note := func(obj client.Object) {
		unseen, oldest = append(unseen, text.Object(obj)), max(oldest, clock().Sub(obj.GetCreationTimestamp().Time))
	}
	for _, node := range i.machines.Items {
		if i.records[node.Name] == nil {
			note(&node)
		}
	}
	for _, d := range all {
		if !drains.Seen(d) && (i.leader == nil || !i.leader.DryRun) {
			note(d)
		}
	}
	switch fix := i.logs("nodekeeper") + "; on Knative, also the Broker and the functions"; {
	case problem != "":
		return fail(problem, fix)
	case oldest > giveUpAfter:
		return fail("no function has acted on "+text.List(unseen), fix)
	case i.leader == nil:
		return fail("no event is sent without a leader", "")
	}
	return pass("no event has failed, and no Node or NodeDrain is waiting to be seen")
}

func (i *installation) checkProvider(context.Context) finding {
	name := i.config.ProviderName
	switch {
	case i.caveat != "":
		return finding{Verdict: unknown, Message: "which provider is set is not known, without valid settings"}
	case name == "":
		return pass("none is set, so no machine is fenced by itself, repaired or reaped")
	case i.recordsErr != nil:
		return cannotTell(i.recordsErr)
	}
	byState, byError := map[v1alpha1.MachineState][]string{}, map[string][]string{}
	byWarning := map[string][]string{}
	for _, node := range i.machines.Items {
		status := cmp.Or(i.records[node.Name], &v1alpha1.NodeMachine{}).Status
		if status.Warning != "" {
			byWarning[status.Warning] = append(byWarning[status.Warning], node.Name)
		}
		cause := lookupError(status)
		// The BMC of a machine that runs should answer, even if its fallback does.
		if status.State == v1alpha1.MachineUnknown && nodes.Ready(&node) {
			cause = cmp.Or(cause, status.Warning)
		}
		if cause != "" {
			byError[cause] = append(byError[cause], node.Name)
		} else if status.State != v1alpha1.MachineGone || nodes.Ready(&node) {
			byState[status.State] = append(byState[status.State], node.Name)
		}
	}
	unseen := slices.Concat(byState[v1alpha1.MachineUnclaimed], byState[v1alpha1.MachineGone])
	const fix = "check the provider's settings, credentials and list of machines"
	switch total := len(i.machines.Items); {
	case len(byError) > 0:
		return fail(name+" cannot look up "+byNodes(byError), fix)
	case total > 0 && len(unseen)+len(byState[""]) == total:
		return fail(name+" has reported none of the machines", fix)
	case len(unseen) > 0:
		return warn(name+" has no machine for "+text.List(unseen), fix)
	case len(byState[""])+len(i.unanswered) > 0:
		return warn(name+" has yet to be asked about "+text.List(slices.Compact(slices.Sorted(slices.Values(append(byState[""], i.unanswered...))))), "")
	case len(byWarning) > 0:
		return warn(byNodes(byWarning), "change the list of machines, or be ready to run `nodekeeper fence`")
	}
	return pass(name + " has answered for all " + text.Count(len(i.machines.Items), "node") + i.notAsked)
}

// byNodes gives each of a few causes after the nodes that it applies to.
func byNodes(nodesByCause map[string][]string) string {
	var lines []string
	for _, cause := range slices.Sorted(maps.Keys(nodesByCause)) {
		lines = append(lines, text.List(nodesByCause[cause])+": "+cause)
	}
	return strings.Join(text.Cap(lines, rowsPerSection), "; ")
}
