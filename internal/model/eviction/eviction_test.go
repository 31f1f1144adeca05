package eviction_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodekeeper/nodekeeper/internal/model/eviction"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

type (
	input = eviction.Input
	spec  = v1alpha1.NodeDrainSpec
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// pod returns one that was created an hour ago.
func pod(name string, options ...build.Option) *corev1.Pod {
	p := build.Pod(name, "n1", options...)
	p.UID, p.CreationTimestamp = types.UID(p.Name), metav1.NewTime(now.Add(-time.Hour))
	return p
}

func web(options ...build.Option) []*corev1.Pod { return []*corev1.Pod{pod("web-1", options...)} }

func dueIn(d time.Duration) build.Option {
	return build.With(func(p *corev1.Pod) { p.DeletionTimestamp = new(metav1.NewTime(now.Add(d))) })
}

func node(ready corev1.ConditionStatus) *corev1.Node {
	return build.Node("n1", build.With(func(n *corev1.Node) { n.Status.Conditions[0].Status = ready }))
}

func budget(healthy, needed, expected int32, changes ...func(*policyv1.PodDisruptionBudget)) []policyv1.PodDisruptionBudget {
	b := build.PDB("web", "web", build.Counted(healthy, needed, expected))
	for _, change := range changes {
		change(b)
	}
	return []policyv1.PodDisruptionBudget{*b}
}

func decide(in input) eviction.Decision {
	in.Node, in.OwnNamespace = cmp.Or(in.Node, node(corev1.ConditionTrue)), "nodekeeper"
	return eviction.Decide(in, now)
}

// outcomes returns what would happen to each pod, or the reason of its blocker if it has one.
func outcomes(in input) (outcomes []string) {
	for _, v := range decide(in).Verdicts {
		if v.Blocker != nil {
			v.Outcome = eviction.Outcome(v.Blocker.Reason)
		}
		outcomes = append(outcomes, string(v.Outcome))
	}
	return outcomes
}

func TestTheOutcomeForOnePod(t *testing.T) {
	const (
		doNotDisrupt = "karpenter.sh/do-not-disrupt"
		safeToEvict  = "cluster-autoscaler.kubernetes.io/safe-to-evict"
		clusterAPI   = "cluster.x-k8s.io/drain"
	)
	type pdb = policyv1.PodDisruptionBudget
	pending := build.With(func(p *corev1.Pod) { p.Status.Phase = corev1.PodPending })
	round := func(n int32) *v1alpha1.Roll { return &v1alpha1.Roll{Round: n} }
	for name, c := range map[string]struct {
		in   input
		want string
	}{
		"plain":                    {input{Pods: web()}, "goes"},
		"of a DaemonSet":           {input{Pods: web(build.Daemon)}, "stays"},
		"a mirror":                 {input{Pods: web(build.Bare, build.Mirror)}, "stays"},
		"finished":                 {input{Pods: web(build.Bare, build.Succeeded)}, "stays"},
		"skipped":                  {input{Pods: web(), Spec: spec{SkipPods: build.App("web")}, Forced: true}, "stays"},
		"not among onlyPods":       {input{Pods: web(), Spec: spec{OnlyPods: build.App("api")}}, "stays"},
		"among onlyPods":           {input{Pods: web(), Spec: spec{OnlyPods: build.App("web")}}, "goes"},
		"skipped by its label":     {input{Pods: web(build.Label(clusterAPI, "skip"))}, "stays"},
		"our one-shot":             {input{Pods: []*corev1.Pod{pod("nodekeeper/reboot", build.Label(v1alpha1.LabelOneShot, "1"))}}, "stays"},
		"another's one-shot":       {input{Pods: web(build.Label(v1alpha1.LabelOneShot, "1"))}, "goes"},
		"bare":                     {input{Pods: web(build.Bare), Spec: spec{Urgent: true}}, "BarePod"},
		"bare, the request allows": {input{Pods: web(build.Bare), Spec: spec{AllowBarePods: true}}, "goes"},
		"bare, the pod allows":     {input{Pods: web(build.Bare, build.Annotation(safeToEvict, "true"))}, "goes"},

		"do-not-disrupt":         {input{Pods: web(build.Annotation(doNotDisrupt, "true"))}, "OptOut"},
		"do-not-disrupt, false":  {input{Pods: web(build.Annotation(doNotDisrupt, "false"))}, "goes"},
		"do-not-disrupt, 61m":    {input{Pods: web(build.Annotation(doNotDisrupt, "61m"))}, "OptOut"},
		"do-not-disrupt, lapsed": {input{Pods: web(build.Annotation(doNotDisrupt, "1h"))}, "goes"},
		"do-not-evict":           {input{Pods: web(build.Annotation("karpenter.sh/do-not-evict", "true"))}, "OptOut"},
		"not safe to evict":      {input{Pods: web(build.Annotation(safeToEvict, "False"))}, "OptOut"},
		"wait-completed":         {input{Pods: web(build.Label(clusterAPI, "wait-completed"))}, "OptOut"},
		"an opt-out, urgent":     {input{Pods: web(build.Annotation(doNotDisrupt, "true")), Spec: spec{Urgent: true}}, "goes"},

		"budget open":           {input{Pods: web(), PDBs: budget(3, 2, 3)}, "goes"},
		"budget spent":          {input{Pods: web(), PDBs: budget(2, 2, 3), Spec: spec{Urgent: true}}, "DisruptionBudget"},
		"budget spent, forced":  {input{Pods: web(), PDBs: budget(2, 2, 3), Forced: true}, "goes"},
		"budget spent, pending": {input{Pods: web(pending), PDBs: budget(2, 2, 3)}, "goes"},
		"budget met, unready":   {input{Pods: web(build.Unready), PDBs: budget(2, 2, 3)}, "goes"},
		"budget unmet, unready": {input{Pods: web(build.Unready), PDBs: budget(1, 2, 3)}, "DisruptionBudget"},
		"budget always allows": {input{Pods: web(build.Unready), PDBs: budget(1, 2, 3, func(b *pdb) {
			b.Spec.UnhealthyPodEvictionPolicy = new(policyv1.AlwaysAllow)
		})}, "goes"},
		"budget needs all":     {input{Pods: web(), PDBs: budget(3, 3, 3)}, "BudgetNeverAllows"},
		"budget counts none":   {input{Pods: web(), PDBs: budget(0, 0, 0)}, "BudgetNeverAllows"},
		"budget stale":         {input{Pods: web(), PDBs: budget(3, 2, 3, func(b *pdb) { b.Generation = 2 })}, "BudgetStale"},
		"budget elsewhere":     {input{Pods: web(), PDBs: budget(2, 2, 3, func(b *pdb) { b.Namespace = "other" })}, "goes"},
		"budget selects none":  {input{Pods: web(), PDBs: budget(2, 2, 3, func(b *pdb) { b.Spec.Selector = nil })}, "goes"},
		"budget selects all":   {input{Pods: web(), PDBs: budget(2, 2, 3, func(b *pdb) { b.Spec.Selector.MatchLabels = nil })}, "DisruptionBudget"},
		"budgets that overlap": {input{Pods: web(), PDBs: slices.Concat(budget(3, 2, 3), budget(3, 2, 3))}, "OverlappingBudgets"},

		"shutting down":          {input{Pods: web(dueIn(-29 * time.Second))}, "PodTerminating"},
		"stuck":                  {input{Pods: web(dueIn(-30 * time.Second))}, "PodStuck"},
		"on a silent node":       {input{Pods: web(dueIn(time.Minute)), Node: node(corev1.ConditionUnknown)}, "left behind"},
		"on an unwell node":      {input{Pods: web(dueIn(time.Minute)), Node: node(corev1.ConditionFalse)}, "PodTerminating"},
		"stuck on an unwell one": {input{Pods: web(dueIn(-time.Minute)), Node: node(corev1.ConditionFalse)}, "left behind"},

		"tolerant, back once":     {input{Pods: web(build.Tolerant), Snapshot: round(1)}, "goes"},
		"tolerant, back twice":    {input{Pods: web(build.Tolerant), Snapshot: round(2)}, "PodComesBack"},
		"a latecomer":             {input{Pods: web(), Snapshot: round(4)}, "goes"},
		"a latecomer each time":   {input{Pods: web(), Snapshot: round(5)}, "PodComesBack"},
		"back each time, if told": {input{Pods: web(), Snapshot: round(5), Forced: true}, "left behind"},
	} {
		assert.Equal(t, []string{c.want}, outcomes(c.in), name)
	}
}

func TestABudgetIsSpentOnlyAsFarAsItAllows(t *testing.T) {
	in := input{Pods: []*corev1.Pod{pod("web-1"), pod("web-2"), pod("web-3"), pod("web-4")}, PDBs: budget(4, 2, 4)}
	assert.Equal(t, []string{"goes", "goes", "DisruptionBudget", "DisruptionBudget"}, outcomes(in))

	in.Refused = []v1alpha1.RefusedEviction{{Pod: pods.Name(in.Pods[0]), Cause: "no"}}
	assert.Equal(t, []string{"goes", "goes", "goes", "DisruptionBudget"}, outcomes(in), "web-1 is tried again, on top")

	in.PDBs = budget(2, 2, 4)
	assert.NotContains(t, outcomes(in), "goes")
}

func TestAWaveWaitsForTheOneBefore(t *testing.T) {
	later := []*corev1.Pod{pod("nodekeeper/source-1"), pod("kube-system/dns-1")}
	assert.Equal(t, []string{"goes", "waits", "waits"}, outcomes(input{Pods: slices.Concat(later, web())}))
	assert.Equal(t, []string{"BarePod", "waits", "waits"}, outcomes(input{Pods: slices.Concat(later, web(build.Bare))}))
	assert.Equal(t, []string{"PodTerminating", "waits", "waits"}, outcomes(input{Pods: slices.Concat(later, web(dueIn(0)))}))
	assert.Equal(t, []string{"PodTerminating", "goes", "waits"}, outcomes(input{Pods: slices.Concat(later, web(dueIn(0))), Forced: true}))
	assert.Equal(t, []string{"stays", "goes", "waits"}, outcomes(input{Pods: slices.Concat(later, web(build.Daemon))}))
}

func TestADecisionSaysWhenTimeAloneChangesIt(t *testing.T) {
	lapsing := pod("train-1", build.Annotation("karpenter.sh/do-not-disrupt", "70m"))
	assert.Equal(t, now.Add(10*time.Minute), decide(input{Pods: []*corev1.Pod{lapsing}}).Again)
	assert.Equal(t, now.Add(90*time.Second), decide(input{Pods: append(web(dueIn(time.Minute)), lapsing)}).Again)
	assert.Zero(t, decide(input{Pods: web(dueIn(-time.Hour))}).Again)
}

func TestBlockersAreSortedAndCapped(t *testing.T) {
	blockers := []v1alpha1.Blocker{{Reason: "DisruptionBudget", Object: "b"}, {Reason: "DisruptionBudget", Object: "b"}, {Reason: "BarePod", Object: "z"}}
	for i := range 30 {
		blockers = append(blockers, v1alpha1.Blocker{Reason: "PodTerminating", Object: fmt.Sprint(99 - i)})
	}
	sorted := eviction.Sort(blockers)
	require.Len(t, sorted, 20)
	assert.Equal(t, []v1alpha1.Blocker{{Reason: "BarePod", Object: "z"}, {Reason: "DisruptionBudget", Object: "b"}, {Reason: "PodTerminating", Object: "70"}}, sorted[:3])
	assert.Equal(t, "and 13 more", sorted[19].Message)
}

func TestSelectorsThatWouldMoveTheWrongPodsAreRejected(t *testing.T) {
	bad := &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "app", Operator: "Is"}}}
	require.ErrorContains(t, pods.ValidateSelectors("spec", bad, nil, nil), "spec.skipPods: ")
	require.ErrorContains(t, pods.ValidateSelectors("spec", nil, bad, nil), "spec.onlyPods: ")
	require.ErrorContains(t, pods.ValidateSelectors("spec", &metav1.LabelSelector{}, nil, nil), "would skip every pod")
	require.NoError(t, pods.ValidateSelectors("spec", build.App("web"), &metav1.LabelSelector{}, nil))
}
