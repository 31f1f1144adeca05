package install_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

const notePatch = `{"metadata": {"labels": {"nodekeeper.io/assisted": "true"}, "annotations": {"nodekeeper.io/eviction-request": "{}"}}}`

func tryPatch(t *testing.T, cfg *rest.Config, patch string) error {
	options := metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}
	_, err := kubernetes.NewForConfigOrDie(cfg).CoreV1().Pods("default").Patch(t.Context(), "web-1", types.StrategicMergePatchType, []byte(patch), options)
	return err
}

func TestNodekeeperCanChangeNothingOnAPodButWhatASurgeNeeds(t *testing.T) {
	s := simulation.Bare(t)
	s.Add(t, build.Pod("web-1", "n1", build.Label("pod-template-hash", "h"), build.Annotation("theirs", "x")))
	const surgePatch = `{"metadata": {"labels": {"pod-template-hash": null, "nodekeeper.io/surged": "h"}, "annotations": {"nodekeeper.io/surged-from": "web-h"}}}`
	forbidden := []string{
		`{"spec": {"containers": [{"name": "main", "image": "example.invalid/other"}]}}`,
		`{"spec": {"activeDeadlineSeconds": 1}}`,
		`{"metadata": {"finalizers": ["example.com/keep"]}}`,
		`{"metadata": {"labels": {"app": "other"}}}`,
		`{"metadata": {"labels": {"app": null}}}`,
		`{"metadata": {"labels": {"new": "x"}}}`,
		`{"metadata": {"labels": {"pod-template-hash": "other"}}}`,
		`{"metadata": {"labels": {"pod-template-hash": null}}}`,
		`{"metadata": {"annotations": {"theirs": null}}}`,
		`{"metadata": {"annotations": {"new": "x"}}}`,
		`{"metadata": {"ownerReferences": null}}`,
		`{"metadata": {"labels": {"pod-template-hash": null, "nodekeeper.io/surged": "h"}, "ownerReferences": [{"apiVersion": "v1", "kind": "Secret", "name": "x", "uid": "x"}]}}`,
	}
	cluster.Eventually(t, "the policy to apply", func() bool { return tryPatch(t, s.As(t, "nodekeeper"), forbidden[0]) != nil })

	var patchers []string
	for _, account := range render(t, standalone).of("ServiceAccount") {
		name := account.GetName()
		if !s.Allows(t, name, cluster.Access{Verb: "patch", Resource: "pods", Namespace: "default"}) {
			continue
		}
		patchers = append(patchers, name)
		cfg := s.As(t, name)
		for _, patch := range forbidden {
			require.ErrorContains(t, tryPatch(t, cfg, patch), "nodekeeper may change only", "%s: %s", name, patch)
		}
		assert.Equal(t, name != "nodekeeper-guard", tryPatch(t, cfg, surgePatch) == nil, name)
	}
	assert.Len(t, patchers, 5)
}

func TestOnlyNodekeeperCanNameAnEvictor(t *testing.T) {
	s := simulation.Bare(t)
	role := &rbacv1.Role{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "tenant"},
		Rules:      []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"patch"}}},
	}
	binding := &rbacv1.RoleBinding{ObjectMeta: role.ObjectMeta, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: role.Name}, Subjects: []rbacv1.Subject{{Kind: "User", Name: "tenant"}}}
	s.Add(t, build.Pod("web-1", "n1"), role, binding)
	defer s.Remove(t, role, binding)
	tenant := rest.CopyConfig(s.Config)
	tenant.Impersonate.UserName = "tenant"
	cluster.Eventually(t, "the role and the policy to apply", func() bool {
		return tryPatch(t, tenant, `{"metadata": {"labels": {"new": "x"}}}`) == nil && tryPatch(t, tenant, notePatch) != nil
	})
	require.ErrorContains(t, tryPatch(t, tenant, notePatch), "only nodekeeper may set the label")
	require.NoError(t, tryPatch(t, s.As(t, "nodekeeper-guard"), notePatch))
}

// `kubectl drain` refuses a node that has a pod with an emptyDir, and the cluster autoscaler leaves it alone.
func TestNoPodOfNodekeepersHasLocalStorage(t *testing.T) {
	for _, m := range []manifest{render(t, standalone), render(t, "knative/default"), chart(t, "default", "{}")} {
		require.NotEmpty(t, m.workloads())
		for _, workload := range m.workloads() {
			assert.Empty(t, at[corev1.PodTemplateSpec](t, workload, "spec", "template").Spec.Volumes, workload.GetName())
		}
	}
}

func TestWhatOnceSwitchedSurgeOnStillInstalls(t *testing.T) {
	assert.Equal(t, inPlatform(t, standalone, "", "").byName(t), inPlatform(t, standalone, "nodekeeper/deploy/surge", "").byName(t))
	assert.Equal(t, chart(t, "default", "{}").byName(t), chart(t, "default", "surge: {enabled: true}").byName(t))
}
