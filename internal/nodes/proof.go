package nodes

import (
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

// AliveUntil returns when the kubelet's Lease runs out, or zero if it has none.
func AliveUntil(ctx context.Context, r client.Reader, node *corev1.Node) (time.Time, error) {
	lease, err := kube.Find[coordinationv1.Lease](ctx, r, corev1.NamespaceNodeLease, node.Name)
	if lease == nil || lease.Spec.RenewTime == nil || lease.Spec.LeaseDurationSeconds == nil {
		return time.Time{}, err
	}
	return lease.Spec.RenewTime.Add(time.Duration(*lease.Spec.LeaseDurationSeconds) * time.Second), nil
}

// State returns the machine's recorded state, or "" if there is none.
func (e Evidence) State() v1alpha1.MachineState {
	if e.Record == nil {
		return ""
	}
	return e.Record.Status.State
}

// Proof returns the proof of power-off that holds now, if any.
func (e Evidence) Proof(now time.Time) Proof {
	if now.Before(e.AliveUntil) {
		return ""
	}
	return e.claim()
}

func (e Evidence) claim() Proof {
	switch {
	case e.Node == nil || Ready(e.Node):
		return ""
	case HasWord(e.Node):
		return ByPerson
	case e.restarting():
		return ""
	case isShutDown(e.Node) && !e.poweredOn():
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

// isShutDown: the taint stays until the node is Ready, so a kubelet that has spoken since outranks it.
func isShutDown(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool {
		if t.Key != "node.cloudprovider.kubernetes.io/shutdown" {
			return false
		}
		if t.TimeAdded == nil {
			return Unreachable(node)
		}
		return !lastHeard(node).After(t.TimeAdded.Time)
	})
}

// FenceAdvice tells a person how to supply the proof that is missing.
func FenceAdvice(node *corev1.Node) string {
	return "if you know that the machine is off, run `nodekeeper fence " + node.Name + "`"
}
