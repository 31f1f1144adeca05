package cli

import (
	"bytes"
	"context"
	"flag"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/internal/cli/screen"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestMain(m *testing.M) {
	askWithin = time.Millisecond
	cluster.Main(m)
}

// invocation is a command that is running, or has run.
type invocation struct {
	interrupt func()
	done      chan struct{}
	code      int

	mu  sync.Mutex
	out bytes.Buffer
}

func (i *invocation) Write(p []byte) (int, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.out.Write(p)
}

func (i *invocation) output() string {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.out.String()
}

func (i *invocation) wait() (string, int) {
	<-i.done
	return i.output(), i.code
}

func (i *invocation) await(t *testing.T, text string) {
	t.Helper()
	cluster.Eventually(t, "the command to print "+text, func() bool { return strings.Contains(i.output(), text) })
}

func launch(t *testing.T, kubeconfig, stdin string, args ...string) *invocation {
	ctx, cancel := context.WithTimeout(t.Context(), cluster.WaitLimit)
	i := &invocation{interrupt: cancel, done: make(chan struct{})}
	t.Setenv("KUBECONFIG", kubeconfig)
	go func() {
		defer close(i.done)
		i.code = Main(ctx, append([]string{"nodekeeper"}, args...), strings.NewReader(stdin), i, i)
	}()
	t.Cleanup(func() { <-i.done })
	return i
}

func execute(t *testing.T, r *functiontest.Harness, args ...string) (string, int) {
	return launch(t, r.Kubeconfig, "", args...).wait()
}

// onTerminal makes the commands take their output for a terminal of that width.
func onTerminal(t *testing.T, width int) {
	newScreen = func(out io.Writer) *screen.Screen { return &screen.Screen{Out: out, Width: width, Height: 40} }
	t.Cleanup(func() { newScreen = screen.New })
}

// onClock makes the commands tell the time by now.
func onClock(t *testing.T, now func() time.Time) {
	clock = now
	t.Cleanup(func() { clock = time.Now })
}

// changing lists what differs from run to run, with stand-ins of the same length, so that lines wrap the same.
var changing = map[*regexp.Regexp]string{
	regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`):     "2030-01-01T00:00:00Z",
	regexp.MustCompile(`-(hold|reboot|update)-[0-9a-f]{8}\b`): "-$1-00000000",
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	for pattern, standIn := range changing {
		got = pattern.ReplaceAllString(got, standIn)
	}
	path := filepath.Join("testdata", name+".golden")
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(got), 0o644))
	}
	want, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(want), got, "`go test ./internal/cli -update` accepts the change")
}

// goldenAtEachWidth runs a command into a pipe, and on terminals of 80 and 160 columns.
func goldenAtEachWidth(t *testing.T, r *functiontest.Harness, name string, wantCode int, args ...string) {
	t.Helper()
	for suffix, width := range map[string]int{"pipe": 0, "80": 80, "160": 160} {
		onTerminal(t, width)
		out, code := execute(t, r, args...)
		assert.Equal(t, wantCode, code)
		golden(t, name+"-"+suffix, out)
		for line := range strings.Lines(out) {
			assert.True(t, width == 0 || utf8.RuneCountInString(line) <= width+1, "wider than %d: %s", width, line)
		}
	}
	onTerminal(t, 0)
}

func TestMistakesAreNamed(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Nodes("worker-1", "ip-10-0-0-1.ec2.internal")
	for args, want := range map[string]string{
		"plan wroker-1":    `there is no Node "wroker-1"; did you mean "worker-1"?`,
		"why ip-10-0-0-1":  `there is no Node "ip-10-0-0-1"; did you mean "ip-10-0-0-1.ec2.internal"?`,
		"fence ../secrets": `there is no Node "../secrets"`,
		"drain":            "name the nodes to drain, or give --selector",
		"drain worker-1 --not-before 2h --deadline 150m":   "--deadline leaves less than the --timeout of 1h, so each drain would be urgent from its start, and pass the node budget and opt-outs: give a shorter --timeout, or --urgent",
		"drain worker-1 --deadline 2020-01-01T00:00:00Z":   "--deadline 2020-01-01T00:00:00Z has passed: to drain at once, give --urgent",
		"drain worker-1 --deadline 1h --not-before 2h":     "--not-before must be earlier than --deadline",
		"plan --group web --then Reboot":                   "--group takes its nodes and their drains from the NodeGroup, so give no node, and no flag that describes a drain",
		"drain worker-1 -l a=b":                            "name nodes or give --selector, not both",
		"drain -l a=b":                                     `no Node matches "a=b"`,
		"drain worker-1 --then explode":                    `--then "explode" is none of [Hold Reboot Update DeleteNode Destroy]`,
		"drain worker-1 --on-timeout panic":                `--on-timeout "panic" is none of Stay, Release and Force`,
		"drain worker-1 --timeout=-5s":                     "--timeout must be at least 1s, or 0 for none",
		"drain worker-1 --pod-selector replica>1":          `--pod-selector "replica>1": labels cannot be compared by size here`,
		"drain worker-1 --pod-selector a=b --then Destroy": "--then Destroy would also take down the pods that --pod-selector leaves: give --force if you mean that",
		"drain worker-1 --hard-reset":                      "--hard-reset is only for --then Reboot",
		"plan worker-1 --allow-local-volume-loss":          "--allow-local-volume-loss is only for --then Destroy or DeleteNode",
		"drain worker-1 --attach":                          `no NodeDrain names the node "worker-1"`,
		"status -o xml":                                    `--output "xml": write json or yaml`,
		"status web":                                       "there is no NodeGroup \"web\"; for a node, run `nodekeeper why`",
		"fence worker-1":                                   "worker-1 still reads Ready, so it cannot be fenced yet\n       if it has just died, Kubernetes marks it within about a minute: try again then\n       if it is alive, empty it with `nodekeeper drain worker-1`",
	} {
		out, code := execute(t, r, strings.Fields(args)...)
		assert.Equal(t, "error: "+want+"\n", out, args)
		assert.Equal(t, 1, code, args)
	}
}

func TestNamesAreCompletedAlsoAsAKubectlPlugin(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Nodes("worker-1", "worker-2", "db-1")
	t.Setenv("KUBECONFIG", r.Kubeconfig)
	run := func(args ...string) string {
		var out bytes.Buffer
		assert.Zero(t, Main(t.Context(), args, nil, &out, io.Discard))
		return out.String()
	}
	assert.Equal(t, "worker-2\n:4\n", run("nodekeeper", "__complete", "drain", "worker-1", "wor"))
	assert.Equal(t, "db-1\n:4\n", run("/bin/kubectl_complete-nodekeeper", "why", "d"))
	assert.Contains(t, run("/bin/kubectl-nodekeeper", "plan", "--help"), "kubectl nodekeeper plan [NODE... | -l SELECTOR")
}

func TestTheClusterCannotDriveTheTerminal(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Put(build.Node("n1", build.Annotation("waiting.nodekeeper.io/failover", "a\x1b[2J\x1b]0;b\a\u009b31m\u202ec\r\nd")))
	r.Fail("n1")
	for _, format := range []string{"", "json", "yaml"} {
		out, _ := execute(t, r, "status", "-o", format)
		assert.Contains(t, out, "[2J", format)
		assert.Equal(t, -1, strings.IndexFunc(out, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }), "%s: %q", format, out)
	}
}
