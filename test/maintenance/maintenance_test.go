package maintenance_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestMain(m *testing.M) { cluster.Main(m) }

// run runs a template's command, and returns the commands that it gave the host. Nothing but sh and
// stand-ins is on its PATH. The host's boot ID is $BOOT_ID, and the command that is $FAILING fails.
func run(t *testing.T, file string, env ...string) ([]string, error) {
	t.Helper()
	raw, err := os.ReadFile(cluster.Path("deploy/maintenance/" + file))
	require.NoError(t, err)
	var template corev1.PodTemplate
	require.NoError(t, yaml.UnmarshalStrict(raw, &template))
	container := template.Template.Spec.Containers[0]
	require.NotRegexp(t, `\$\$|\$\(\w+\)`, container.Args[0], "the kubelet would rewrite the script")

	bin := t.TempDir()
	log := filepath.Join(bin, "log")
	record := `line="${0##*/} $*"; echo "$line" >>"$LOG"; [ "$line" != "$FAILING" ]`
	for name, script := range map[string]string{
		"nsenter":   `while [ "$1" != -- ]; do shift; done; shift; exec "$@"`,
		"cat":       `[ "$1" = /proc/sys/kernel/random/boot_id ] && [ -n "$BOOT_ID" ] && echo "$BOOT_ID"`,
		"systemctl": record, "apt-get": record, "apt-mark": record, "kubeadm": record,
	} {
		require.NoError(t, os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+script+"\n"), 0o700))
	}
	require.NoError(t, os.Symlink("/bin/sh", filepath.Join(bin, "sh")))

	cmd := exec.CommandContext(t.Context(), filepath.Join(bin, container.Command[0]), slices.Concat(container.Command[1:], container.Args)...)
	cmd.Env = append([]string{"PATH=" + bin, "LOG=" + log}, env...)
	out, err := cmd.CombinedOutput()
	t.Logf("%s", out)
	logged, _ := os.ReadFile(log)
	return strings.FieldsFunc(string(logged), func(r rune) bool { return r == '\n' }), err
}

func TestTheRebootActsOnlyInTheExpectedBoot(t *testing.T) {
	for name, tc := range map[string]struct {
		env   []string
		want  []string
		fails bool
	}{
		"the expected boot":      {[]string{"BOOT_ID=a", "EXPECTED_BOOT_ID=a"}, []string{"systemctl reboot"}, false},
		"a later boot":           {[]string{"BOOT_ID=b", "EXPECTED_BOOT_ID=a"}, nil, false},
		"a pattern is no match":  {[]string{"BOOT_ID=a", "EXPECTED_BOOT_ID=*"}, nil, false},
		"none is expected":       {[]string{"BOOT_ID=a", "EXPECTED_BOOT_ID="}, nil, true},
		"the boot is unreadable": {[]string{"EXPECTED_BOOT_ID=a"}, nil, true},
		"systemd refuses":        {[]string{"BOOT_ID=a", "EXPECTED_BOOT_ID=a", "FAILING=systemctl reboot"}, []string{"systemctl reboot"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			did, err := run(t, "reboot.yaml", tc.env...)
			assert.ElementsMatch(t, tc.want, did)
			assert.Equal(t, tc.fails, err != nil, "%v", err)
		})
	}
}

func TestTheUpdateFollowsKubeadmsOrderAndStopsAtAFailure(t *testing.T) {
	const install = "apt-get install -y -o DPkg::Lock::Timeout=300 -o DPkg::Options::=--force-confold --allow-change-held-packages --allow-downgrades "
	steps := []string{
		"apt-get update", install + "kubeadm=1.34.3-*", "apt-mark hold kubeadm", "kubeadm upgrade node",
		install + "kubelet=1.34.3-*", "apt-mark hold kubelet", "systemctl daemon-reload", "systemctl restart kubelet",
	}
	for _, version := range []string{"v1.34.3", "v1.34.3+build-1"} {
		did, err := run(t, "update.yaml", "KUBELET_VERSION="+version)
		require.NoError(t, err)
		assert.Equal(t, steps, did)
	}
	for i, failing := range steps {
		did, err := run(t, "update.yaml", "KUBELET_VERSION=v1.34.3", "FAILING="+failing)
		require.Error(t, err)
		assert.Equal(t, steps[:i+1], did)
	}
	did, err := run(t, "update.yaml", "KUBELET_VERSION=")
	require.Error(t, err)
	assert.Empty(t, did)
}

// overlay returns a kustomization of the roles and the component, as an operator would write it.
func overlay(t *testing.T) string {
	dir := t.TempDir()
	for _, part := range []string{"rbac", "maintenance"} {
		require.NoError(t, os.CopyFS(filepath.Join(dir, part), os.DirFS(cluster.Path("deploy/"+part))))
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte("resources: [rbac]\ncomponents: [maintenance]\n"), 0o600))
	return dir
}

func TestThePodsAreAdmittedOnlyWithTheWholeComponent(t *testing.T) {
	r := functiontest.New(t)
	r.Settings.ProviderName, r.Settings.MaxUnavailable = "", intstr.FromString("100%")
	r.Nodes("n1", "n2", "n3")

	r.Kubectl(t, "apply", "--server-side", "-f", cluster.Path("deploy/maintenance/reboot.yaml"))
	early := build.Drain("early", "n3", v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenReboot})
	r.Put(early)
	r.Settle("drain", "finish")
	r.Load(t, early)
	require.Equal(t, v1alpha1.PhaseFailed, early.Status.Phase)
	assert.Contains(t, early.Status.Blockers[0].Message, `violates PodSecurity "restricted`)

	r.Kubectl(t, "apply", "--server-side", "-k", overlay(t))
	cluster.Eventually(t, "admission to see the namespace's new label", func() bool {
		return r.Create(t.Context(), build.Pod("nodekeeper/probe", "n3"), client.DryRunAll) == nil
	})
	r.Put(build.Drain("reboot", "n1", v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenReboot}),
		build.Drain("update", "n2", v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenUpdate, KubeletVersion: "v1.31.6"}))
	r.Settle("drain", "finish")

	var placed []string
	for _, pod := range r.Pods(t, client.InNamespace(cluster.Namespace)) {
		placed = append(placed, pod.Spec.Containers[0].Name+" on "+pod.Spec.NodeName)
		assert.True(t, pod.Spec.HostPID && *pod.Spec.Containers[0].SecurityContext.Privileged, "nsenter needs both")
		assert.GreaterOrEqual(t, *pod.Spec.Priority, int32(2_000_000_000), "under disk pressure, a kubelet admits only critical pods")
	}
	assert.Equal(t, []string{"reboot on n1", "update on n2"}, placed)
}
