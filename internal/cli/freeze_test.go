package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestFreezeAndUnfreeze(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Put(build.Node("gpu-1", build.Label("pool", "gpu")), build.Node("web-1"))
	for args, want := range map[string]string{
		"freeze":                           "give --reason",
		"freeze --reason x -l pool=gup":    `nothing was frozen: no Node matches "pool=gup"`,
		"freeze --reason x --for 0":        "--for must be at least 1s",
		"freeze --reason x -l pool=gpu,,=": `--selector "pool=gpu,,="`,
		"freeze --reason bad driver":       "put the reason in quotes",
		"freeze --reason x --selector=":    "--selector is empty",
		"unfreeze stop":                    `there is no Freeze "stop"`,
	} {
		out, code := execute(t, r, strings.Fields(args)...)
		assert.Contains(t, out, want)
		assert.Equal(t, 1, code, args)
	}
	out, _ := execute(t, r, "freeze", "--reason", "bad driver", "--for", "2h", "-l", "pool=gpu", "--all")
	assert.Contains(t, out, "is on: bad driver. It blocks everything, failover too, on every node with pool in (gpu) until 20")
	out, _ = execute(t, r, "status")
	assert.Regexp(t, `Frozen +Freeze freeze-\w+ is on: bad driver.*, for admin \(claimed\)`, out)
	out, code := execute(t, r, "plan", "gpu-1", "--urgent")
	assert.Contains(t, out, "is on: bad driver")
	assert.Equal(t, 2, code)
	_, code = execute(t, r, "plan", "web-1")
	assert.Zero(t, code)

	r.Put(build.Freeze(v1alpha1.FreezeSpec{NodeSelector: &metav1.LabelSelector{}}))
	out, _ = execute(t, r, "unfreeze")
	assert.Regexp(t, "is deleted: bad driver\nFreeze stop is on: incident 4711.* on every node. `nodekeeper unfreeze stop` ends it", out)
	out, _ = execute(t, r, "unfreeze", "stop")
	assert.Contains(t, out, "Nothing is frozen.")
}

func TestHistorySaysWhoAskedAndWhetherThatIsVerified(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Nodes("worker-1", "worker-2")
	execute(t, r, "drain", "worker-1", "--reason", "new kernel", "--wait=false")
	r.Put(build.Drain("d", "worker-2", v1alpha1.NodeDrainSpec{Urgent: true}))
	r.Settle("drain")
	r.Kubectl(t, "delete", "nodedrains,nodes", "--all")

	out, _ := execute(t, r, "history", "node/worker-2")
	assert.Regexp(t, `^\S+Z Drain of worker-2: Drained after \d+s\n  who: \S+ \(claimed\)\n  outcome: no pod is left that has to move\n$`, out)
	out, _ = execute(t, r, "history")
	assert.Contains(t, out, "who: admin (verified)\n  why: new kernel\n")
	out, _ = execute(t, r, "history", "wroker-1")
	assert.Equal(t, "The history has nothing on wroker-1; did you mean \"worker-1\"?\n", out)
}

func TestStatusAndWhyShowAnUnhealthyNode(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Nodes("n1", "n10")
	r.Put(build.HealthPolicy(0))
	r.SetFault(true, "n10")
	r.Settle()
	r.Advance(time.Hour)
	r.Settle()
	onClock(t, r.Now)
	out, _ := execute(t, r, "status")
	assert.Regexp(t, `n10 +disks +Held +rule disk still matches`, out)
	assert.Contains(t, out, "the cluster has 1 out, of 1 allowed: n10 (NodeDrain n10-health-")
	out, _ = execute(t, r, "why", "n10")
	assert.Regexp(t, `n10 needs a person: rule disk still matches`, out)
	out, _ = execute(t, r, "why", "n1")
	assert.NotContains(t, out, "needs a person")
}
