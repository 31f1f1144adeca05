package cli

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/app/settings"
	"github.com/nodekeeper/nodekeeper/internal/engine"
	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

// leading is the Lease of a leader of another build, which lasts an hour.
func leading() *coordinationv1.Lease {
	return &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: "nodekeeper"},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: new("pod-1_0_0_v0.0.1"), RenewTime: new(metav1.NowMicro()), LeaseDurationSeconds: new(int32(3600))},
	}
}

func findings(t *testing.T, r *functiontest.Harness, args ...string) (byCheck map[string]finding, code int) {
	out, code := execute(t, r, append([]string{"check", "-o", "json"}, args...)...)
	var all []finding
	require.NoError(t, json.Unmarshal([]byte(out), &all), out)
	byCheck = map[string]finding{}
	for _, f := range all {
		byCheck[f.Check] = f
	}
	return byCheck, code
}

// changeForNow applies a merge patch to something that outlasts the test, and another afterwards.
func changeForNow(t *testing.T, r *functiontest.Harness, object, patch, undo string) {
	r.Kubectl(t, "patch", object, "--type=merge", "--patch", patch)
	t.Cleanup(func() { r.Kubectl(outlasting{t}, "patch", object, "--type=merge", "--patch", undo) })
}

// outlasting is a test whose context has not ended when it cleans up.
type outlasting struct{ *testing.T }

func (outlasting) Context() context.Context { return context.Background() }

func subjectIn(namespace, account string) string {
	subjects, _ := json.Marshal([]rbacv1.Subject{{Kind: "ServiceAccount", Namespace: namespace, Name: account}, {Kind: "ServiceAccount", Namespace: namespace, Name: "nodekeeper"}})
	return `{"subjects": ` + string(subjects) + `}`
}

func TestCheckFindsEachFault(t *testing.T) {
	schema := func(s string) string {
		return `{"metadata": {"annotations": {"` + kube.AnnotationSchema + `": "` + s + `"}}}`
	}
	for _, tc := range []struct {
		check   string
		verdict verdict
		says    string
		cause   func(*testing.T, *functiontest.Harness)
	}{
		{"leader", failed, "nodekeeper is not running", func(t *testing.T, _ *functiontest.Harness) {
			onClock(t, func() time.Time { return time.Now().Add(2 * time.Hour) })
		}},
		{"versions", warning, "server v0.0.1", func(t *testing.T, r *functiontest.Harness) {
			r.Remove(t, leading())
			r.Put(leading())
		}},
		{"CRDs", failed, "of another version than the server: Freeze", func(t *testing.T, r *functiontest.Harness) {
			changeForNow(t, r, "crd/freezes.nodekeeper.io", schema("old"), schema(kube.Schema))
		}},
		{"settings", failed, "NODEKEEPER_REPAIR", func(t *testing.T, r *functiontest.Harness) {
			r.Kubectl(t, "patch", "-n", cluster.Namespace, "configmap/nodekeeper-settings", "--patch", `{"data": {"NODEKEEPER_REPAIR": "perhaps"}}`)
		}},
		{"settings", warning, "runs with other settings", func(t *testing.T, r *functiontest.Harness) {
			r.Kubectl(t, "patch", "-n", cluster.Namespace, "configmap/nodekeeper-settings", "--patch", `{"data": {"NODEKEEPER_DRY_RUN": "true"}}`)
		}},
		{"guard", failed, "failed calling webhook", func(t *testing.T, r *functiontest.Harness) {
			r.Kubectl(t, "apply", "-f", cluster.Path("deploy/webhook/configuration.yaml"))
		}},
		{"guard", unknown, "lets you past it", func(t *testing.T, r *functiontest.Harness) {
			r.Kubectl(t, "patch", "-n", cluster.Namespace, "configmap/nodekeeper-settings", "--patch", `{"data": {"NODEKEEPER_GUARD_ALLOW": "system:masters"}}`)
			r.Add(t, &admissionregistrationv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "nodekeeper-guard"}})
		}},
		{"delivery", failed, "no function has acted on NodeDrain d", func(t *testing.T, r *functiontest.Harness) {
			r.Put(build.Drain("d", "n1", v1alpha1.NodeDrainSpec{}))
			onClock(t, func() time.Time { return time.Now().Add(time.Minute) })
		}},
		{"provider", failed, "http cannot look up n1: ", func(_ *testing.T, r *functiontest.Harness) {
			r.Cloud.Fail(http.StatusForbidden)
			r.Step("remedy", "n1")
		}},
		{"provider", warning, "http has no machine for n1", func(_ *testing.T, r *functiontest.Harness) {
			r.Machine("n1", provider.Gone)
			r.Step("remedy", "n1")
		}},
		{"permissions", failed, "nodekeeper-conform may not ", func(t *testing.T, r *functiontest.Harness) {
			changeForNow(t, r, "clusterrolebinding/nodekeeper-conform", subjectIn("other", "x"), subjectIn(cluster.Namespace, "nodekeeper-conform"))
		}},
	} {
		t.Run(tc.check, func(t *testing.T) {
			r := functiontest.ForCommands(t)
			r.Nodes("n1", "n2")
			values, lease := map[string]string{"NODEKEEPER_PROVIDER": "http", "NODEKEEPER_HTTP_URL": "https://cloud.invalid"}, leading()
			loaded, err := settings.Load(values)
			require.NoError(t, err)
			lease.Spec.HolderIdentity = new(engine.Identity("pod-1", loaded.Settings))
			r.Put(lease, build.ConfigMap(settings.ConfigMap, values))
			r.Settle()
			// No guard runs here. The runbook's test has one, and requires that every check passes.
			if before, _ := findings(t, r); tc.check != "guard" {
				require.Equal(t, passed, before[tc.check].Verdict, before[tc.check].Message)
			}
			tc.cause(t, r)
			cluster.Eventually(t, "the check to say "+tc.says, func() bool {
				after, _ := findings(t, r)
				f := after[tc.check]
				return f.Verdict == tc.verdict && strings.Contains(f.Message, tc.says) && f.Fix != ""
			})
		})
	}
}

func TestOnlyAFailureOrACheckThatWasNotMadeFailsAScript(t *testing.T) {
	for want, verdicts := range [][2]verdict{{passed, warning}, {warning, unknown}, {unknown, failed}} {
		assert.Equal(t, exitCode(want), exitCodeOf([]finding{{Verdict: verdicts[0]}, {Verdict: verdicts[1]}}, false))
	}
	_, code := findings(t, functiontest.ForCommands(t))
	assert.Equal(t, 2, code)
}

func TestACheckThatCannotBeMadeIsNoPass(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Nodes("n1")
	found, code := findings(t, r, "--as", "nobody")
	assert.Equal(t, 1, code)
	assert.Equal(t, unknown, found["permissions"].Verdict)
	assert.Equal(t, unknown, found["provider"].Verdict)
	assert.Contains(t, found["CRDs"].Message, "forbidden")
}

func TestTheCommandsFindTheInstallation(t *testing.T) {
	r := functiontest.ForCommands(t)
	changeForNow(t, r, "clusterrolebinding/nodekeeper-source", subjectIn("platform", "nodekeeper-source"), subjectIn(cluster.Namespace, "nodekeeper-source"))
	out, _ := execute(t, r, "status")
	assert.Contains(t, out, "ConfigMap platform/nodekeeper-settings")
	out, _ = execute(t, r, "status", "-n", "named")
	assert.Contains(t, out, "ConfigMap named/nodekeeper-settings")
}

func TestStatusSaysFirstThatNodekeeperIsNotRunning(t *testing.T) {
	r := badNight(t)
	r.Remove(t, leading())
	for _, args := range [][]string{{"status"}, {"status", "web"}} {
		out, _ := execute(t, r, args...)
		assert.Regexp(t, `^nodekeeper is not running`, out)
	}
	out, _ := execute(t, r, "status", "-o", "json")
	assert.Contains(t, out, `"notRunning": true`)
}

func TestVirtualNodesAreNotMachines(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Nodes("n1", "n2")
	r.Put(leading(), build.ConfigMap(settings.ConfigMap, map[string]string{"NODEKEEPER_PROVIDER": "http", "NODEKEEPER_HTTP_URL": "https://cloud.invalid"}))
	foreign := build.With(func(n *corev1.Node) { n.Spec.ProviderID = "other://" + n.Name })
	r.Put(build.Node("fargate-1", foreign, build.Label("eks.amazonaws.com/compute-type", "fargate")), build.Node("aci", foreign, build.Label("type", "virtual-kubelet")))
	r.Settle()

	found, _ := findings(t, r)
	assert.Equal(t, finding{Check: "provider", Verdict: passed, Message: "http has answered for all 2 nodes"}, found["provider"])
	r.Fail("n1")
	out, _ := execute(t, r, "status")
	assert.Contains(t, out, "1 of 2 Ready, not counting 2 virtual nodes")
	assert.NotContains(t, out, "Unclaimed")
	out, _ = execute(t, r, "plan")
	assert.Contains(t, out, "of 2 nodes could be drained today")
}
