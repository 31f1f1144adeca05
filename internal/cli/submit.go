package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/cli/screen"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// submit makes a request for each node, or finds the one that is already there.
func (o *operator) submit(ctx context.Context, given *pflag.FlagSet, spec v1alpha1.NodeDrainSpec, targets []*corev1.Node, dryRun bool) ([]*v1alpha1.NodeDrain, error) {
	if err := o.client.CheckInstalled(ctx, "NodeDrain"); err != nil {
		return nil, err
	}
	existing, err := drains.List(ctx, o.client, "")
	if err != nil {
		return nil, err
	}
	writer := client.Client(o.client)
	if dryRun {
		writer = client.NewDryRunClient(writer)
	}
	s := submission{operator: o, writer: writer, given: given, spec: spec, existing: existing, user: o.self(ctx).Username}
	for _, node := range targets {
		for _, d := range s.of(node) {
			if !drains.Finished(d) && s.matches(d) && (s.began == nil || d.CreationTimestamp.Before(s.began)) {
				s.began = &d.CreationTimestamp
			}
		}
	}
	var requested []*v1alpha1.NodeDrain
	for _, node := range targets {
		d, err := s.request(ctx, node)
		if err != nil && len(requested) > 0 && !dryRun {
			err = fmt.Errorf("%w\nthe drain of %s has been requested, and goes on", err, text.List(nodesOf(requested)))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", node.Name, err)
		}
		requested = append(requested, d)
	}
	return requested, nil
}

// newRequest names a drain for what it asks, so that two people who ask for the same thing at once make one.
func newRequest(node *corev1.Node, spec v1alpha1.NodeDrainSpec) *v1alpha1.NodeDrain {
	spec.NodeName, spec.NodeUID = node.Name, node.UID
	if drains.ActionOf(spec.Then).Reboots {
		spec.BootID = node.Status.NodeInfo.BootID
	}
	fixed, _ := json.Marshal(fixedPart(spec))
	return &v1alpha1.NodeDrain{ObjectMeta: metav1.ObjectMeta{Name: drains.Name(node, strings.ToLower(string(spec.Then)), string(fixed)+spec.BootID)}, Spec: spec}
}

// fixedPart is what two requests for one node must share to be the same drain.
func fixedPart(spec v1alpha1.NodeDrainSpec) v1alpha1.NodeDrainSpec {
	spec.Reason, spec.Urgent, spec.Timeout, spec.OnTimeout = "", false, nil, ""
	spec.Surge, spec.Delay, spec.SkipWaitForDeleteTimeoutSeconds = nil, nil, nil
	spec.NotBefore, spec.Deadline, spec.WaitForPods = nil, nil, nil
	spec.HardReset, spec.AllowLocalVolumeLoss, spec.IgnoreNotFound = false, false, false
	spec.NodeName, spec.NodeUID, spec.BootID = "", "", ""
	return spec
}

// submission is one command's requests.
type submission struct {
	*operator
	writer   client.Client
	given    *pflag.FlagSet
	spec     v1alpha1.NodeDrainSpec
	existing []*v1alpha1.NodeDrain
	user     string
	// began is when the same command made a request that is still open. The nodes that it has finished since are not done again.
	began *metav1.Time
}

func (s submission) of(node *corev1.Node) []*v1alpha1.NodeDrain {
	return slices.DeleteFunc(slices.Clone(s.existing), func(d *v1alpha1.NodeDrain) bool {
		uid := drains.About(d).NodeUID
		return d.Spec.NodeName != node.Name || (uid != "" && uid != node.UID) || d.DeletionTimestamp != nil
	})
}

func (s submission) matches(d *v1alpha1.NodeDrain) bool {
	return equality.Semantic.DeepEqual(fixedPart(d.Spec), fixedPart(s.spec))
}

func (s submission) completedSinceBeginning(d *v1alpha1.NodeDrain) bool {
	done := meta.FindStatusCondition(d.Status.Conditions, v1alpha1.ConditionCompleted)
	return s.began != nil && drains.Reached(d) == drains.Completed && done != nil && !done.LastTransitionTime.Before(s.began)
}

func (s submission) request(ctx context.Context, node *corev1.Node) (*v1alpha1.NodeDrain, error) {
	want, existing := newRequest(node, s.spec), s.of(node)
	for _, d := range existing {
		switch {
		case !s.matches(d), drains.Own(d) && drains.StateOf(d) == drains.Scheduled:
		case drains.StateOf(d) == drains.Scheduled && s.spec.NotBefore == nil:
			return nil, fmt.Errorf("NodeDrain %s is scheduled for %s: to start it now, give --not-before 0s", d.Name, text.Time(d.Spec.NotBefore.Time))
		case drains.StateOf(d) == drains.Scheduled:
			return d, amend(ctx, s.writer, s.given, d, s.spec)
		case s.spec.NotBefore != nil && clock().Before(s.spec.NotBefore.Time) && drains.Started(d) && stillHolds(d, node) && !drains.Own(d):
			return nil, fmt.Errorf("NodeDrain %s has started already, so it cannot wait for --not-before: run `nodekeeper release %s` first", d.Name, node.Name)
		case s.spec.NotBefore != nil && drains.Own(d):
		// nodekeeper ends its own drains when it sees fit, so a person who wants to hold the node needs another.
		case drains.Own(d) && !drains.ActionOf(s.spec.Then).Acts() && stillHolds(d, node):
			if err := amend(ctx, s.writer, s.given, d, s.spec); err != nil {
				return nil, err
			}
		case stillHolds(d, node) || s.completedSinceBeginning(d):
			retry := ""
			if drains.StateOf(d) == drains.TimedOut {
				retry = ", which timed out, to try again"
			}
			s.notes.Line(0, screen.Faint.Of("%s: attached to NodeDrain %s%s", node.Name, d.Name, retry))
			return d, amend(ctx, s.writer, s.given, d, s.spec)
		}
	}
	for _, d := range existing {
		if stillHolds(d, node) && drains.ActionOf(d.Spec.Then).Acts() && drains.ActionOf(s.spec.Then).Acts() {
			return nil, fmt.Errorf("NodeDrain %s already asks for %s, in another way: wait for it, or run `nodekeeper release %s`", d.Name, d.Spec.Then, node.Name)
		}
		// A NodeDrain runs once, so asking again means a new one.
		if d.Name == want.Name {
			if err := s.writer.Delete(ctx, d, client.Preconditions{UID: &d.UID}); client.IgnoreNotFound(err) != nil {
				return nil, err
			}
		}
	}
	if s.user != "" {
		metav1.SetMetaDataAnnotation(&want.ObjectMeta, v1alpha1.AnnotationRequestedBy, s.user)
	}
	err := s.writer.Create(ctx, want)
	if apierrors.IsAlreadyExists(err) {
		err = s.writer.Get(ctx, client.ObjectKeyFromObject(want), want)
	}
	return want, err
}

// stillHolds reports whether the drain holds the node as it is now. A cordon that someone has set by hand does not count.
func stillHolds(d *v1alpha1.NodeDrain, node *corev1.Node) bool {
	return drains.HoldsNode(d, node.Spec.Unschedulable && nodes.HeldByDrain(node))
}

// attach follows each node's latest drain. It goes by name alone, since the drain may have deleted the Node.
func (o *operator) attach(ctx context.Context, args []string, wait bool) error {
	if len(args) == 0 {
		return errors.New("--attach takes the names of nodes")
	}
	var latest []*v1alpha1.NodeDrain
	for _, arg := range args {
		found, err := drains.OfNode(ctx, o.client, "", nodeName(arg))
		if len(found) == 0 {
			return cmp.Or(err, fmt.Errorf("no NodeDrain names the node %q", arg))
		}
		latest = append(latest, slices.MaxFunc(found, func(a, b *v1alpha1.NodeDrain) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) }))
	}
	return o.follow(ctx, latest, wait)
}

// amend passes on those of the changeable flags that were given, and asks again for a drain that has timed out or that a dry run saw.
func amend(ctx context.Context, c client.Client, given *pflag.FlagSet, d *v1alpha1.NodeDrain, want v1alpha1.NodeDrainSpec) error {
	before := d.DeepCopy()
	delete(d.Annotations, v1alpha1.AnnotationDryRun)
	if drains.StateOf(d) == drains.TimedOut {
		metav1.SetMetaDataAnnotation(&d.ObjectMeta, v1alpha1.AnnotationRetry, text.Time(drains.StartedAt(d)))
	}
	given.Visit(func(flag *pflag.Flag) {
		switch flag.Name {
		case "reason":
			// The history would give a person's words as the group's or the policy's.
			if !drains.Own(d) {
				d.Spec.Reason = want.Reason
			}
		case "urgent":
			d.Spec.Urgent = want.Urgent
		case "not-before":
			d.Spec.NotBefore = want.NotBefore
		case "deadline":
			d.Spec.Deadline = want.Deadline
		case "wait-for-pods":
			d.Spec.WaitForPods = want.WaitForPods
		case "timeout":
			d.Spec.Timeout = want.Timeout
		case "on-timeout":
			d.Spec.OnTimeout = want.OnTimeout
		case "disable-eviction":
			d.Spec.Timeout, d.Spec.OnTimeout = want.Timeout, want.OnTimeout
		case "surge":
			d.Spec.Surge = want.Surge
		case "hard-reset":
			d.Spec.HardReset = want.HardReset
		case "allow-local-volume-loss":
			d.Spec.AllowLocalVolumeLoss = want.AllowLocalVolumeLoss
		case "delay":
			d.Spec.Delay = want.Delay
		case "skip-wait-for-delete-timeout":
			d.Spec.SkipWaitForDeleteTimeoutSeconds = want.SkipWaitForDeleteTimeoutSeconds
		}
	})
	if equality.Semantic.DeepEqual(before, d) {
		return nil
	}
	return c.Patch(ctx, d, client.MergeFrom(before))
}

func nodesOf(requested []*v1alpha1.NodeDrain) []string {
	var names []string
	for _, d := range requested {
		names = append(names, d.Spec.NodeName)
	}
	return names
}
