package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/cli/screen"
	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

func (o *operator) fenceCommand() *cobra.Command {
	var yes, await bool
	cmd := &cobra.Command{
		Use:   "fence NODE",
		Short: "Confirm that a dead node is off, so that its pods can move",
		Long: `Confirm that a dead node's machine is powered off. nodekeeper then taints
it out-of-service, and its pods and volumes move. If the machine is in fact
running, two copies of a pod may write to one volume.

The confirmation is valid for this Node and this boot, and only until the kubelet's next heartbeat.`,
		Args: oneNode,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			node, err := o.node(ctx, args[0])
			if err != nil {
				return err
			}
			if err := o.explainFence(ctx, node); err != nil {
				return err
			}
			if !yes {
				if err := o.confirm(ctx, cmd.InOrStdin(), "Is "+node.Name+" powered off?", "--yes"); err != nil {
					return err
				}
			}
			confirmation, err := o.recordConfirmation(ctx, node)
			if err == nil && await {
				err = o.awaitFence(ctx, node.Name)
			}
			if err != nil {
				return err
			}
			outcome := "Recorded."
			if await {
				outcome = "Fenced."
			}
			return show(o, confirmation, func(s *screen.Screen, _ nodes.FenceConfirmation) {
				s.Line(0, screen.Good.Of("%s", outcome), screen.Text("`nodekeeper why "+node.Name+"` shows what follows."))
			})
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask for confirmation")
	cmd.Flags().BoolVar(&await, "wait", true, "wait until nodekeeper has tainted the node")
	return cmd
}

func (o *operator) awaitFence(ctx context.Context, name string) error {
	began := clock()
	err := wait.PollUntilContextCancel(ctx, refreshEvery, true, func(context.Context) (bool, error) {
		switch node, err := kube.Find[corev1.Node](ctx, o.client, "", name); {
		case node == nil:
			return true, cmp.Or(err, fmt.Errorf("%s was deleted before it was seen to be fenced: check that its pods have moved", name))
		case nodes.HasTaint(node, v1alpha1.TaintOutOfService):
			return true, nil
		case !nodes.HasFenceConfirmation(node):
			return true, fmt.Errorf("%s was not fenced, because its kubelet has been heard from since", name)
		case clock().Sub(began) > giveUpAfter:
			return true, fmt.Errorf("your confirmation is recorded, but %s has not been fenced in %s: ask `nodekeeper status` and `nodekeeper why %[1]s`", name, giveUpAfter)
		}
		return false, nil
	})
	if ctx.Err() != nil {
		return interrupted
	}
	return err
}

// explainFence says what would follow, or refuses if the kubelet is plainly alive.
func (o *operator) explainFence(ctx context.Context, node *corev1.Node) error {
	if nodes.Ready(node) {
		return o.refuseReady(ctx, node)
	}
	// Someone who may not read Leases can still confirm, because the function fence checks the Lease too.
	if aliveUntil, _ := nodes.AliveUntil(ctx, o.client, node); time.Now().Before(aliveUntil) {
		return fmt.Errorf("the kubelet of %s renewed its Lease moments ago; if you have only just powered it off, try again in %s",
			node.Name, time.Until(aliveUntil).Truncate(time.Second)+time.Second)
	}
	onNode, err := pods.OnNode(ctx, o.client, node.Name)
	if err != nil {
		return err
	}
	s, bullet := o.notes, screen.Text("-")
	s.Line(0, screen.Bold.Of("%s has not been Ready since %s. If you confirm that it is off:", node.Name, text.Time(nodes.NotReadySince(node))))
	s.Line(2, bullet, screen.Text("it is tainted out-of-service, until its kubelet is back"))
	s.Line(2, bullet, screen.Text("its "+text.Count(len(pods.Filter(onNode, pods.Movable)), "pod")+" will be force-deleted, with or without a FailoverPolicy"))
	if stateful := pods.AtRisk(onNode); len(stateful) > 0 {
		s.Line(2, bullet, screen.Text("these start elsewhere, with their volumes: "+text.List(pods.Names(stateful))))
	}
	record, _ := nodes.Record(ctx, o.client, node)
	switch machine := viewMachine(node, cmp.Or(record, &v1alpha1.NodeMachine{}).Status); machine.State {
	case v1alpha1.MachineRunning:
		s.Line(0, screen.Bad.Of("The provider says that the machine is running."))
	case v1alpha1.MachineUnknown:
		s.Line(0, screen.Plain.Of("The machine's state is %s.", machine.describe(clock())))
	}
	s.Line(0, screen.Warn.Of("If it is only cut off, two copies of a pod may write to one volume."))
	return nil
}

// refuseReady claims nothing about the machine, since a Node reads Ready for most of a minute after it has died.
func (o *operator) refuseReady(ctx context.Context, node *corev1.Node) error {
	if nodes.EarlyFence(node) != "" {
		return fmt.Errorf("%s is already fenced, although it still reads Ready", node.Name)
	}
	heard := ""
	if lease, _ := nodes.ReadLease(ctx, o.client, node); lease.Renewal != "" {
		heard = ", and its kubelet was last heard from " + age(lease.RenewedAt(), clock()) + " ago"
	}
	return fmt.Errorf("%s still reads Ready%s, so it cannot be fenced yet\nif it has just died, Kubernetes marks it within about a minute: try again then\n"+
		"if it is alive, empty it with `nodekeeper drain %[1]s`", node.Name, heard)
}

// confirm asks a question. Flag is what a script gives in place of an answer.
func (o *operator) confirm(ctx context.Context, in io.Reader, question, flag string) error {
	fmt.Fprint(o.notes.Out, question+" [y/N] ")
	answered := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(in).ReadString('\n')
		answered <- strings.ToLower(strings.TrimSpace(line))
	}()
	var answer string
	select {
	case answer = <-answered:
	case <-ctx.Done():
	}
	if o.notes.Width == 0 || ctx.Err() != nil {
		o.notes.Gap()
	}
	if answer != "y" && answer != "yes" {
		return errors.New("not confirmed, so nothing was changed; in a script, give " + flag)
	}
	return nil
}

// recordConfirmation annotates the node, unless it has sent a heartbeat or rebooted since the user was asked.
func (o *operator) recordConfirmation(ctx context.Context, asked *corev1.Node) (nodes.FenceConfirmation, error) {
	confirmation := nodes.NewFenceConfirmation(asked, o.self(ctx).Username)
	return confirmation, retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node, err := o.node(ctx, asked.Name)
		if err != nil {
			return err
		}
		if nodes.NewFenceConfirmation(node, confirmation.By) != confirmation {
			return fmt.Errorf("%s has changed since you were asked, so nothing was recorded: look at it again", node.Name)
		}
		after := node.DeepCopy()
		nodes.Annotate(after, v1alpha1.AnnotationPoweredOff, confirmation)
		return o.client.Patch(ctx, after, client.MergeFromWithOptions(node, client.MergeFromWithOptimisticLock{}))
	})
}
