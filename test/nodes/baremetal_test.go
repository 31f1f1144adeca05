//go:build nodes

package nodes_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/test/harness/bmc"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/manual"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// rack is a cluster whose nodes are switched by simulated BMCs. Each also has two outlets, which speak IPMI too.
type rack struct {
	environment
	bmcs    map[string]*bmc.BMC
	outlets map[string][]*bmc.BMC
	// text is the page, and the folder files has what it tells its reader to save.
	files, text string
}

func TestBareMetal(t *testing.T) {
	r := rack{environment: newEnvironment(t), bmcs: map[string]*bmc.BMC{}, outlets: map[string][]*bmc.BMC{}, files: t.TempDir()}
	r.needsPowerSwitch()
	r.text = manual.Pages(t)[cluster.Path("docs/get-started.md")]
	r.run(exec.CommandContext(t.Context(), cluster.Path("test/nodes/fence-image.sh"), r.dir))
	for _, node := range r.workers {
		turn := fmt.Sprintf(`if [ "$1" = 1 ]; then set on; else set off; fi; %s "$1" %s %s`, cluster.Path("test/nodes/cluster.sh"), r.dir, node)
		r.bmcs[node] = bmc.New(t, "10.77.0.1", turn)
		r.outlets[node] = []*bmc.BMC{bmc.New(t, "10.77.0.1", "true"), bmc.New(t, "10.77.0.1", turn)}
	}
	for _, scenario := range []struct {
		name string
		play func(*testing.T, rack)
	}{{"get-started", followThePage}, {"early-failover", bmcSaysOff}, {"repair", bmcResetsAHungMachine}, {"dead-bmc", outletsGiveTheProof}} {
		t.Run(scenario.name, func(t *testing.T) {
			r := r
			r.environment = r.on(t)
			defer r.describeFailure()
			scenario.play(t, r)
		})
	}
}

// page returns the blocks of one language in docs/get-started.md, with this cluster's names and addresses in place of the examples.
func (r rack) page(language string) []string {
	names := []string{
		"registry.example.com", "localhost:5000", "generic+https://hooks.example.com/on-call", r.receiver.URL, "shop/", namespace + "/", "worker-", "n",
		"--values ", "--values " + r.files + "/", "--filename ", "--filename " + r.files + "/",
	}
	for i, node := range r.workers {
		names = append(names, fmt.Sprint("ip: 10.0.0.1", i+1), r.bmcs[node].Options())
	}
	return manual.Blocks(strings.NewReplacer(names...).Replace(r.text), language)
}

func (r rack) shell(script string) string {
	cmd := exec.CommandContext(r.T.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = cluster.Path("."), append(os.Environ(), "KUBECONFIG="+r.Kubeconfig, "MAKEFLAGS=", "PATH="+cluster.Path("bin")+":"+os.Getenv("PATH"))
	out := r.run(cmd)
	r.T.Logf("$ %s%s", script, out)
	return out
}

func (r rack) save(name, content string) {
	require.NoError(r.T, os.WriteFile(filepath.Join(r.files, name), []byte(content), 0o600))
}

func followThePage(t *testing.T, r rack) {
	for _, block := range r.page("yaml") {
		if name := regexp.MustCompile(`^# (\w+\.yaml)\n`).FindStringSubmatch(block); name != nil {
			r.save(name[1], block)
		}
	}
	r.Place(db("db"), 1, "n2")
	commands := r.page("sh")
	last := len(commands) - 1
	said := ""
	for _, block := range commands[:last] {
		said += r.shell(block)
	}
	assert.Contains(t, said, "StatefulSet "+namespace+"/db could stay down after a power cut")
	assert.Contains(t, said, "n3: Completed")

	r.power("off", "n2")
	r.bmcs["n2"].Stop()
	r.AwaitNotReady("n2")
	marked, call := time.Now(), strings.Join(strings.Fields(r.page("text")[0]), " ")
	cluster.Eventually(t, "the call for a person", func() bool { return r.receiver.Count(call) > 0 })
	t.Logf("the notification came %.1f s after Kubernetes marked the node", time.Since(marked).Seconds())
	assert.Regexp(t, `n2 +\S+ +Unknown +last seen Running`, r.shell("nodekeeper status\n"))
	assert.Regexp(t, `n2 +Unknown`, r.shell("kubectl get nodemachines\n"))
	assert.Contains(t, r.shell("nodekeeper why pod/"+namespace+"/db-0\n"), "nodekeeper fence n2")
	assert.Contains(t, r.Kubectl(t, "events", "--namespace", namespace, "--for", "pod/db-0"), "NeedsPerson")

	r.shell("echo y | " + strings.Split(call, "`")[1] + "\n")
	moved := r.AwaitServing("db", 1, "n2")[0]
	cluster.Eventually(t, "the outage to end", func() bool { return r.Outages(t, "n2")[0].Ended })
	told := r.shell(commands[last])
	assert.Regexp(t, `db-0: down for \S+; moved to `+moved.Spec.NodeName, told)
	assert.Regexp(t, `(?s)for Kubernetes to mark the node.*for proof that the machine is off.*a person was called`, told)
	assert.Equal(t, []string{"n2", moved.Spec.NodeName}, r.writers("db"))

	refused, err := r.Command(t, cluster.Program(t, "helm"), "uninstall", "nodekeeper", "--namespace", cluster.Namespace).CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(refused), "no node was released: n2 is fenced")

	r.shell("helm rollback nodekeeper 1 --namespace nodekeeper\n")

	r.bmcs["n2"].Start()
	r.restore("n2")
	r.shell("nodekeeper check\n")

}

// withOutlets gives each machine its second method, and turns repairs on.
func (r rack) withOutlets() {
	values := r.page("yaml")[0]
	for node, outlets := range r.outlets {
		values = strings.Replace(values, "{node: "+node+",", fmt.Sprintf("{node: %s, fallback: [%s, %s],", node, outlets[0].Device(), outlets[1].Device()), 1)
	}
	values = strings.Replace(values, "NODEKEEPER_SUSPECT_AFTER: 15s", "NODEKEEPER_SUSPECT_AFTER: 6s\n  NODEKEEPER_REPAIR: true\n  NODEKEEPER_REPAIR_AFTER: 40s", 1)
	r.save("values.yaml", values)
	r.shell(r.page("sh")[2])
	r.awaitReady()
	r.shell("nodekeeper check --strict --wait 2m\n")
}

func bmcSaysOff(t *testing.T, r rack) {
	r.withOutlets()
	node := r.bystander()
	r.place(db("early-db"), node)
	r.power("off", node)
	r.bmcs[node].Set(false)
	cut := time.Now()
	moved := r.AwaitServing("early-db", 1, node)[0]
	t.Logf("the pod served again %.1f s after the power cut", time.Since(cut).Seconds())
	assert.Contains(t, strings.Join(r.Events(t, node), "\n"), "it still reads Ready")
	r.shell("nodekeeper history " + node + "\n")
	r.bmcs[node].Set(true)
	r.restore(node)
	assert.Equal(t, []string{node, moved.Spec.NodeName}, r.writers("early-db"))
}

func bmcResetsAHungMachine(t *testing.T, r rack) {
	r.withOutlets()
	node := build.Node(r.bystander())
	r.Load(t, node)
	r.power("pause", node.Name)
	r.AwaitNode(node.Name, "to have rebooted", func(n *corev1.Node) bool {
		return simulation.IsReady(n) && n.Status.NodeInfo.BootID != node.Status.NodeInfo.BootID
	})
	assert.Equal(t, "0 1", r.bmcs[node.Name].Switched())
	assert.Empty(t, r.outlets[node.Name][0].Switched())
	r.restore(node.Name)
}

// The mainboard fails, and takes the BMC with it. The outlets stay on until nodekeeper turns them off.
func outletsGiveTheProof(t *testing.T, r rack) {
	r.withOutlets()
	node := r.bystander()
	r.place(db("outlet-db"), node)
	r.power("cut", node)
	r.bmcs[node].Stop()
	moved := r.AwaitServing("outlet-db", 1, node)[0]
	assert.Equal(t, "0 0", r.outlets[node][0].Switched()+" "+r.outlets[node][1].Switched())
	assert.Equal(t, []string{node, moved.Spec.NodeName}, r.writers("outlet-db"))
	r.shell("nodekeeper history " + node + "\n")
}
