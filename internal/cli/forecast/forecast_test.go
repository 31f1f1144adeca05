package forecast_test

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/cli/forecast"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

type spec = v1alpha1.NodeDrainSpec

// cpus sets what a Node has, or what a pod asks for.
func cpus(n string) build.Option {
	return func(obj client.Object) {
		if node, ok := obj.(*corev1.Node); ok {
			node.Status.Allocatable[corev1.ResourceCPU] = resource.MustParse(n)
			return
		}
		build.Spec(func(s *corev1.PodSpec) {
			s.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(n)}
		})(obj)
	}
}

func inZone(zone string) build.Option { return build.Label(corev1.LabelTopologyZone, zone) }

func awayFrom(app, key string, namespaces ...string) build.Option {
	return build.Spec(func(s *corev1.PodSpec) {
		s.Affinity = cmp.Or(s.Affinity, &corev1.Affinity{})
		s.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{LabelSelector: build.App(app), TopologyKey: key, Namespaces: namespaces}},
		}
	})
}

func beside(app, key string) build.Option {
	return build.Spec(func(s *corev1.PodSpec) {
		s.Affinity = cmp.Or(s.Affinity, &corev1.Affinity{})
		s.Affinity.PodAffinity = &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{LabelSelector: build.App(app), TopologyKey: key}}}
	})
}

func spread(app, key string, taints corev1.NodeInclusionPolicy) build.Option {
	return build.Spec(func(s *corev1.PodSpec) {
		s.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{
			{MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: build.App(app), NodeTaintsPolicy: &taints},
		}
	})
}

func hostPort(port int32) build.Option {
	return build.Spec(func(s *corev1.PodSpec) {
		s.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: port, HostPort: port}}
	})
}

func twoNodes(t *testing.T, objects ...client.Object) *functiontest.Harness {
	h := functiontest.New(t)
	h.Put(build.Node("n1", inZone("a")), build.Node("n2", inZone("b")))
	h.Put(objects...)
	return h
}

// foresee forecasts the drain of n1, or of the nodes that the request names.
func foresee(t *testing.T, h *functiontest.Harness, req forecast.Request) forecast.Result {
	req.Settings = h.Settings
	if req.Nodes == nil {
		req.Nodes = []string{"n1"}
	}
	result, err := forecast.Make(t.Context(), h.Cluster, req, time.Now())
	require.NoError(t, err)
	return result
}

func said(node forecast.Node, reason string) string {
	var lines []string
	for _, b := range append(node.Blockers, node.Risks...) {
		if b.Reason == reason {
			lines = append(lines, b.Message+": "+b.Fix)
		}
	}
	return strings.Join(lines, "\n")
}

func TestOnlyANodeThatCanRunAPodIsRoomForIt(t *testing.T) {
	linux, windows := build.Label(corev1.LabelOSStable, "linux"), build.Label(corev1.LabelOSStable, "windows")
	fargate := build.Label("eks.amazonaws.com/compute-type", "fargate")
	for name, c := range map[string]struct {
		from, other build.Option
		fits        bool
	}{
		"Linux to Linux":          {linux, linux, true},
		"Linux to Windows":        {linux, windows, false},
		"a machine to Fargate":    {linux, fargate, false},
		"Fargate makes a new one": {fargate, build.Cordoned, true},
	} {
		h := functiontest.New(t)
		h.Put(build.Node("n1", c.from), build.Node("n2", c.other), build.Pod("web-1", "n1"), build.Pod("web-2", "n1"), build.PDB("web", "web", build.Counted(2, 1, 2)))
		assert.Equal(t, c.fits, foresee(t, h, forecast.Request{}).Nodes[0].Finishes, name)
	}
}

func TestWhatLeavesAReplacementPending(t *testing.T) {
	const host, zone = corev1.LabelHostname, corev1.LabelTopologyZone
	none := func(client.Object) {}
	for name, c := range map[string]struct {
		own      build.Option
		other    *corev1.Pod
		obstacle string
	}{
		"its anti-affinity":              {awayFrom("web", host), build.Pod("web-2", "n2"), "ruled out by anti-affinity"},
		"another's anti-affinity":        {none, build.Pod("kube-system/db-1", "n2", awayFrom("web", zone, "default")), "ruled out by anti-affinity"},
		"one for another namespace":      {none, build.Pod("kube-system/db-1", "n2", awayFrom("web", zone)), ""},
		"affinity to a pod that stays":   {beside("agent", host), build.Pod("agent-1", "n1", build.Daemon), "not meeting its pod affinity"},
		"affinity to a pod that moves":   {beside("zoo", host), build.Pod("zoo-1", "n1"), ""},
		"spread over the cordoned node":  {spread("web", zone, corev1.NodeInclusionPolicyIgnore), build.Pod("web-2", "n2"), "ruled out by topology spread"},
		"spread that honours the cordon": {spread("web", zone, corev1.NodeInclusionPolicyHonor), build.Pod("web-2", "n2"), ""},
		"a host port in use":             {hostPort(80), build.Pod("ingress-1", "n2", hostPort(80)), "with its host port in use"},
		"a host port that is free":       {hostPort(80), build.Pod("ingress-1", "n2", hostPort(443)), ""},
	} {
		want := ""
		if c.obstacle != "" {
			want = "ReplicaSet default/web has pods that fit nowhere else (1 node " + c.obstacle + "), so they stay Pending: add a node that suits them"
		}
		h := twoNodes(t, build.Pod("web-1", "n1", c.own), c.other)
		assert.Equal(t, want, said(foresee(t, h, forecast.Request{}).Nodes[0], "NoRoom"), name)
	}
}

func TestAJobThatWouldFailForGoodIsNamed(t *testing.T) {
	onEviction := func(action batchv1.PodFailurePolicyAction) *batchv1.PodFailurePolicy {
		return &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{
			{Action: action, OnPodConditions: []batchv1.PodFailurePolicyOnPodConditionsPattern{{Type: corev1.DisruptionTarget}}},
		}}
	}
	for _, c := range []struct {
		spec batchv1.JobSpec
		want string
	}{
		{batchv1.JobSpec{BackoffLimit: new(int32(0))}, "an eviction counts as a failure, and its backoffLimit is 0"},
		{batchv1.JobSpec{BackoffLimit: new(int32(1))}, ""},
		{batchv1.JobSpec{BackoffLimit: new(int32(0)), PodFailurePolicy: onEviction(batchv1.PodFailurePolicyActionIgnore)}, ""},
		{batchv1.JobSpec{PodFailurePolicy: onEviction(batchv1.PodFailurePolicyActionFailJob)}, "its podFailurePolicy says so"},
	} {
		pod := build.Pod("report-1", "n1", build.OwnedBy("Job"))
		pod.OwnerReferences[0].APIVersion, pod.Spec.RestartPolicy = "batch/v1", corev1.RestartPolicyNever
		c.spec.Template.Spec = corev1.PodSpec{Containers: pod.Spec.Containers, RestartPolicy: corev1.RestartPolicyNever}
		node := foresee(t, twoNodes(t, pod, &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "report"}, Spec: c.spec}), forecast.Request{}).Nodes[0]
		assert.Contains(t, said(node, "JobFails"), c.want)
		assert.Equal(t, c.want == "", said(node, "JobInterrupted") != "")
	}
}

func TestNodesThatComeBackLeaveInTurn(t *testing.T) {
	h := twoNodes(t, build.Pod("api-1", "n1"), build.Pod("api-2", "n2"), build.PDB("api", "api", build.Counted(2, 1, 2)))
	both := []string{"n1", "n2"}
	assert.Zero(t, foresee(t, h, forecast.Request{Nodes: both, Spec: spec{Then: v1alpha1.ThenReboot}, AtOnce: 1}).Blocked())
	assert.Zero(t, foresee(t, h, forecast.Request{Nodes: both, Spec: spec{Then: v1alpha1.ThenReboot}, AtOnce: 2}).Blocked(), "the second waits until the first is back")
	assert.NotZero(t, foresee(t, h, forecast.Request{Nodes: both, Spec: spec{Then: v1alpha1.ThenDestroy}, AtOnce: 1}).Blocked())
}

func TestADrainThatDependsOnTheSchedulersChoiceIsNotCalledFine(t *testing.T) {
	h := twoNodes(t, build.Node("n3", cpus("4")),
		build.Pod("big-1", "n1", cpus("8")), build.Pod("big-2", "n1", cpus("8")), build.Pod("big-3", "n1", cpus("1")), build.PDB("big", "big", build.Counted(3, 2, 3)),
		build.Pod("filler-1", "n2", build.Spec(func(s *corev1.PodSpec) {
			s.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("8Gi")}
		})), build.Pod("small-1", "n1", cpus("1")))
	node := foresee(t, h, forecast.Request{}).Nodes[0]
	assert.False(t, node.Finishes)
	assert.Contains(t, said(node, "DependsOnScheduler"), "the drain may finish")
}

func TestItSaysWhichPodsWouldBeSurgedAndWhyOthersCannot(t *testing.T) {
	h := twoNodes(t, build.Pod("db-0", "n1", build.Stateful), build.PDB("web", "web", build.NoneUnavailable))
	h.Deploy(build.Deployment("web", 1), "n1")
	h.Deploy(build.Deployment("once", 1, build.With(func(d *appsv1.Deployment) { d.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType })), "n1")
	h.Reconcile()
	assert.Contains(t, said(foresee(t, h, forecast.Request{}).Nodes[0], "BudgetNeverAllows"), "surge it (--surge, or spec.surge: true)")

	surging := forecast.Request{Spec: spec{Surge: new(true)}}
	node := foresee(t, h, surging).Nodes[0]
	assert.True(t, node.Finishes)
	assert.Equal(t, []forecast.Pod{
		{Name: "default/db-0", Owner: "StatefulSet default/db", Outcome: forecast.Evicted, Wave: 1, Note: "not surged: it does not belong to a Deployment"},
		{Name: "default/once-h-1", Owner: "Deployment default/once", Outcome: forecast.Evicted, Wave: 1, Note: "not surged: its Deployment has the strategy Recreate"},
		{Name: "default/web-h-1", Owner: "Deployment default/web", Outcome: forecast.Surged, Wave: 1, Note: "evicted once its replacement is Ready"},
	}, node.Pods)
	assert.NotContains(t, said(node, "Downtime"), "web")

	h.EditNode("n2", build.Cordoned)
	assert.Contains(t, said(foresee(t, h, surging).Nodes[0], "ReplacementNotReady"), "it fits nowhere else (1 node cordoned or not Ready)")
}

// Each case is foreseen and then really drained, for less than its time-out. A replacement finds room only if n2 is open.
func TestThePlanAgreesWithTheDrainOnEachWayThatASurgeCanGo(t *testing.T) {
	oneUnavailable := build.With(func(d *appsv1.Deployment) {
		d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxUnavailable: new(intstr.FromInt32(1))}
	})
	onThisNode := build.Spec(func(s *corev1.PodSpec) { s.NodeSelector = map[string]string{corev1.LabelHostname: "n1"} })
	for name, c := range map[string]struct {
		options         []build.Option
		noRoom, rollout bool
		// blocker is what stops a drain that was told to surge. No drain stops by default.
		blocker string
	}{
		"all is well":                        {},
		"no room":                            {noRoom: true, blocker: "ReplacementNotReady"},
		"no room, but it may be unavailable": {noRoom: true, options: []build.Option{oneUnavailable}},
		"a rollout":                          {noRoom: true, rollout: true, blocker: "RolloutInProgress"},
		"it is tied to its node":             {noRoom: true, options: []build.Option{onThisNode}},
	} {
		for _, asked := range []*bool{nil, new(true)} {
			h := twoNodes(t)
			h.Deploy(build.Deployment("web", 1, c.options...), "n1")
			if c.noRoom {
				h.EditNode("n2", build.Cordoned)
			}
			if c.rollout {
				h.StartRollout("web", "i")
			}
			h.Settings.MaxUnavailable = intstr.FromInt32(2)
			foreseen := foresee(t, h, forecast.Request{Spec: spec{Surge: asked}}).Nodes[0]

			d := build.Drain("d", "n1", spec{Surge: asked})
			h.Put(d)
			for range 5 {
				h.Settle("drain")
				h.Reconcile()
				if !c.noRoom {
					h.Start("n2")
				}
				h.ShutDown()
				h.Advance(6 * time.Minute)
			}
			h.Load(t, d)
			finishes := asked == nil || c.blocker == ""
			assert.Equal(t, finishes, foreseen.Finishes, name)
			assert.Equal(t, finishes, d.Status.Phase == v1alpha1.PhaseDrained, name)
			assert.Equal(t, len(d.Status.NotSurged) > 0, strings.Contains(foreseen.Pods[0].Note, "not surged"), "%s: %s", name, foreseen.Pods[0].Note)
			if !finishes {
				assert.Equal(t, c.blocker, d.Status.Blockers[0].Reason, name)
				assert.NotEmpty(t, said(foreseen, c.blocker), name)
			}
		}
	}
}

func TestASurgeThatIsAlreadyStuckBlocksADrainThatDoesNotSurge(t *testing.T) {
	h := twoNodes(t)
	h.EditNode("n2", build.Cordoned)
	h.Deploy(build.Deployment("web", 1), "n1")
	h.Put(build.Drain("d", "n1", spec{Surge: new(true), Urgent: true}))
	h.Settle("drain")
	h.Reconcile()
	assert.Contains(t, said(foresee(t, h, forecast.Request{Spec: spec{Surge: new(false)}}).Nodes[0], "ReplacementNotReady"), "it fits nowhere else (1 node cordoned or not Ready)")
}

func TestAFullQuotaBlocksASurge(t *testing.T) {
	h, one := twoNodes(t), corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1")}
	h.Deploy(build.Deployment("web", 1), "n1")
	h.Put(&corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "team"}, Spec: corev1.ResourceQuotaSpec{Hard: one}, Status: corev1.ResourceQuotaStatus{Hard: one, Used: one},
	})
	assert.Contains(t, said(foresee(t, h, forecast.Request{Spec: spec{Surge: new(true)}}).Nodes[0], "ReplacementNotReady"), "ResourceQuota team is short of pods")
}

func TestAQuotaBelowItsUseLeavesAnEvictedPodWithNoReplacement(t *testing.T) {
	pods := func(n string) corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourcePods: resource.MustParse(n)}
	}
	for hard, finishes := range map[string]bool{"2": true, "1": false} {
		h := twoNodes(t, build.PDB("web", "web"))
		h.Deploy(build.Deployment("web", 2), "n1", "n1")
		h.Reconcile()
		h.Put(&corev1.ResourceQuota{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "team"},
			Spec:       corev1.ResourceQuotaSpec{Hard: pods(hard)}, Status: corev1.ResourceQuotaStatus{Hard: pods(hard), Used: pods("2")},
		})
		node := foresee(t, h, forecast.Request{}).Nodes[0]
		assert.Equal(t, finishes, node.Finishes, hard)
		if !finishes {
			assert.Contains(t, said(node, "DisruptionBudget"), "ResourceQuota team is short of pods")
		}
	}
}

func TestAPodThatComesBackBlocksASurgingDrainToo(t *testing.T) {
	h := twoNodes(t)
	h.Deploy(build.Deployment("web", 1, build.Tolerant), "n1")
	assert.Contains(t, said(foresee(t, h, forecast.Request{Spec: spec{Surge: new(true)}}).Nodes[0], "PodComesBack"), "tolerates the cordon")
}

func TestNobodyIsToldToEditAnOperatorsPDB(t *testing.T) {
	owned := build.With(func(b *policyv1.PodDisruptionBudget) {
		b.OwnerReferences = []metav1.OwnerReference{{APIVersion: "example.invalid/v1", Kind: "Postgres", Name: "main", UID: "1"}}
	})
	closed := build.Counted(1, 1, 1)
	for manager, objects := range map[string][]client.Object{
		"Postgres default/main": {build.Pod("db-0", "n1", build.Stateful), build.PDB("db", "db", closed, owned)},
		"Cluster default/db":    {build.Pod("db-0", "n1", build.OwnedBy("Cluster")), build.PDB("db", "db", closed)},
		"postgres-operator":     {build.Pod("db-0", "n1", build.Label("app.kubernetes.io/managed-by", "postgres-operator")), build.PDB("db", "db", closed)},
	} {
		advice := said(foresee(t, twoNodes(t, objects...), forecast.Request{}).Nodes[0], "BudgetNeverAllows")
		assert.Contains(t, advice, manager+" manages the PDB, so do not edit it")
		assert.NotContains(t, advice, "loosen")
	}
}

func TestALaterWaveGoesPastAPDBThatStaysClosedAndAnOrphanBlocks(t *testing.T) {
	h := twoNodes(t, build.Pod("storage-1", "n1"), build.PDB("storage", "storage", build.Counted(1, 1, 1)), build.Pod("kube-system/client-1", "n1"))
	assert.Equal(t, forecast.Evicted, foresee(t, h, forecast.Request{}).Nodes[0].Pods[1].Outcome)

	h.Add(t, build.Pod("old-1", "n1", build.Daemon))
	assert.Contains(t, said(foresee(t, h, forecast.Request{}).Nodes[0], "BarePod"), "belongs to a DaemonSet that no longer exists")
}

func TestANodeThatAnotherDrainIsRebootingHasRoomOnceItIsBack(t *testing.T) {
	h := twoNodes(t, build.Pod("web-1", "n1"))
	h.EditNode("n2", build.Cordoned)
	h.Fail("n2")
	assert.NotEmpty(t, said(foresee(t, h, forecast.Request{}).Nodes[0], "NoRoom"))
	assert.Empty(t, said(foresee(t, h, forecast.Request{Returning: []string{"n2"}}).Nodes[0], "NoRoom"))
}

func TestAQuotaCountsOnlyThePodsInItsScopes(t *testing.T) {
	type scope = corev1.ScopedResourceSelectorRequirement
	const exists = corev1.ScopeSelectorOpExists
	class := func(operator corev1.ScopeSelectorOperator, values ...string) scope {
		return scope{ScopeName: corev1.ResourceQuotaScopePriorityClass, Operator: operator, Values: values}
	}
	for i, c := range []struct {
		scope  scope
		option build.Option
		counts bool
	}{
		{scope{ScopeName: corev1.ResourceQuotaScopeCrossNamespacePodAffinity, Operator: exists}, awayFrom("db", corev1.LabelHostname), false},
		{scope{ScopeName: corev1.ResourceQuotaScopeCrossNamespacePodAffinity, Operator: exists}, awayFrom("db", corev1.LabelHostname, "shop"), true},
		{scope{ScopeName: corev1.ResourceQuotaScopeTerminating, Operator: exists}, cpus("1"), false},
		{scope{ScopeName: corev1.ResourceQuotaScopeNotTerminating, Operator: exists}, cpus("1"), true},
		{scope{ScopeName: corev1.ResourceQuotaScopeBestEffort, Operator: exists}, cpus("1"), false},
		{scope{ScopeName: corev1.ResourceQuotaScopeNotBestEffort, Operator: exists}, cpus("1"), true},
		{class(exists), cpus("1"), false},
		{class(corev1.ScopeSelectorOpDoesNotExist), cpus("1"), true},
		{class(corev1.ScopeSelectorOpIn, "high"), cpus("1"), false},
		{class(corev1.ScopeSelectorOpNotIn, "high"), cpus("1"), true},
	} {
		none, one := corev1.ResourceList{"pods": resource.MustParse("0")}, corev1.ResourceList{"pods": resource.MustParse("1")}
		h := twoNodes(t, build.Pod("web-1", "n1", c.option), &corev1.ResourceQuota{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "team"},
			Spec:       corev1.ResourceQuotaSpec{Hard: none, ScopeSelector: &corev1.ScopeSelector{MatchExpressions: []scope{c.scope}}},
			Status:     corev1.ResourceQuotaStatus{Hard: none, Used: one},
		})
		assert.Equal(t, c.counts, said(foresee(t, h, forecast.Request{}).Nodes[0], "NotRecreated") != "", "case %d", i)
	}
}

func TestNobodyIsToldToScaleAPodThatMustNotRunTwice(t *testing.T) {
	h := twoNodes(t, build.Pod("db-0", "n1", build.Stateful), build.Pod("wiki-1", "n1", build.Claim("pages")),
		build.Pod("queue-0", "n1", build.Stateful), build.PDB("queue", "queue", build.Counted(1, 1, 1)))
	node := foresee(t, h, forecast.Request{}).Nodes[0]
	advice := said(node, "Downtime") + said(node, "BudgetNeverAllows")
	assert.Equal(t, 3, strings.Count(advice, "switch over to a standby first"), advice)
	assert.NotRegexp(t, "scale it|add a replica", advice)
}
