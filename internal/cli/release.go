package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/cli/screen"
	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/hooks"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// askAgainWithin is how long a group or a health policy is given to make another drain, before the node counts as released.
var askAgainWithin = 2 * time.Second

// released is the result of releasing one node.
type released struct {
	Node string `json:"node"`
	// Deleted names the NodeDrains that were deleted.
	Deleted  []string `json:"deleted"`
	Cordoned bool     `json:"cordoned"`
	Message  string   `json:"message"`

	// inFlight is the post-drain action that had started, if one had.
	inFlight v1alpha1.Then
	// checking says that the action has ended, and only hooks are left.
	checking bool
	// owner is the group or the health policy that had made a drain, and so may make another.
	owner string
	// scheduled names a NodeDrain that stays, because it is for later.
	scheduled string
	// done is set unless nodekeeper still holds the node, or is about to again.
	done bool
	uids []types.UID
}

func (o *operator) releaseCommand() *cobra.Command {
	var selector string
	var abandon bool
	cmd := &cobra.Command{
		Use:   "release NODE... | -l SELECTOR",
		Short: "Release nodes, by deleting their NodeDrains",
		Long: `Release nodes, by deleting their NodeDrains. A cordon that nodekeeper did not set stays.

A node stays cordoned while its reboot, update or removal is in flight. The command
then exits with 1, unless you give --abandon. It also does if a group or a health policy asks for the node again,
or if the node stays cordoned until its hooks pass.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && selector == "" {
				return errors.New("name the nodes to release, or give --selector")
			}
			return o.release(cmd.Context(), args, selector, abandon)
		},
	}
	cmd.Flags().StringVarP(&selector, "selector", "l", "", "select nodes by label")
	cmd.Flags().BoolVar(&abandon, "abandon", false, "stop waiting for an action in flight, and delete its pod; what was already sent may still happen")
	return cmd
}

func (o *operator) release(ctx context.Context, args []string, selector string, abandon bool) error {
	if err := o.client.CheckInstalled(ctx, "NodeDrain"); err != nil {
		return err
	}
	targets, err := o.nodes(ctx, args, selector)
	if err != nil {
		return err
	}
	results, err := o.deleteDrains(ctx, targets, abandon)
	if err != nil {
		return err
	}
	settled := time.Now().Add(askAgainWithin)
	for i := range results {
		if err := o.awaitRelease(ctx, &results[i], abandon, settled); err != nil {
			return err
		}
	}
	err = show(o, results, func(s *screen.Screen, results []released) {
		for _, r := range results {
			style := screen.Good
			if r.Cordoned || !r.done {
				style = screen.Warn
			}
			s.Line(0, screen.Bold.Of("%s:", r.Node), style.Of("%s", r.Message))
		}
	})
	if err == nil && slices.ContainsFunc(results, func(r released) bool { return !r.done }) {
		return exitCode(1)
	}
	return err
}

// deleteDrains deletes queued drains first, so that none of them starts in a slot that another has just freed.
func (o *operator) deleteDrains(ctx context.Context, targets []*corev1.Node, abandon bool) ([]released, error) {
	results := make([]released, len(targets))
	var queued, started []*v1alpha1.NodeDrain
	for i, node := range targets {
		found, err := drains.OfNode(ctx, o.client, "", node.Name)
		if err != nil {
			return nil, err
		}
		r := released{Node: node.Name, Deleted: []string{}}
		holdsNow := slices.ContainsFunc(found, func(d *v1alpha1.NodeDrain) bool { return stillHolds(d, node) })
		for _, d := range found {
			r.uids = append(r.uids, d.UID)
			// A group keeps a completed drain as its memory that a request to reboot has been served.
			if drains.GroupOf(d) != "" && drains.Reached(d) == drains.Completed {
				continue
			}
			// Whoever ends today's drain does not mean to cancel next week's.
			if drains.StateOf(d) == drains.Scheduled && (drains.Own(d) || holdsNow) {
				r.scheduled = d.Name
				continue
			}
			r.owner = cmp.Or(r.owner, ownerOf(d))
			if drains.StateOf(d) == drains.Finishing {
				r.inFlight, r.checking = d.Spec.Then, d.Status.WaitingFor == v1alpha1.WaitingForHook
			}
			r.Deleted = append(r.Deleted, d.Name)
			if !drains.Started(d) {
				queued = append(queued, d)
			} else {
				started = append(started, d)
			}
		}
		results[i] = r
	}
	for _, d := range slices.Concat(queued, started) {
		if err := o.deleteDrain(ctx, d, abandon); err != nil {
			return nil, err
		}
	}
	return results, nil
}

func ownerOf(d *v1alpha1.NodeDrain) string {
	if policy := d.Labels[v1alpha1.LabelHealthPolicy]; policy != "" {
		return "NodeHealthPolicy " + policy
	} else if group := d.Labels[v1alpha1.LabelGroup]; group != "" && drains.Own(d) {
		return "NodeGroup " + group
	}
	return ""
}

func (o *operator) deleteDrain(ctx context.Context, d *v1alpha1.NodeDrain, abandon bool) error {
	if abandon {
		after := d.DeepCopy()
		metav1.SetMetaDataAnnotation(&after.ObjectMeta, v1alpha1.AnnotationAbandon, "true")
		if err := o.client.Patch(ctx, after, client.MergeFrom(d)); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("abandoning NodeDrain %s: %w", d.Name, err)
		}
	}
	if err := o.client.Delete(ctx, d, client.Preconditions{UID: &d.UID}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting NodeDrain %s: %w", d.Name, err)
	}
	return nil
}

func (o *operator) awaitRelease(ctx context.Context, r *released, abandon bool, settled time.Time) error {
	held := r.inFlight != "" && !abandon
	var node *corev1.Node
	var again bool
	err := wait.PollUntilContextTimeout(ctx, refreshEvery/4, giveUpAfter, true, func(context.Context) (done bool, err error) {
		node, err = kube.Find[corev1.Node](ctx, o.client, "", r.Node)
		if node == nil || held {
			return true, err
		}
		now, err := drains.OfNode(ctx, o.client, "", r.Node)
		if i := slices.IndexFunc(now, func(d *v1alpha1.NodeDrain) bool { return !slices.Contains(r.uids, d.UID) }); i >= 0 {
			again, r.owner = true, ownerOf(now[i])
		}
		return again || (!nodes.HeldByDrain(node) && (r.owner == "" || time.Now().After(settled))), err
	})
	checking := (held && r.checking) || (node != nil && len(hooks.KeptOutFor(node)) > 0)
	switch {
	case ctx.Err() != nil:
		return interrupted
	case wait.Interrupted(err):
		return fmt.Errorf("%s has no NodeDrain now, but was not released in %s: is nodekeeper running?", r.Node, giveUpAfter)
	case err != nil:
		return err
	}
	r.Cordoned, r.done = node != nil && node.Spec.Unschedulable, !held && !again && !checking
	switch {
	case held && !checking:
		r.Message = fmt.Sprintf("still cordoned until its %s has ended; to stop waiting for that, run `nodekeeper release %s --abandon`", r.inFlight, r.Node)
	case again:
		r.Message = fmt.Sprintf("not released, because %s has asked for it again, and that drain goes ahead: to stop it, end the cause or run `nodekeeper freeze`, and then release it", cmp.Or(r.owner, "someone"))
	case checking:
		r.Message = "still cordoned until its hooks pass, which `nodekeeper why " + r.Node + "` shows"
	case r.Cordoned:
		r.Message = "still cordoned, but not by nodekeeper: `kubectl uncordon " + r.Node + "` undoes that"
	case len(r.Deleted) == 0:
		r.Message = "no NodeDrain holds it"
	case r.inFlight != "":
		r.Message = fmt.Sprintf("released, but a %s that was already sent may still happen", r.inFlight)
	case r.owner != "":
		r.Message = "released; " + r.owner + " takes it out again if it still has cause to"
	default:
		r.Message = "released"
	}
	if r.scheduled != "" {
		r.Message += "; its scheduled drain stays, unless you run `kubectl delete nodedrain " + r.scheduled + "`"
	}
	return nil
}
