package cleanup_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

// deletedTooSoon returns a cluster whose Node n1 has failed and was deleted, with a stateful pod and its volume still on it.
func deletedTooSoon(t *testing.T, prepare func(*functiontest.Harness)) (*functiontest.Harness, *storagev1.VolumeAttachment) {
	r, attachment := functiontest.New(t), build.Attachment("db", "n1")
	r.Nodes("n1", "n2")
	r.Put(build.Pod("db-0", "n1", build.Stateful), attachment, build.Pod("db-1", "n2", build.Stateful), build.Attachment("other", "n2"))
	r.Settle()
	prepare(r)
	r.Remove(t, build.Node("n1"))
	return r, attachment
}

func TestADeletedNodesPodsAndVolumesAreFreedOnProof(t *testing.T) {
	for _, state := range []provider.State{provider.Gone, provider.Stopped} {
		r, _ := deletedTooSoon(t, func(r *functiontest.Harness) { r.Machine("n1", state) })
		assert.Equal(t, []string{"force-delete Pod default/db-0", "delete VolumeAttachment db-n1", "remove NodeMachine n1"},
			slices.DeleteFunc(r.Settle(), func(did string) bool { return did == "update NodeMachine n1" }), state)
	}
}

func TestWithoutProofADeletedNodesRecordStaysUntilKubernetesHasCleanedUp(t *testing.T) {
	for name, prepare := range map[string]func(*functiontest.Harness){
		"the machine runs":      func(r *functiontest.Harness) { r.Fail("n1") },
		"the provider is down":  func(r *functiontest.Harness) { r.Machine("n1", provider.Gone); r.Cloud.Fail(http.StatusBadGateway) },
		"it was a Ready orphan": func(r *functiontest.Harness) { r.Machine("n1", provider.Gone); r.Step("remedy", "n1") },
		"it has started again": func(r *functiontest.Harness) {
			r.Fail("n1")
			r.Machine("n1", provider.Stopped)
			r.Settle("remedy")
			r.Machine("n1", provider.Running)
		},
		"a Ready Node was only taken out of the inventory": func(r *functiontest.Harness) { r.Settings.ProviderName = "static"; r.Put(build.Inventory("n2")) },
	} {
		t.Run(name, func(t *testing.T) {
			r, attachment := deletedTooSoon(t, prepare)
			r.Settle()
			assert.Equal(t, []string{"db-0", "db-1"}, r.Running())
			assert.Contains(t, r.Step("cleanup", "n1").Reason, "waiting: the Node is deleted, and there is no proof that its machine is off")

			r.Remove(t, build.Pod("db-0", "n1"))
			r.Settle()
			require.True(t, r.Has(t, attachment))
			require.True(t, r.Has(t, build.Record("n1")))
			r.Remove(t, attachment)
			assert.Contains(t, r.Settle(), "remove NodeMachine n1")
		})
	}
}

func TestOneWrongAnswerDoesNotFreeADeletedNodesPods(t *testing.T) {
	r, _ := deletedTooSoon(t, func(r *functiontest.Harness) { r.Machine("n1", provider.Stopped) })
	r.Step("remedy", "n1")
	assert.Empty(t, r.Step("cleanup", "n1").Did())
	r.Machine("n1", provider.Running)
	r.Settle()
	assert.Equal(t, []string{"db-0", "db-1"}, r.Running())
}

func TestTheVolumesOfANewNodeOfTheSameNameAreLeftAlone(t *testing.T) {
	r, attachment := deletedTooSoon(t, func(r *functiontest.Harness) { r.Machine("n1", provider.Gone) })
	r.Settle("remedy")
	r.Nodes("n1")
	assert.Equal(t, []string{"remove NodeMachine n1"}, r.Settle("cleanup"))
	assert.True(t, r.Has(t, attachment))
}

func TestWithAutomaticFencingOffADeletedNodeIsLeftToKubernetes(t *testing.T) {
	r, _ := deletedTooSoon(t, func(r *functiontest.Harness) { r.Machine("n1", provider.Gone); r.Settings.AutoFence = false })
	assert.Equal(t, []string{"remove NodeMachine n1"}, r.Settle())
}
