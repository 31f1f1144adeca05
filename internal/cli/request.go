package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/drains"
	"github.com/nodekeeper/nodekeeper/internal/eviction"
	"github.com/nodekeeper/nodekeeper/internal/forecast"
	"github.com/nodekeeper/nodekeeper/internal/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// noTimeout stands for kubectl's --timeout=0.
const noTimeout = 365 * 24 * time.Hour

// requestFlags describe a drain, for `plan` and `drain` alike. Those that kubectl drain has keep its names.
type requestFlags struct {
	selector, podSelector, skipPods string
	then, onTimeout, kubeletVersion string
	force, urgent                   bool
	gracePeriod                     int64
	timeout                         time.Duration
	// The two that can only refuse are checked here, before a request is made.
	ignoreDaemonSets, deleteEmptyDirData bool
}

func (f *requestFlags) register(cmd *cobra.Command) {
	set := cmd.Flags()
	set.StringVarP(&f.selector, "selector", "l", "", "select nodes by label")
	set.StringVar(&f.podSelector, "pod-selector", "", "move only the pods with these labels")
	set.StringVar(&f.skipPods, "skip-pods", "", "leave the pods with these labels")
	set.BoolVar(&f.force, "force", false, "also evict pods that have no controller")
	set.BoolVar(&f.urgent, "urgent", false, "wait for no slot, and override opt-outs; PDBs still hold")
	set.Int64Var(&f.gracePeriod, "grace-period", -1, "the most seconds that a pod gets to shut down; if negative, its own")
	set.DurationVar(&f.timeout, "timeout", time.Hour, "how long evictions may take; 0 is without end")
	set.StringVar(&f.onTimeout, "on-timeout", "Stay", "Stay cordoned, Release the node, or Force out what is left")
	set.BoolVar(&f.ignoreDaemonSets, "ignore-daemonsets", true, "if false, refuse a node that has DaemonSet pods")
	set.BoolVar(&f.deleteEmptyDirData, "delete-emptydir-data", true, "if false, refuse a node that has pods with emptyDir volumes")
	set.StringVar(&f.then, "then", "Hold", "the post-drain action: Hold, Reboot, Update, DeleteNode or Destroy")
	set.StringVar(&f.kubeletVersion, "kubelet-version", "", "the target of --then Update; by default, that of the node's group")
	offer(cmd, "then", "Hold", "Reboot", "Update", "DeleteNode", "Destroy")
	offer(cmd, "on-timeout", "Stay", "Release", "Force")
}

func (f *requestFlags) spec() (spec v1alpha1.NodeDrainSpec, err error) {
	spec = v1alpha1.NodeDrainSpec{Urgent: f.urgent, AllowBarePods: f.force, Timeout: &metav1.Duration{Duration: cmp.Or(f.timeout, noTimeout)}}
	if spec.Timeout.Duration < time.Second {
		return spec, errors.New("--timeout must be at least 1s, or 0 for none")
	}
	if f.gracePeriod >= 0 {
		// Zero would be a force delete, which nodekeeper does only on proof that the machine is off.
		spec.MaxGracePeriodSeconds = new(max(f.gracePeriod, 1))
	}
	if spec.Then, err = drains.ParseThen(f.then); err != nil {
		return spec, fmt.Errorf("--then %w", err)
	}
	if f.kubeletVersion != "" {
		spec.KubeletVersion = "v" + strings.TrimLeft(strings.TrimSpace(f.kubeletVersion), "vV")
	}
	for _, choice := range []v1alpha1.OnTimeout{v1alpha1.OnTimeoutStay, v1alpha1.OnTimeoutRelease, v1alpha1.OnTimeoutForce} {
		if strings.EqualFold(strings.TrimSpace(f.onTimeout), string(choice)) {
			spec.OnTimeout = choice
		}
	}
	if spec.OnTimeout == "" {
		return spec, fmt.Errorf("--on-timeout %q is none of Stay, Release and Force", f.onTimeout)
	}
	if spec.OnlyPods, err = podSelector("--pod-selector", f.podSelector); err == nil {
		spec.SkipPods, err = podSelector("--skip-pods", f.skipPods)
	}
	if err == nil && spec.OnlyPods != nil && spec.Then != v1alpha1.ThenHold && !f.force {
		err = fmt.Errorf("--then %s would also take down the pods that --pod-selector leaves: give --force if you mean that", spec.Then)
	}
	return spec, err
}

// podSelector takes every form that kubectl does, including a!=b, which a LabelSelector spells NotIn.
func podSelector(flag, raw string) (*metav1.LabelSelector, error) {
	requirements, err := labels.ParseToRequirements(raw)
	if err != nil {
		return nil, fmt.Errorf("%s %q: %w", flag, raw, err)
	}
	if len(requirements) == 0 {
		return nil, nil
	}
	operators := map[selection.Operator]metav1.LabelSelectorOperator{
		selection.Equals: metav1.LabelSelectorOpIn, selection.DoubleEquals: metav1.LabelSelectorOpIn, selection.In: metav1.LabelSelectorOpIn,
		selection.NotEquals: metav1.LabelSelectorOpNotIn, selection.NotIn: metav1.LabelSelectorOpNotIn,
		selection.Exists: metav1.LabelSelectorOpExists, selection.DoesNotExist: metav1.LabelSelectorOpDoesNotExist,
	}
	selector := &metav1.LabelSelector{}
	for _, r := range requirements {
		if operators[r.Operator()] == "" {
			return nil, fmt.Errorf("%s %q: labels cannot be compared by size here", flag, raw)
		}
		selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{
			Key: r.Key(), Operator: operators[r.Operator()], Values: r.Values().List(),
		})
	}
	return selector, nil
}

// refuse does what kubectl drain does without --ignore-daemonsets or --delete-emptydir-data.
func (f *requestFlags) refuse(ctx context.Context, r client.Reader, spec v1alpha1.NodeDrainSpec, targets []*corev1.Node) error {
	if f.ignoreDaemonSets && f.deleteEmptyDirData {
		return nil
	}
	var daemons, scratch []string
	for _, node := range targets {
		onNode, err := pods.OnNode(ctx, r, node.Name)
		if err != nil {
			return err
		}
		for _, pod := range onNode {
			selected := spec.OnlyPods == nil || pods.Selects(spec.OnlyPods, pod)
			if !f.ignoreDaemonSets && selected && pods.OwnedBy(pod, "DaemonSet") && !pods.Finished(pod) {
				daemons = append(daemons, pods.Name(pod))
			}
			if !f.deleteEmptyDirData && len(forecast.EmptyDirs(pod)) > 0 && (eviction.Input{Spec: spec}).Stays(pod) == "" {
				scratch = append(scratch, pods.Name(pod))
			}
		}
	}
	switch {
	case len(daemons) > 0:
		return fmt.Errorf("nothing was drained: %s belong to DaemonSets, and --ignore-daemonsets is false", text.List(daemons))
	case len(scratch) > 0:
		return fmt.Errorf("nothing was drained: %s would lose emptyDir data, and --delete-emptydir-data is false", text.List(scratch))
	}
	return nil
}
