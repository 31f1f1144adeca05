package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/cli/forecast"
	"github.com/nodekeeper/nodekeeper/internal/cli/screen"
	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/coverage"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/eviction"
	"github.com/nodekeeper/nodekeeper/internal/model/failovers"
	"github.com/nodekeeper/nodekeeper/internal/model/history"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/outages"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// podExplanation says why a pod is down, or else what could take it down.
type podExplanation struct {
	Pod     string  `json:"pod"`
	Node    string  `json:"node,omitempty"`
	Serving bool    `json:"serving"`
	Summary summary `json:"summary"`

	IfNodeDies []string `json:"ifNodeDies,omitempty"`
	IfDrained  []string `json:"ifDrained,omitempty"`
	Caveat     string   `json:"caveat,omitempty"`
}

func (o *operator) whyPod(ctx context.Context, arg string) error {
	namespace, name, _ := strings.Cut(arg, "/")
	if len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Subdomain(name)) > 0 {
		return errors.New("name a pod with its namespace, as in pod/shop/db-0")
	}
	pod, err := kube.Find[corev1.Pod](ctx, o.client, namespace, name)
	if err != nil {
		return err
	}
	e := podExplanation{Pod: arg}
	if pod == nil {
		err = o.explainGonePod(ctx, &e, namespace, name)
	} else {
		err = o.explainPod(ctx, &e, pod)
	}
	if err != nil {
		return err
	}
	return show(o, e, describePod)
}

func (o *operator) explainGonePod(ctx context.Context, e *podExplanation, namespace, name string) error {
	entries, _ := history.List(ctx, o.client)
	for _, entry := range slices.Backward(entries) {
		for _, p := range cmp.Or(entry.Spec.Outage, &v1alpha1.Outage{}).Pods {
			if p.Namespace == namespace && p.Name == name {
				e.Summary = summary{
					Headline: fmt.Sprintf("%s has gone: its node %s failed at %s", e.Pod, entry.Spec.NodeName, text.Time(entry.Spec.StartedAt.Time)),
					Pods:     []string{join(" as ", outages.Describe(entry.Spec, p), p.Replacement)}, Advice: "see `nodekeeper history " + entry.Spec.NodeName + "`",
				}
				return nil
			}
		}
	}
	others, _ := pods.List(ctx, o.client, client.InNamespace(namespace))
	return fmt.Errorf("there is no pod %q%s", e.Pod, text.Suggest(e.Pod, pods.Names(others)))
}

func (o *operator) explainPod(ctx context.Context, e *podExplanation, pod *corev1.Pod) (err error) {
	var node *corev1.Node
	if pod.Spec.NodeName != "" {
		e.Node = pod.Spec.NodeName
		node, err = kube.Find[corev1.Node](ctx, o.client, "", e.Node)
		if err != nil {
			return err
		}
	}
	switch {
	case pods.Finished(pod):
		e.Summary.Headline = e.Pod + " has ended, as " + string(pod.Status.Phase)
	case node != nil && outages.Down(node):
		ofNode, err := o.explain(ctx, node.Name)
		e.Summary, e.Caveat = ofNode.Summary, ofNode.Caveat
		e.Summary.Headline, e.Summary.Pods = e.Pod+" is down, because its node "+e.Summary.Headline, nil
		if !pods.Stateful(pod) {
			// What the node's other pods wait for is of no use here.
			own := slices.DeleteFunc(e.Summary.Waiting, func(line string) bool { return !strings.Contains(line, e.Pod) })
			if len(own) == 0 {
				own, e.Summary.Advice = []string{"Kubernetes replaces it when its toleration runs out, by default after 5m"}, "add a FailoverPolicy that selects it, to move it now"
			}
			e.Summary.Waiting = own
		}
		return err
	case node == nil && e.Node != "":
		e.Summary = summary{Headline: e.Pod + " is down, because its Node " + e.Node + " has been deleted", style: screen.Bad}
	case node == nil, !pods.Serving(pod):
		e.Summary = summary{
			Headline: e.Pod + " is not serving", Waiting: []string{whyNotServing(pod)}, style: screen.Bad,
			Advice: fmt.Sprintf("run `kubectl -n %s describe pod %s`", pod.Namespace, pod.Name),
		}

	default:
		e.Serving, e.Summary = true, summary{Headline: e.Pod + " is serving, on " + node.Name, style: screen.Good}
		settings, caveat := o.settings(ctx)
		e.Caveat = caveat
		e.IfNodeDies, err = o.ifNodeDies(ctx, settings.Settings, pod, node)
		if err != nil {
			return err
		}
		e.IfDrained, err = o.ifDrained(ctx, settings.Settings, pod)
	}
	return err
}

func whyNotServing(pod *corev1.Pod) string {
	if pod.DeletionTimestamp != nil {
		return "it is being deleted"
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return join(": ", "it cannot be scheduled", c.Message)
		}
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if w := c.State.Waiting; w != nil {
			return join(": ", "its container "+c.Name+" waits", w.Reason, w.Message)
		}
	}
	if pod.Spec.NodeName == "" {
		return "it has yet to be scheduled"
	}
	return "it is not Ready, although its node is"
}

func (o *operator) ifNodeDies(ctx context.Context, settings function.Settings, pod *corev1.Pod, node *corev1.Node) (lines []string, _ error) {
	if why := pods.WhyStays(pod); why != "" {
		return []string{"it waits for its node, because " + why}, nil
	}
	record, recordErr := nodes.Record(ctx, o.client, node)
	covers, err := coverage.OfPods(ctx, o.client, settings, []coverage.Machine{{Node: node, Record: record}}, []*corev1.Pod{pod})
	if err != nil || recordErr != nil {
		return nil, errors.Join(recordErr, err)
	}
	policies := covers[0].Policies
	for _, gap := range covers[0].Gaps {
		lines = append(lines, "it could stay down, because "+gap.Lacks+": "+gap.Fix)
	}
	unproven := slices.IndexFunc(policies, func(p *failovers.Policy) bool { return !p.NeedsProof(pod) })
	switch {
	case len(lines) > 0:
		return lines, nil
	case unproven >= 0:
		p := policies[unproven]
		return []string{"it moves " + text.Duration(cmp.Or(p.After, &metav1.Duration{}).Duration) + " after Kubernetes has marked the node, by " + p.Name}, nil
	case len(policies) > 0:
		return []string{"it moves as soon as its machine is proven off, by " + policies[0].Name}, nil
	case pods.Stateful(pod):
		return []string{"Kubernetes moves it once its machine is proven off and fenced; a FailoverPolicy would save up to 20s"}, nil
	}
	return []string{"Kubernetes replaces it when its toleration runs out, by default after 5m; a FailoverPolicy would be sooner"}, nil
}

func (o *operator) ifDrained(ctx context.Context, settings function.Settings, pod *corev1.Pod) (lines []string, _ error) {
	spec := v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenHold}
	result, err := forecast.Make(ctx, o.client, forecast.Request{Nodes: []string{pod.Spec.NodeName}, Spec: spec, Settings: settings, CannotSurge: o.lacksSurge(ctx)}, clock())
	for _, node := range result.Nodes {
		for _, p := range node.Pods {
			if p.Name == pods.Name(pod) {
				lines = append(lines, join(": ", string(p.Outcome), p.Note))
			}
		}
		owners := []string{text.Object(pod), pods.Owner(pod)}
		lines = append(lines, drains.Reasons(slices.DeleteFunc(slices.Concat(node.Blockers, node.Risks), func(b v1alpha1.Blocker) bool {
			return !eviction.Concerns(b, pod) && (b.Object == "" || !slices.Contains(owners, b.Object))
		}))...)
	}
	return lines, err
}

func describePod(s *screen.Screen, e podExplanation) {
	if !e.Serving {
		describeSummary(s, e.Summary)
		describeCaveat(s, e.Caveat)
		return
	}
	s.Line(0, screen.Good.Of("%s.", e.Summary.Headline))
	s.Table(2, slices.Concat(
		screen.Labelled("if its node dies", screen.Plain, e.IfNodeDies...),
		screen.Labelled("if it is drained", screen.Plain, e.IfDrained...),
	))
	describeCaveat(s, e.Caveat)
}
