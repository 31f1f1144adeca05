package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/cli/forecast"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/eviction"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// noTimeout stands for kubectl's --timeout=0.
const noTimeout = 365 * 24 * time.Hour

// requestFlags describe a drain, for `plan` and `drain` alike. Those that kubectl drain has keep its names.
type requestFlags struct {
	selector, podSelector, skipPods  string
	waitForPods, notBefore, deadline string
	then, onTimeout, kubeletVersion  string
	reason                           string
	force, urgent, surge             bool
	disableEviction                  bool
	hardReset, allowVolumeLoss       bool
	gracePeriod                      int64
	skipWait                         int32
	timeout, delay                   time.Duration
	given                            *pflag.FlagSet
	// The two that can only refuse are checked here, before a request is made.
	ignoreDaemonSets, deleteEmptyDirData bool
}

func (f *requestFlags) register(cmd *cobra.Command) {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	f.given = set
	set.StringVarP(&f.selector, "selector", "l", "", "select nodes by label")
	set.StringVar(&f.podSelector, "pod-selector", "", "move only the pods with these labels")
	set.StringVar(&f.skipPods, "skip-pods", "", "leave the pods with these labels")
	set.StringVar(&f.waitForPods, "wait-for-pods", "", "leave the pods with these labels to finish")
	set.StringVar(&f.notBefore, "not-before", "", "start no earlier than this: a time such as 2027-01-04T22:00:00Z, or a duration from now")
	set.StringVar(&f.deadline, "deadline", "", "when the machine goes, in the same form; the drain is urgent once just --timeout is left")
	set.StringVar(&f.reason, "reason", "", "why, for the history and for the owners of the pods")
	set.BoolVar(&f.force, "force", false, "also evict pods that have no controller")
	set.BoolVar(&f.urgent, "urgent", false, "wait for no slot, and override opt-outs; PDBs still apply")
	set.BoolVar(&f.surge, "surge", false, "true waits for a last replica's replacement, and false starts none; by default, as NODEKEEPER_SURGE says")
	set.DurationVar(&f.delay, "delay", 0, "a wait between leaving the load balancers and the first eviction")
	set.BoolVar(&f.disableEviction, "disable-eviction", false, "delete pods at once, whatever their PDBs say")
	set.Int32Var(&f.skipWait, "skip-wait-for-delete-timeout", 0, "stop waiting for a pod this many seconds after its grace period")
	set.Int64("chunk-size", 0, "has no effect")
	set.Lookup("chunk-size").Hidden = true
	set.Int64Var(&f.gracePeriod, "grace-period", -1, "the most seconds that a pod gets to shut down; if negative, its own")
	set.DurationVar(&f.timeout, "timeout", time.Hour, "how long evictions may take; 0 is without end")
	set.StringVar(&f.onTimeout, "on-timeout", "Stay", "Stay cordoned, Release the node, or Force out what is left")
	set.BoolVar(&f.ignoreDaemonSets, "ignore-daemonsets", true, "if false, refuse a node that has DaemonSet pods")
	set.BoolVar(&f.deleteEmptyDirData, "delete-emptydir-data", false, "evict pods that have emptyDir volumes without asking; if given as false, refuse their node")
	set.StringVar(&f.then, "then", "Hold", "the post-drain action: one of "+strings.Join(drains.ActionNames(), ", "))
	set.StringVar(&f.kubeletVersion, "kubelet-version", "", "the target of --then Update; by default, that of the node's group")
	set.BoolVar(&f.hardReset, "hard-reset", false, "for --then Reboot: have the provider reset the machine, without shutting it down")
	set.BoolVar(&f.allowVolumeLoss, "allow-local-volume-loss", false, "for --then Destroy or DeleteNode: go ahead although a PersistentVolume can be used only on the node")
	cmd.Flags().AddFlagSet(set)
	offer(cmd, "then", drains.ActionNames()...)
	offer(cmd, "on-timeout", "Stay", "Release", "Force")
}

// any reports whether one of the flags was given.
func (f *requestFlags) any() (given bool) {
	f.given.VisitAll(func(flag *pflag.Flag) { given = given || flag.Changed })
	return given
}

func (f *requestFlags) spec() (spec v1alpha1.NodeDrainSpec, err error) {
	spec = v1alpha1.NodeDrainSpec{Urgent: f.urgent, AllowBarePods: f.force, Timeout: &metav1.Duration{Duration: cmp.Or(f.timeout, noTimeout)}}
	spec.Reason = text.Cut(f.reason, 256)
	if spec.Timeout.Duration < time.Second {
		return spec, errors.New("--timeout must be at least 1s, or 0 for none")
	}
	if f.gracePeriod >= 0 {
		// Zero would be a force delete, which nodekeeper does only on proof that the machine is off.
		spec.MaxGracePeriodSeconds = new(max(f.gracePeriod, 1))
	}
	spec.Then, err = drains.ParseThen(f.then)
	if err != nil {
		return spec, fmt.Errorf("--then %w", err)
	}
	spec.HardReset, spec.AllowLocalVolumeLoss = f.hardReset, f.allowVolumeLoss
	if spec.HardReset && !drains.ActionOf(spec.Then).Reboots {
		return spec, errors.New("--hard-reset is only for --then Reboot")
	}
	if spec.AllowLocalVolumeLoss && !drains.ActionOf(spec.Then).Removes() {
		return spec, errors.New("--allow-local-volume-loss is only for --then Destroy or DeleteNode")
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
	err = cmp.Or(f.pace(&spec), f.schedule(&spec, clock()))
	if err != nil {
		return spec, err
	}
	spec.OnlyPods, err = labelSelector("--pod-selector", f.podSelector)
	if err == nil {
		spec.SkipPods, err = labelSelector("--skip-pods", f.skipPods)
	}
	if err == nil {
		spec.WaitForPods, err = labelSelector("--wait-for-pods", f.waitForPods)
	}
	if err == nil && spec.OnlyPods != nil && drains.ActionOf(spec.Then).Acts() && !f.force {
		err = fmt.Errorf("--then %s would also take down the pods that --pod-selector leaves: give --force if you mean that", spec.Then)
	}
	return spec, err
}

// pace sets the fields that make a drain gentler or harsher.
func (f *requestFlags) pace(spec *v1alpha1.NodeDrainSpec) error {
	if f.given.Changed("surge") {
		spec.Surge = &f.surge
	}
	if f.delay != 0 {
		spec.Delay = &metav1.Duration{Duration: f.delay}
	}
	if f.skipWait > 0 {
		spec.SkipWaitForDeleteTimeoutSeconds = &f.skipWait
	}
	switch {
	case f.delay != 0 && (f.delay < time.Millisecond || f.delay > 24*time.Hour):
		return errors.New("--delay must be from 1ms to 24h, or 0 for none")
	case !f.disableEviction:
	case f.surge || (f.given.Changed("on-timeout") && spec.OnTimeout != v1alpha1.OnTimeoutForce):
		return errors.New("--disable-eviction deletes pods at once, so it cannot go with --surge or another --on-timeout")
	default:
		spec.Timeout, spec.OnTimeout = &metav1.Duration{Duration: time.Millisecond}, v1alpha1.OnTimeoutForce
	}
	return nil
}

// schedule sets the drain's times. A deadline that has passed would make it urgent, and is more likely a typing mistake.
func (f *requestFlags) schedule(spec *v1alpha1.NodeDrainSpec, now time.Time) (err error) {
	spec.NotBefore, err = parseTime("--not-before", f.notBefore, now)
	if err != nil {
		return err
	}
	spec.Deadline, err = parseTime("--deadline", f.deadline, now)
	switch {
	case spec.Deadline == nil:
	case !spec.Deadline.After(now):
		return fmt.Errorf("--deadline %s has passed: to drain at once, give --urgent", text.Time(spec.Deadline.Time))
	case spec.NotBefore != nil && !spec.NotBefore.Before(spec.Deadline):
		return errors.New("--not-before must be earlier than --deadline")
	case spec.Timeout.Duration == noTimeout || f.disableEviction:
		return errors.New("--deadline needs a --timeout, and cannot go with --disable-eviction")
	case !spec.Urgent && (!drains.UrgentAt(*spec).After(now) || (spec.NotBefore != nil && !drains.UrgentAt(*spec).After(spec.NotBefore.Time))):
		return fmt.Errorf("--deadline leaves less than the --timeout of %s, so each drain would be urgent from its start, and pass the node budget and opt-outs: give a shorter --timeout, or --urgent",
			text.Duration(drains.Timeout(*spec)))
	}
	return err
}

// parseTime takes a time with its zone, or a duration from now. It returns nil for "".
func parseTime(flag, raw string, now time.Time) (*metav1.Time, error) {
	raw = strings.TrimSpace(raw)
	if raw == "" {
		return nil, nil
	}
	if d, err := time.ParseDuration(strings.ToLower(raw)); err == nil {
		return new(metav1.NewTime(now.Add(d)).Rfc3339Copy()), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00"} {
		if t, err := time.Parse(layout, strings.Replace(strings.ToUpper(raw), " ", "T", 1)); err == nil {
			return new(metav1.NewTime(t).Rfc3339Copy()), nil
		}
	}
	return nil, fmt.Errorf("%s %.40q is neither a time with its zone, such as 2027-01-04T22:00:00Z, nor a duration such as 90m", flag, raw)
}

// labelSelector takes every form that kubectl does, including a!=b, which a LabelSelector spells NotIn.
func labelSelector(flag, raw string) (*metav1.LabelSelector, error) {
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

// refuse does what kubectl drain does without --ignore-daemonsets, --delete-emptydir-data or --force. Only a forced
// drain needs the last, because any other waits for a bare pod.
func (f *requestFlags) refuse(ctx context.Context, r client.Reader, spec v1alpha1.NodeDrainSpec, targets []*corev1.Node) error {
	refusesBare := f.disableEviction && !f.force
	refusesScratch := f.given.Changed("delete-emptydir-data") && !f.deleteEmptyDirData
	if f.ignoreDaemonSets && !refusesScratch && !refusesBare {
		return nil
	}
	in, err := readPods(ctx, r, spec, targets)
	if err != nil {
		return err
	}
	daemons := pods.Filter(in.Pods, func(p *corev1.Pod) bool {
		return pods.OwnedBy(p, "DaemonSet") && in.WhyBare(p) == "" && !pods.Finished(p) && (spec.OnlyPods == nil || pods.Selects(spec.OnlyPods, p))
	})
	scratch := losingEmptyDirs(in)
	bare := pods.Filter(in.Moving(), func(p *corev1.Pod) bool { return in.WhyBare(p) != "" })
	switch {
	case !f.ignoreDaemonSets && len(daemons) > 0:
		return fmt.Errorf("nothing was drained: --ignore-daemonsets is false, and DaemonSets run %s", text.List(pods.Names(daemons)))
	case refusesScratch && len(scratch) > 0:
		return fmt.Errorf("nothing was drained: %s would lose emptyDir data, and --delete-emptydir-data is false", text.List(pods.Names(scratch)))
	case refusesBare && len(bare) > 0:
		return fmt.Errorf("nothing was drained: %s have no controller, so --disable-eviction needs --force", text.List(pods.Names(bare)))
	}
	return nil
}

func readPods(ctx context.Context, r client.Reader, spec v1alpha1.NodeDrainSpec, targets []*corev1.Node) (eviction.Input, error) {
	in := eviction.Input{Spec: spec}
	for _, node := range targets {
		onNode, err := pods.OnNode(ctx, r, node.Name)
		if err != nil {
			return in, err
		}
		in.Pods = append(in.Pods, onNode...)
	}
	err := in.ReadOrphans(ctx, r)
	return in, err
}

func losingEmptyDirs(in eviction.Input) []*corev1.Pod {
	return pods.Filter(in.Moving(), func(p *corev1.Pod) bool { return len(forecast.EmptyDirs(p)) > 0 })
}
