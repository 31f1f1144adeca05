package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/app/settings"
	"github.com/nodekeeper/nodekeeper/internal/cli/forecast"
	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

var scratch = build.Spec(func(s *corev1.PodSpec) {
	s.Volumes = []corev1.Volume{{Name: "tmp", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
})

func cpus(n string) build.Option {
	return build.Spec(func(s *corev1.PodSpec) {
		s.Containers[0].Resources.Requests = corev1.ResourceList{"cpu": resource.MustParse(n)}
	})
}

func localVolume(claim, node string) *corev1.PersistentVolume {
	return &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "local-1"}, Spec: corev1.PersistentVolumeSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}, Capacity: corev1.ResourceList{"storage": resource.MustParse("1Gi")},
		ClaimRef:               &corev1.ObjectReference{Namespace: "default", Name: claim},
		PersistentVolumeSource: corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: "/data"}},
		NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}},
		}}}},
	}}
}

// withBlockers has one of everything that can go wrong on worker-1, and nothing on worker-2.
func withBlockers(t *testing.T) *functiontest.Harness {
	r := functiontest.ForCommands(t)
	r.Nodes("worker-1", "worker-2")
	r.Put(
		build.Node("gpu-1", build.Taint("gpu", corev1.TaintEffectNoSchedule)),
		build.Pod("api-1", "worker-1"), build.Pod("api-2", "worker-1"), build.Pod("api-3", "worker-2"), build.PDB("api", "api", build.Counted(3, 2, 3)),
		build.Pod("ledger-0", "worker-1"), build.PDB("ledger", "ledger", build.Counted(1, 1, 1)),
		build.Pod("pay-1", "worker-1"), build.PDB("pay", "pay", build.Counted(2, 1, 2)), build.PDB("pay-old", "pay", build.Counted(2, 1, 2)),
		build.Pod("debug", "worker-1", build.Bare),
		build.Pod("train-1", "worker-1", build.RunsOnce, build.Annotation("karpenter.sh/do-not-disrupt", "true")),
		build.Pod("agent-1", "worker-1", build.Tolerant), build.Pod("agent-2", "gpu-1", build.Daemon),
		build.Pod("db-0", "worker-1", build.Stateful, build.Claim("data")), localVolume("data", "worker-1"),
		build.Pod("cache-1", "worker-1", scratch), build.Pod("cache-2", "worker-2", cpus("10")),
		build.Pod("big-1", "worker-1", cpus("7")), build.Pod("big-2", "worker-1", cpus("7")), build.PDB("big", "big", build.Counted(2, 1, 2)),
		build.Pod("kube-system/dns-1", "worker-1"), build.Pod("kube-system/proxy-1", "worker-1", build.Daemon),
		build.Pod("report-1", "worker-1", build.Succeeded),
	)
	return r
}

func TestPlanShowsEachOutcomeBlockerAndRisk(t *testing.T) {
	r := withBlockers(t)
	goldenAtEachWidth(t, r, "plan", 2, "plan", "node/Worker-1")
	goldenAtEachWidth(t, r, "audit", 2, "plan")
	assert.Len(t, r.Running(), 17, "a forecast changes nothing")
}

func forecastOf(t *testing.T, r *functiontest.Harness, args ...string) (forecast.Result, int) {
	t.Helper()
	out, code := execute(t, r, append([]string{"plan", "-o", "json"}, args...)...)
	var report forecast.Result
	require.NoError(t, json.Unmarshal([]byte(out), &report), out)
	return report, code
}

func TestPlanFollowsTheRequestsFlags(t *testing.T) {
	r := withBlockers(t)
	for _, c := range []struct {
		args    []string
		reasons []string
	}{
		{[]string{"--pod-selector", "app in (api,cache,db)"}, nil},
		{[]string{"--pod-selector", "app in (debug,train)"}, []string{"BarePod", "OptOut"}},
		{[]string{"--pod-selector", "app in (debug,train,ledger)", "--force", "--urgent"}, []string{"BudgetNeverAllows"}},
		{[]string{"--skip-pods", "app!=big"}, []string{"DisruptionBudget"}},
		{[]string{"--on-timeout", "force"}, nil},
	} {
		report, code := forecastOf(t, r, append(c.args, "worker-1")...)
		var reasons []string
		for _, b := range report.Nodes[0].Blockers {
			reasons = append(reasons, b.Reason)
		}
		assert.Equal(t, c.reasons, reasons, c.args)
		assert.Equal(t, 2*min(len(c.reasons), 1), code, c.args)
	}
}

func TestNodesThatAreDrainedTogetherTakeNoneOfEachOthersPods(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Nodes("n1", "n2")
	r.Put(build.Pod("api-1", "n1"), build.Pod("api-2", "n2"), build.PDB("api", "api", build.Counted(2, 1, 2)))

	_, code := forecastOf(t, r)
	assert.Zero(t, code, "each alone")
	report, code := forecastOf(t, r, "n1", "n2")
	assert.Equal(t, 2, code)
	assert.Equal(t, "PDB default/api allows no more evictions now: it needs 1 of 2 pods Ready, and default/api-1 fits nowhere else",
		report.Nodes[1].Blockers[0].Message)
}

func TestPlanNeedsNoInstallAndOnlyReadAccess(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Empty: true})
	reader := metav1.ObjectMeta{Namespace: cluster.Namespace, Name: "reader"}
	c.Add(t, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: cluster.Namespace}}, &corev1.ServiceAccount{ObjectMeta: reader},
		&rbacv1.ClusterRole{ObjectMeta: reader, Rules: []rbacv1.PolicyRule{kube.Allow("get list", "nodes"), kube.Allow("list", "pods"), kube.Allow("list", "poddisruptionbudgets")}},
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: reader, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "reader"},
			Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: cluster.Namespace, Name: "reader"}},
		},
		build.Node("n1"), build.Node("n2"), build.Pod("web-1", "n1"))
	cluster.Eventually(t, "the role to apply", func() bool { return c.Allows(t, "reader", cluster.Access{Verb: "list", Resource: "pods"}) })

	out, code := launch(t, c.KubeconfigOf(t, "reader"), "", "plan", "n1").wait()
	assert.Zero(t, code, out)
	assert.Contains(t, out, "n1: the drain should finish")
	assert.Contains(t, out, "where volumes can be attached (you may not list them)")

	t.Setenv("NODEKEEPER_ADDRESS", "127.0.0.1")
	for _, command := range [][]string{{"drain", "n1"}, {"run"}, {"serve", "drain"}, {"webhook"}} {
		out, code = launch(t, c.Kubeconfig, "", command...).wait()
		assert.Equal(t, 1, code)
		assert.Regexp(t, `^error: the cluster lacks nodekeeper's CRDs \(NodeDrain.*\): install or upgrade the Helm chart, or run .kubectl apply -k deploy/crds.\n$`, out)
	}
}

func TestPlanForeseesADrainThatCouldNotStart(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Nodes("n1", "n2")
	for args, want := range map[string]string{
		"n1 n2":                   "NoSlot",
		"n1 n2 --urgent":          "",
		"n1 n2 --then DeleteNode": "",
		"n1 n2 --then Reboot":     "CannotBeDone",
	} {
		report, _ := forecastOf(t, r, strings.Fields(args)...)
		assert.Equal(t, want, append(report.Nodes[1].Blockers, v1alpha1.Blocker{})[0].Reason, args)
		assert.Equal(t, want == "", report.Nodes[1].Finishes, args)
	}
}

func TestPlanForeseesWhatTheSafetyCheckWouldHold(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Nodes("n1")
	r.Put(build.Node("cp", build.Label("node-role.kubernetes.io/control-plane", "")), build.Pod("logs-1", "n1"))
	for args, want := range map[string]string{
		"n1 --skip-pods app=logs":                           "",
		"n1 --skip-pods app=logs --then DeleteNode":         "SkippedPods",
		"n1 --skip-pods app=logs --then DeleteNode --force": "",
		"cp":                   "",
		"cp --then DeleteNode": "ControlPlaneMajority",
	} {
		report, _ := forecastOf(t, r, strings.Fields(args)...)
		assert.Equal(t, want, append(report.Nodes[0].Blockers, v1alpha1.Blocker{})[0].Reason, args)
	}
}

func TestPlanSaysWhichWayARebootGoes(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Nodes("n1")
	r.Cloud.Set(cloud.Machine{Name: "n1", CanReset: true})
	r.Put(build.ConfigMap(settings.ConfigMap, map[string]string{"NODEKEEPER_PROVIDER": "http", "NODEKEEPER_HTTP_URL": "https://cloud.invalid"}))
	r.Settle()
	says := func(want string, flags ...string) {
		t.Helper()
		out, code := execute(t, r, append([]string{"plan", "n1", "--then=Reboot"}, flags...)...)
		assert.Contains(t, out, want)
		assert.Zero(t, code)
	}
	says("n1: the drain should finish, and the Reboot is done by the provider's graceful restart\n")
	r.Put(build.PodTemplate("nodekeeper-reboot"))
	says("the Reboot is done by a one-shot pod\n")
	says(`"way": "by the provider's hard reset"`, "--hard-reset", "-o=json")
}

func TestPlanForeseesTheWaitForALocalVolume(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Put(build.Node("n1", build.Label("disk", "n1")), build.Node("n2"), build.Volume("data", "disk", "n1"))
	out, code := execute(t, r, "plan", "n1", "--then=DeleteNode")
	assert.Equal(t, 2, code, out)
	assert.Contains(t, out, "default/data")
	out, code = execute(t, r, "plan", "n1", "--then=DeleteNode", "--allow-local-volume-loss")
	assert.Zero(t, code, out)
}
