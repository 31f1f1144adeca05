package safety_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

func TestOnlyTheDocumentedFormAsksForADisruption(t *testing.T) {
	const replace, reboot = v1alpha1.AnnotationReplace, v1alpha1.AnnotationReboot
	for _, c := range []struct {
		key, value string
		does       []string
		reported   bool
	}{
		{replace, " True ", []string{"Create g-new-1"}, false},
		{replace, "no", nil, false},
		{replace, "0", nil, false},
		{replace, "OFF", nil, false},
		{replace, "", nil, true},
		{replace, "yes", nil, true},
		{replace, "flase", nil, true},
		{reboot, "true", nil, true},
		{reboot, "false", nil, false},
		{reboot, "0b5e2c1a-0000-4000-8000-000000000000", nil, false},
	} {
		t.Run(c.key+"="+c.value, func(t *testing.T) {
			s := newFixture(t, 1, six[:2], inPool)
			s.EditNode("n1", build.Annotation(c.key, c.value))
			s.Put(build.Group("g", v1alpha1.NodeGroupSpec{Size: new(int32(2))}))
			s.Settle()
			assert.Equal(t, c.does, s.Operations())
			assert.Equal(t, c.reported, strings.Contains(strings.Join(s.waiting(), "\n"), "so nothing is done for it"))
		})
	}
}

func TestAProtectionThatCannotBeReadIsOn(t *testing.T) {
	s := newFixture(t, 1, six[:2])
	const doNotDisrupt, safeToEvict, clusterAPI = "karpenter.sh/do-not-disrupt", "cluster-autoscaler.kubernetes.io/safe-to-evict", "cluster.x-k8s.io/drain"
	for name, mark := range map[string]build.Option{
		"stays-1": build.Annotation(doNotDisrupt, "yes"), "stays-2": build.Annotation(doNotDisrupt, "1d"),
		"stays-3": build.Annotation("karpenter.sh/do-not-evict", ""), "stays-4": build.Annotation(safeToEvict, "No"),
		"stays-5": build.Annotation(safeToEvict, "flase"), "stays-6": build.Label(clusterAPI, "Skip"), "stays-7": build.Label(clusterAPI, "wait-complete"),
		"goes-1": build.Annotation(doNotDisrupt, "no"), "goes-2": build.Annotation(doNotDisrupt, "0"), "goes-3": build.Annotation(safeToEvict, "True"),
	} {
		s.Put(build.Pod(name, "n1", mark))
	}
	s.request("n1", spec{})
	s.Settle()
	assert.Equal(t, []string{"stays-1", "stays-2", "stays-3", "stays-4", "stays-5", "stays-6", "stays-7"}, s.Running())
	assert.Contains(t, s.state("n1"), `opts out with karpenter.sh/do-not-disrupt="yes", which is neither true nor false`)
}

func TestAWindowWithNoDaysIsRefusedAndOneThatWasStoredNeverOpens(t *testing.T) {
	const manifest = `{"apiVersion": "nodekeeper.io/v1alpha1", "kind": "NodeGroup", "metadata": {"name": "g", "uid": "g", "generation": 1},
		"spec": {"selector": {}, "rebootWhen": "RebootRequired", "window": {"days": [], "start": "00:00", "end": "00:00", "timeZone": "UTC"}}}`
	s := newFixture(t, 1, six[:2])
	stored := s.StoreYAML(t, manifest)
	s.askForReboot("n1")
	s.Settle()
	assert.Empty(t, s.drains())
	assert.Contains(t, s.waiting()[0], "spec.window.days is empty")

	stored.SetName("new")
	stored.SetResourceVersion("")
	assert.ErrorContains(t, s.Create(t.Context(), stored), "spec.window.days")
}
