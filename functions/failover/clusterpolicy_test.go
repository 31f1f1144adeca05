package failover_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestAClusterPolicyIsForPodsThatTheirNamespaceHasNoneFor(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("n1", "n2", "n3")
	r.Put(&v1alpha1.ClusterFailoverPolicy{ObjectMeta: metav1.ObjectMeta{Name: "all"}, Spec: v1alpha1.ClusterFailoverPolicySpec{
		NamespaceSelector: metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: "default"}},
	}})
	r.StoreYAML(t, `{apiVersion: nodekeeper.io/v1alpha1, kind: FailoverPolicy, metadata: {namespace: default, name: damaged},
  spec: {selector: {matchLabels: {app: damaged}}, after: soon}}`)
	r.Put(build.Policy("slow", time.Hour, ""), build.Policy("strict", 0, v1alpha1.PowerOffAlways), build.Pod("kube-system/dns-1", "n1"),
		build.Pod("web-1", "n1"), build.Pod("slow-1", "n1"), build.Pod("strict-1", "n1"), build.Pod("damaged-1", "n1"), build.Pod("db-0", "n1", build.Stateful))
	r.Fail("n1")
	r.Settle("failover")
	assert.Len(t, r.Running(), 6, "after is 30s by default")
	r.Advance(time.Minute)
	r.Settle("failover")
	assert.ElementsMatch(t, []string{"dns-1", "slow-1", "strict-1", "damaged-1", "db-0"}, r.Running())
	assert.Contains(t, r.Events(t, "web-1")[0], "Failover: force-delete Pod default/web-1 on n1: ClusterFailoverPolicy all selects it")

	r.StoreYAML(t, `{apiVersion: nodekeeper.io/v1alpha1, kind: FailoverPolicy, metadata: {namespace: default, name: mistyped},
  spec: {selector: {matchExpressions: [{key: app, operator: in, values: [web]}]}, requirePowerOff: Always}}`)
	r.Put(build.Pod("web-2", "n1"))
	r.Settle("failover")
	assert.Contains(t, r.Running(), "web-2", "the team may have meant this pod")
}
