package main

import (
	"fmt"
	"html"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
	"github.com/nodekeeper/nodekeeper/test/harness/walkthrough"
)

const columns = 104

// picture runs some commands on a terminal, and draws what they printed.
func picture(s *simulation.Simulation, path string) {
	walkthrough.Publish(s)
	s.Add(s.T, build.PDB("search", "search", build.With(func(b *policyv1.PodDisruptionBudget) { b.Spec.MaxUnavailable = new(intstr.FromInt32(0)) })))
	s.Place(build.Deployment("search", 1), 1, "edge-1")

	lines := append(onTerminal(s, "plan", "edge-1"), onTerminal(s, "drain", "worker-1")...)
	s.Partition("db-1")
	s.AwaitNode("db-1", "to say why it waits", func(n *corev1.Node) bool { return n.Annotations[v1alpha1.AnnotationPrefixWaiting+"failover"] != "" })
	lines = append(lines, onTerminal(s, "status")...)
	require.NoError(s.T, os.WriteFile(path, []byte(svg(lines[:len(lines)-1])), 0o644))
	say("==> wrote %s", path)
}

var (
	cursorUp = regexp.MustCompile(`\x1b\[(\d+)A`)
	erasures = strings.NewReplacer("\r", "", "\x1b[K", "", "\x1b[J", "", "\x1b[?7l", "", "\x1b[?7h", "")
	styled   = regexp.MustCompile(`\x1b\[(\d+)m(.*?)\x1b\[0m`)
)

// onTerminal returns the lines that a command leaves on the screen, after its prompt.
func onTerminal(s *simulation.Simulation, args ...string) []string {
	cmd := s.Command(s.T, cluster.Binary(s.T), args...)
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: columns, Rows: 50})
	require.NoError(s.T, err)
	defer terminal.Close()
	printed, _ := io.ReadAll(terminal) // a terminal whose program has ended gives an error, not EOF
	_ = cmd.Wait()                     // a forecast that blocks exits 2

	lines := []string{"\x1b[36m$ nodekeeper " + strings.Join(args, " ") + "\x1b[0m"}
	for line := range strings.SplitSeq(erasures.Replace(string(printed)), "\n") {
		if up := cursorUp.FindStringSubmatch(line); up != nil {
			n, _ := strconv.Atoi(up[1])
			lines, line = lines[:len(lines)-n], cursorUp.ReplaceAllString(line, "")
		}
		lines = append(lines, line)
	}
	return lines
}

func svg(lines []string) string {
	const margin, charWidth, lineHeight = 16, 8, 18
	var out strings.Builder
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace" font-size="13" fill="#d8dee9">
<style>text{white-space:pre} .s1{font-weight:bold;fill:#fff} .s2{fill:#8b949e} .s31{fill:#ff7b72} .s32{fill:#7ee787} .s33{fill:#e3b341} .s36{fill:#79c0ff}</style>
<rect width="100%%" height="100%%" rx="8" fill="#0d1117"/>
`, 2*margin+columns*charWidth, 2*margin+len(lines)*lineHeight)
	for i, line := range lines {
		fmt.Fprintf(&out, "<text x=\"%d\" y=\"%d\" xml:space=\"preserve\">%s</text>\n",
			margin, margin+13+i*lineHeight, styled.ReplaceAllString(html.EscapeString(line), `<tspan class="s$1">$2</tspan>`))
	}
	return out.String() + "</svg>\n"
}
