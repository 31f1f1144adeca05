package fenceagents_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

const (
	saysOn  = "echo 'Status: ON'"
	saysOff = "echo 'Status: OFF'; exit 2"
	silent  = "echo '2026-01-01 10:00:00,123 ERROR: Connection timed out' >&2; exit 1"
)

// agents puts scripts on the PATH, and returns what tells all that they have been given.
func agents(t *testing.T, scripts map[string]string) (given func() string) {
	dir := t.TempDir()
	for name, script := range scripts {
		content := "#!/bin/sh\ninput=$(cat)\necho \"" + name + " $* $NODEKEEPER_FENCE_MACHINES\"$input >>" + dir + "/given\n" + script + "\n"
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o700))
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	return func() string {
		log, _ := os.ReadFile(filepath.Join(dir, "given"))
		return strings.Join(strings.Fields(string(log)), " ")
	}
}

func TestOptionsGoOnStandardInputAsTheyWereTyped(t *testing.T) {
	given := agents(t, map[string]string{"fence_ilo": saysOn})
	t.Setenv("NODEKEEPER_FENCE_MACHINES", "secret")
	p := mustOpen(t, "\ufeffagent: ILO\r\noptions: {username: fence, password: 0123, ssl_insecure: yes}\r\nmachines:\r\n- {node: ' N1 ', options: {login: own, SSL-Insecure: false}}\r\n")
	_, err := p.Lookup(t.Context(), n1)
	require.NoError(t, err)
	assert.Equal(t, `fence_ilo power_timeout=5 password="0123" username="fence" login="own" action=status`, given())
}

func TestOnlyAnOffThatCannotBeASuspendedMachineIsProof(t *testing.T) {
	agents(t, map[string]string{"fence_vmware_rest": saysOff, "fence_openstack": saysOff, "fence_ilo": "exit 2"})
	for device, want := range map[string]provider.State{
		"agent: vmware_rest": provider.Changing, "agent: vmware_rest, offIsProof: true": provider.Stopped, "agent: openstack": provider.Stopped, "agent: ilo": "",
	} {
		m, _ := mustOpen(t, "machines: [{node: n1, options: {plug: vm}, "+device+"}]").Lookup(t.Context(), n1)
		assert.Equal(t, want, m.State, device)
		assert.Equal(t, want == provider.Changing, strings.Contains(m.Warning, "no proof"), device)
	}
}

func TestWhatTheTwoMethodsSayTogether(t *testing.T) {
	const list = "machines: [{node: n1, agent: ilo, options: {ip: bmc}, fallback: [{agent: apc, options: {plug: 1}}]}]"
	for _, c := range []struct {
		first, second string
		state         provider.State
		says          string
	}{
		{saysOn, saysOn, provider.Running, ""},
		{saysOff, silent, provider.Stopped, ""},
		{saysOn, silent, provider.Running, "its fallback fails: fence_apc status: Connection timed out"},
		{saysOn, saysOff, "", "the answers disagree: it is on, yet each device of its fallback is off"},
		{silent, saysOn, provider.Unknown, "its first method fails: fence_ilo status: Connection timed out"},
		{silent, saysOff, provider.Stopped, ""},
		{silent, silent, "", "fence_ilo status: Connection timed out; and its fallback: fence_apc status"},
	} {
		agents(t, map[string]string{"fence_ilo": c.first, "fence_apc": c.second})
		m, err := mustOpen(t, list).Lookup(t.Context(), n1)
		says := m.Warning
		if err != nil {
			says = err.Error()
		}
		assert.Equal(t, c.state, m.State, c)
		assert.True(t, strings.HasPrefix(says, c.says) && (says == "") == (c.says == ""), "%v: %s", c, says)
	}
}

func TestTheOutletsAreLeftOnWhileTheFirstMethodWorks(t *testing.T) {
	given := agents(t, map[string]string{"fence_ilo": saysOn, "fence_apc": saysOn})
	p := mustOpen(t, "machines: [{node: n1, agent: ilo, options: {ip: bmc}, fallback: [{agent: apc, options: {plug: 1}}]}]")
	require.NoError(t, p.PowerOff(t.Context(), n1))
	assert.Contains(t, given(), `ip="bmc" action=off`)
	assert.NotContains(t, given(), `plug="1" action=off`)
}

func TestABMCThatWasNeverAskedIsNotTakenToBeSilent(t *testing.T) {
	gate := filepath.Join(t.TempDir(), "open")
	given := agents(t, map[string]string{"fence_ilo": "until [ -e " + gate + " ]; do sleep 0.05; done; " + saysOn, "fence_apc": saysOff})
	p := mustOpen(t, "machines: [{node: n1, agent: ilo, options: {ip: a}, fallback: [{agent: apc, options: {plug: 1}}]}, {node: n2, agent: ilo, options: {ip: b}}]")
	var others sync.WaitGroup
	for range 8 {
		others.Go(func() { _, _ = p.Lookup(t.Context(), provider.Node{Name: "n2"}) })
	}
	cluster.Eventually(t, "every slot to be taken", func() bool { return strings.Count(given(), "fence_ilo") == 8 })
	_, err := p.Lookup(t.Context(), n1)
	require.NoError(t, os.WriteFile(gate, nil, 0o600))
	others.Wait()
	assert.ErrorContains(t, err, "fence_ilo was not run")
}

func TestAnAgentsErrorQuotesNoOption(t *testing.T) {
	agents(t, map[string]string{"fence_ilo": `echo "cannot log in with" $input >&2; exit 1`})
	_, err := mustOpen(t, "machines: [{node: n1, agent: ilo, options: {password: hunter2}}]").Lookup(t.Context(), n1)
	require.ErrorContains(t, err, "cannot log in")
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestAMissingAgentIsNamed(t *testing.T) {
	_, err := mustOpen(t, "machines: [{node: n1, agent: nonesuch, options: {ip: bmc}}]").Lookup(t.Context(), n1)
	assert.ErrorContains(t, err, "there is no fence_nonesuch in nodekeeper's image")
}

func TestABadListNamesItsFault(t *testing.T) {
	const start = "agent: ipmilan\nmachines:\n- {node: n1, options: {ip: a}}\n"
	for more, want := range map[string]string{
		"- {node: n1, options: {ip: b}}":                                                                                  "it is listed twice",
		"- {node: n2, agent: ilo, options: {ipaddr: A, login_timeout: 10}}":                                               `machine 2 ("n2"): n1 has the same BMC, outlet or VM`,
		"- {node: n2, options: {ip: b}, fallback: [{agent: ipmilan, options: {ip: a}}]}":                                  "n1 has the same BMC, outlet or VM",
		"- {node: n2, options: {ip: b}, fallback: [{options: {plug: 1}}]}":                                                "fallback 1: it needs an agent",
		"- {node: n2, agent: /bin/sh, options: {ip: b}}":                                                                  "with no folder",
		"- {node: n2, agent: redfish, options: {ip: b}}":                                                                  "needs the option systems_uri",
		"- {node: n2, options: {ip: b}, fallback: [{agent: apc, options: {plug: 1}}, {agent: apc, options: {port: 01}}]}": "it lists one BMC, outlet or VM twice",
		"- {node: n2}":                                       "it has no options",
		"- {node: n2, options: {action: on}}":                "the option action is not allowed",
		"- {node: n2, options: {missing-as-off: false}}":     "the option missing_as_off is not allowed",
		`- {node: n2, options: {ip: "hunter2\naction=off"}}`: "on one line",
		"- {node: n2, options: {password=hunter2}}":          "`name: value`",
		"- {node: n2, options: {password: !hunter2 }}":       "in quotes",
		"- {node: n2, hunter2: b}":                           "line 4 has a key that is unknown",
	} {
		_, err := open(start + more)
		require.ErrorContains(t, err, want, more)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func FuzzList(f *testing.F) {
	f.Add("agent: ipmilan\noptions: {password: hunter2}\nmachines:\n- {node: n1, options: {ip: a}, fallback: [{agent: apc, options: {plug: 1}}]}\n")
	f.Fuzz(func(t *testing.T, list string) {
		if _, err := open(list); err != nil {
			require.ErrorContains(t, err, "the list of machines for fence agents: ")
		}
	})
}
