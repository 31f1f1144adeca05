package nodes

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/fact"
	"github.com/nodekeeper/nodekeeper/internal/providers/static"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// Proof is evidence that a node's machine is off, in words. The empty Proof is none.
type Proof string

// The kinds of proof.
const (
	ManuallyConfirmed Proof = "a user has confirmed that the machine is off"
	ShutdownTaint     Proof = "the cloud controller says that the machine is shut down"
	ProviderStopped   Proof = "the provider says that the machine is stopped"
	ProviderGone      Proof = "the provider says that the machine is gone"
)

// Disputed says why a provider's answer is no proof, if the NodeMachine has status.disputed.
const Disputed = "the provider called the machine stopped or gone while its kubelet was alive, so its answer is no proof of power-off"

// IsProviders reports whether the proof is the provider's answer.
func (p Proof) IsProviders() bool { return p == ProviderStopped || p == ProviderGone }

// OutageID identifies a node's present outage by its last heartbeat, and is "" while it is Ready. It changes whenever the
// kubelet posts its status, so a proof that is tied to it expires without any clocks being compared.
func OutageID(node *corev1.Node) string {
	switch {
	case Ready(node):
		return ""
	case !Unreachable(node) && !lastHeartbeat(node).IsZero():
		return text.Time(lastHeartbeat(node))
	}
	return text.Time(lastHeartbeat(node)) + "/" + text.Time(NotReadySince(node))
}

// SameOutage reports whether the node is still in the outage with that ID. The outage also continues if the kubelet reported
// not Ready, as it does during a shutdown, and the node has been marked Unknown since.
func SameOutage(node *corev1.Node, id string) bool {
	return !Ready(node) && (id == OutageID(node) || id == text.Time(lastHeartbeat(node)))
}

func lastHeartbeat(node *corev1.Node) time.Time {
	return Condition(node, corev1.NodeReady).LastHeartbeatTime.Time
}

// FenceConfirmation is the statement, made with `nodekeeper fence`, that a machine is off.
type FenceConfirmation struct {
	NodeUID types.UID `json:"nodeUID"`
	BootID  string    `json:"bootID"`
	Outage  string    `json:"silence"`
	By      string    `json:"by,omitempty"`
}

// NewFenceConfirmation returns that user's confirmation for the node's present outage.
func NewFenceConfirmation(node *corev1.Node, by string) FenceConfirmation {
	return FenceConfirmation{NodeUID: node.UID, BootID: node.Status.NodeInfo.BootID, Outage: OutageID(node), By: by}
}

// HasFenceConfirmation reports whether a person has said that the machine is off, in this very outage.
func HasFenceConfirmation(node *corev1.Node) bool { return ConfirmedOffBy(node) != "" }

// ConfirmedOffBy returns the name that such a person has given, or "" if there is none.
func ConfirmedOffBy(node *corev1.Node) string {
	var c FenceConfirmation
	err := json.Unmarshal([]byte(node.Annotations[v1alpha1.AnnotationPoweredOff]), &c)
	if err != nil || c.NodeUID != node.UID || c.BootID != node.Status.NodeInfo.BootID || !SameOutage(node, c.Outage) {
		return ""
	}
	return cmp.Or(c.By, "someone")
}

// Evidence is what is known about whether a failed node's machine is off.
type Evidence struct {
	Node *corev1.Node
	// Record is nil if the node has none.
	Record *v1alpha1.NodeMachine
	// AliveUntil is when the kubelet's Lease runs out. A node that is not Ready may well still renew it.
	AliveUntil time.Time
	// Renewal identifies the last renewal of that Lease. It is read only for an early proof.
	Renewal string
	// Asks says that the installation has a provider which can tell whether a machine is on.
	Asks bool
}

// ReadEvidence reads the NodeMachine and, if anything claims that the machine is off or gone, the kubelet's Lease.
func ReadEvidence(ctx context.Context, r client.Reader, env function.Env, node *corev1.Node) (Evidence, error) {
	record, err := Record(ctx, r, node)
	e := Evidence{Node: node, Record: record, Asks: env.HasProvider() && env.ProviderName != static.Name}
	switch {
	case err != nil:
	case Ready(node) && record != nil && record.Status.Early != nil:
		var lease Lease
		lease, err = ReadLease(ctx, r, node)
		e.Renewal = lease.Renewal
	case !Ready(node) && (e.claim() != "" || e.State() == v1alpha1.MachineGone):
		e.AliveUntil, err = AliveUntil(ctx, r, node)
	}
	return e, err
}

// Running says whether the machine is running. Of a node that is not Ready that is Unknown until there is proof of
// power-off: its pods may be serving, and its etcd member voting.
func (e Evidence) Running(now time.Time) fact.Answer {
	switch proven := e.Proof(now) != ""; {
	case proven && (!Ready(e.Node) || e.FencedEarly()):
		return fact.No
	case Ready(e.Node):
		return fact.Yes
	}
	return fact.Unknown
}

// DownSince returns when the node stopped being Ready. The control plane dates Ready=Unknown. Any other date is
// by the node's own clock, so the NodeMachine's counts instead; until that has one, the failure has only just begun.
func (e Evidence) DownSince(now time.Time) time.Time {
	reported := NotReadySince(e.Node)
	switch {
	case Unreachable(e.Node) && reported.Before(now.Add(time.Minute)):
		return reported
	case e.Record != nil && e.Record.Spec.NotReady != nil && e.Record.Spec.NotReady.Transition == text.Time(reported):
		return e.Record.Spec.NotReady.Since.Time
	}
	return now
}

// State returns the machine's recorded state, or "" if there is none.
func (e Evidence) State() v1alpha1.MachineState {
	if e.Record == nil {
		return ""
	}
	return e.Record.Status.State
}

const (
	// ProofLasts is how long a provider's proof counts after its last answer, since someone may start the machine again.
	ProofLasts = 2 * time.Minute
	// ProofTakes is the least time between its two answers, since a provider may err for a moment.
	ProofTakes = 2 * time.Second
)

// Proof returns the proof of power-off that is valid now, if any.
func (e Evidence) Proof(now time.Time) Proof {
	claim := e.claim()
	if now.Before(e.AliveUntil) || (claim.IsProviders() && !e.confirmed(now)) {
		return ""
	}
	return claim
}

// AwaitsSecondAnswer reports whether the provider's answer would be proof if it gave it again.
func (e Evidence) AwaitsSecondAnswer() bool {
	return e.claim().IsProviders() && e.Record.Status.ConfirmedAt == nil
}

// confirmed reports whether a second, recent answer agrees. Once the node is fenced, Kubernetes removes its pods whatever follows.
func (e Evidence) confirmed(now time.Time) bool {
	at := e.Record.Status.ConfirmedAt
	if Ready(e.Node) {
		at = e.Record.Status.Early.ConfirmedAt
	}
	return at != nil && (now.Before(at.Add(ProofLasts)) || HasTaint(e.Node, v1alpha1.TaintOutOfService))
}

func (e Evidence) claim() Proof {
	switch {
	case e.Node == nil:
		return ""
	case HasFenceConfirmation(e.Node):
		return ManuallyConfirmed
	case e.restarting(), e.Record != nil && kube.DecodeError(e.Record) != nil:
		return ""
	case e.shutDown():
		return ShutdownTaint
	case e.Record == nil || e.Record.Status.Disputed || !e.answerIsOfThisOutage() || e.lookupFailing():
		return ""
	case e.State() == v1alpha1.MachineStopped:
		return ProviderStopped
	case e.State() == v1alpha1.MachineGone && e.Record.Status.MachineID != "":
		return ProviderGone
	}
	return ""
}

// answerIsOfThisOutage reports whether the kubelet has been silent since the provider's first answer. While the Node
// reads Ready, only its Lease can tell.
func (e Evidence) answerIsOfThisOutage() bool {
	if early := e.Record.Status.Early; Ready(e.Node) {
		return early != nil && early.Renewal == e.Renewal && e.Renewal != ""
	}
	return SameOutage(e.Node, e.Record.Status.Silence)
}

// FencedEarly reports whether nodekeeper fenced the node while it read Ready, and its Lease has not been renewed since.
func (e Evidence) FencedEarly() bool {
	return e.Renewal != "" && EarlyFence(e.Node) == e.Renewal
}

// restarting reports whether a repair is restarting the machine, which is then off only for a moment.
func (e Evidence) restarting() bool {
	return e.Record != nil && e.Record.Status.Repair != nil && e.Record.Status.Repair.Operation == string(provider.Restart)
}

// LookupFailure is the type, in a NodeMachine's failedOperations, of look-ups that got no answer.
const LookupFailure = "Lookup"

// lookupFailing reports whether the recorded state may be out of date. The machine may have been started since the last answer.
func (e Evidence) lookupFailing() bool {
	return slices.ContainsFunc(e.Record.Status.FailedOperations, func(f v1alpha1.FailedOperation) bool { return f.Type == LookupFailure })
}

// TaintShutdown is the cloud controller's statement that the machine is off or suspended.
const TaintShutdown = "node.cloudprovider.kubernetes.io/shutdown"

// taintsSuspended lists the providerID schemes whose cloud controller also sets that taint on a machine that is
// suspended or hibernated. Such a machine resumes with its pods running.
var taintsSuspended = []string{"aws", "azure", "vsphere"}

// MayGetShutdownProof reports whether the node is in a cloud whose controller is known to set that taint only on a machine that is off.
func MayGetShutdownProof(node *corev1.Node) bool {
	scheme, _, _ := strings.Cut(node.Spec.ProviderID, "://")
	return scheme == "openstack" || scheme == "hcloud"
}

// shutDown reports whether the cloud controller's taint is proof. If a provider has the machine, only its answer counts.
// The taint stays until the node is Ready, so it no longer counts once the kubelet has sent a heartbeat.
func (e Evidence) shutDown() bool {
	scheme, _, _ := strings.Cut(e.Node.Spec.ProviderID, "://")
	if slices.Contains(taintsSuspended, scheme) || (e.Asks && e.State() != v1alpha1.MachineUnclaimed) {
		return false
	}
	heartbeatSince := e.Record != nil && e.Record.Spec.ShutdownOutage != "" && !SameOutage(e.Node, e.Record.Spec.ShutdownOutage)
	return HasTaint(e.Node, TaintShutdown) && Unreachable(e.Node) && !heartbeatSince
}

// FenceAdvice tells a person how to supply the proof that is missing.
func FenceAdvice(node *corev1.Node) string {
	return "if you know that the machine is off, run `nodekeeper fence " + node.Name + "`"
}

// WaitsForPerson reports whether pods stay down on the failed node until a person acts.
func WaitsForPerson(node *corev1.Node) bool {
	return !Ready(node) && metav1.HasAnnotation(node.ObjectMeta, v1alpha1.AnnotationNeedsPerson)
}
