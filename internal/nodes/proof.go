package nodes

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/kube"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// Proof is evidence that a node's machine is off, in words. The empty Proof is none.
type Proof string

// The kinds of proof.
const (
	ByPerson   Proof = "a person says that the machine is off"
	ByCloud    Proof = "the cloud controller says that the machine is shut down"
	ByStopped  Proof = "the provider says that the machine is stopped"
	ByVanished Proof = "the provider says that the machine is gone"
)

// Silence identifies a node's present outage, and is "" while it is Ready. It changes whenever the
// kubelet posts its status, so a claim tied to it lapses by itself, with no clocks to compare.
func Silence(node *corev1.Node) string {
	switch {
	case Ready(node):
		return ""
	case !Unreachable(node) && !lastHeard(node).IsZero():
		return text.Time(lastHeard(node))
	}
	return text.Time(lastHeard(node)) + "/" + text.Time(NotReadySince(node))
}

// StillSilent reports whether an earlier Silence lasts. It does when a kubelet said that it was
// not Ready, as it does while its machine shuts down, and has been marked Unknown since.
func StillSilent(node *corev1.Node, silence string) bool {
	return !Ready(node) && (silence == Silence(node) || silence == text.Time(lastHeard(node)))
}

func lastHeard(node *corev1.Node) time.Time {
	return Condition(node, corev1.NodeReady).LastHeartbeatTime.Time
}

// Word is a person's word that a machine is off.
type Word struct {
	NodeUID types.UID `json:"nodeUID"`
	BootID  string    `json:"bootID"`
	Silence string    `json:"silence"`
	By      string    `json:"by,omitempty"`
}

// WordOn returns the word that by would give on the node as it is now.
func WordOn(node *corev1.Node, by string) Word {
	return Word{NodeUID: node.UID, BootID: node.Status.NodeInfo.BootID, Silence: Silence(node), By: by}
}

// HasWord reports whether a person has said that the machine is off, in this very outage.
func HasWord(node *corev1.Node) bool {
	var word Word
	err := json.Unmarshal([]byte(node.Annotations[v1alpha1.AnnotationPoweredOff]), &word)
	return err == nil && word.NodeUID == node.UID && word.BootID == node.Status.NodeInfo.BootID && StillSilent(node, word.Silence)
}

// Evidence is what is known about whether a failed node's machine is off.
type Evidence struct {
	Node *corev1.Node
	// Record is nil if the node has none.
	Record *v1alpha1.NodeMachine
	// AliveUntil is when the kubelet's Lease runs out. A node that is not Ready may well still renew it.
	AliveUntil time.Time
}

// ReadEvidence reads the record and, if anything claims that the machine is off or gone, the kubelet's Lease.
func ReadEvidence(ctx context.Context, r client.Reader, node *corev1.Node) (Evidence, error) {
	record, err := Record(ctx, r, node)
	e := Evidence{Node: node, Record: record}
	if err != nil || Ready(node) || (e.claim() == "" && e.State() != v1alpha1.MachineGone) {
		return e, err
	}
	e.AliveUntil, err = AliveUntil(ctx, r, node)
	return e, err
}

// maxLease bounds how long a Lease counts, since the kubelet chooses its duration. The default is 40 s.
const maxLease = time.Minute

// AliveUntil returns when the kubelet's Lease runs out, or zero if it has none. The Lease's renewTime is by the
// node's own clock, so this goes by the time that the API server gave to the last write, if it keeps that.
func AliveUntil(ctx context.Context, r client.Reader, node *corev1.Node) (time.Time, error) {
	lease, err := kube.Find[coordinationv1.Lease](ctx, r, corev1.NamespaceNodeLease, node.Name)
	if lease == nil || lease.Spec.RenewTime == nil || lease.Spec.LeaseDurationSeconds == nil {
		return time.Time{}, err
	}
	var written time.Time
	for _, entry := range lease.ManagedFields {
		if entry.Time != nil && entry.Time.After(written) {
			written = entry.Time.Time
		}
	}
	return cmp.Or(written, lease.Spec.RenewTime.Time).Add(min(time.Duration(*lease.Spec.LeaseDurationSeconds)*time.Second, maxLease)), nil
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

// ProofLasts is how long a provider's proof counts after its last answer, since someone may start the machine again.
const ProofLasts = 2 * time.Minute

// Proof returns the proof of power-off that holds now, if any.
func (e Evidence) Proof(now time.Time) Proof {
	claim := e.claim()
	if now.Before(e.AliveUntil) || ((claim == ByStopped || claim == ByVanished) && !e.confirmed(now)) {
		return ""
	}
	return claim
}

// confirmed reports whether a second, recent answer agrees. Once the node is fenced, Kubernetes removes its pods whatever follows.
func (e Evidence) confirmed(now time.Time) bool {
	at := e.Record.Status.ConfirmedAt
	return at != nil && (now.Before(at.Add(ProofLasts)) || HasTaint(e.Node, v1alpha1.TaintOutOfService))
}

func (e Evidence) claim() Proof {
	switch {
	case e.Node == nil || Ready(e.Node):
		return ""
	case HasWord(e.Node):
		return ByPerson
	case e.restarting():
		return ""
	case e.shutDown() && !e.poweredOn():
		return ByCloud
	case e.Record == nil || !StillSilent(e.Node, e.Record.Status.Silence) || e.unanswered():
		return ""
	case e.State() == v1alpha1.MachineStopped:
		return ByStopped
	case e.State() == v1alpha1.MachineGone && e.Record.Status.MachineID != "":
		return ByVanished
	}
	return ""
}

// restarting: a machine that is being power-cycled is off for a moment, and about to be on.
func (e Evidence) restarting() bool {
	return e.Record != nil && e.Record.Status.Repair != nil && e.Record.Status.Repair.Operation == string(provider.Restart)
}

// poweredOn: the provider has seen the machine start during this outage.
func (e Evidence) poweredOn() bool {
	if e.State() != v1alpha1.MachineRunning || e.Record.Status.Since == nil {
		return false
	}
	outage := NotReadySince(e.Node)
	return e.Record.CreationTimestamp.Time.Before(outage) && e.Record.Status.Since.After(outage)
}

// LookupFailure is the type, in a record's failedOperations, of look-ups that got no answer.
const LookupFailure = "Lookup"

// unanswered: the record keeps its state while look-ups fail, but the machine may have been started since.
func (e Evidence) unanswered() bool {
	return slices.ContainsFunc(e.Record.Status.FailedOperations, func(f v1alpha1.FailedOperation) bool { return f.Type == LookupFailure })
}

// TaintShutdown is the cloud controller's statement that the machine is off.
const TaintShutdown = "node.cloudprovider.kubernetes.io/shutdown"

// shutDown: the taint stays until the node is Ready, so a kubelet that has spoken since it was first seen outranks it.
func (e Evidence) shutDown() bool {
	heardSince := e.Record != nil && e.Record.Spec.ShutdownSilence != "" && !StillSilent(e.Node, e.Record.Spec.ShutdownSilence)
	return HasTaint(e.Node, TaintShutdown) && Unreachable(e.Node) && !heardSince
}

// FenceAdvice tells a person how to supply the proof that is missing.
func FenceAdvice(node *corev1.Node) string {
	return "if you know that the machine is off, run `nodekeeper fence " + node.Name + "`"
}
