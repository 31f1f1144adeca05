package redfish_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/internal/providers/redfish"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/pkg/provider/providertest"
	ipmi "github.com/nodekeeper/nodekeeper/test/harness/bmc"
)

func TestConformance(t *testing.T) {
	b := newBMC()
	require.NoError(t, providertest.TestProvider(t.Context(), providertest.Harness{
		Provider: b.connect(t, b),
		States:   []provider.State{provider.Running, provider.Stopped, provider.Changing},
		NewMachine: func(state provider.State) provider.Node {
			return b.add(map[provider.State]string{provider.Running: "On", provider.Stopped: "Off", provider.Changing: "PoweringOff"}[state])
		},
		Foreign:    []provider.Node{{Name: "unlisted", SystemUUID: uuidOf(1)}},
		OutOfReach: []provider.Node{{Name: "moved"}, {Name: "metal-1", SystemUUID: uuidOf(2)}},
		Restarts:   func(node provider.Node) int { return len(b.systems[node.Name].resets) },
		WithAPI:    func(api http.Handler) provider.Provider { return b.connect(t, api) },
	}))
}

func TestOnlyOffIsStopped(t *testing.T) {
	b := newBMC()
	for _, power := range []string{"PoweringOn", "PoweringOff", "Paused", "NotYetInvented"} {
		m, err := b.connect(t, b).Lookup(t.Context(), b.add(power))
		require.NoError(t, err)
		assert.Equal(t, provider.Changing, m.State, power)
	}
	_, err := b.connect(t, b).Lookup(t.Context(), b.add(""))
	assert.ErrorContains(t, err, "the BMC gives no power state")
}

func TestResetsAreForcedAndOfAKindThatTheBMCAllows(t *testing.T) {
	b := newBMC()
	p, cycles, gentle := b.connect(t, b), b.add("On", "GracefulRestart", "PowerCycle", "ForceOff"), b.add("On", "GracefulRestart", "GracefulShutdown")
	require.NoError(t, p.Reset(t.Context(), cycles))
	require.NoError(t, p.PowerOff(t.Context(), cycles))
	require.ErrorIs(t, p.Reset(t.Context(), cycles), provider.ErrRefused, "it would power on a fenced machine")
	require.ErrorIs(t, p.Restart(t.Context(), cycles), provider.ErrRefused, "it would power on a fenced machine")
	assert.Equal(t, []string{"PowerCycle", "ForceOff"}, b.systems[cycles.Name].resets)

	m, err := p.Lookup(t.Context(), gentle)
	require.NoError(t, err)
	assert.Equal(t, []provider.Operation{provider.PowerOff, provider.Reset}, m.Cannot)
	require.ErrorIs(t, p.PowerOff(t.Context(), gentle), provider.ErrRefused)
	assert.Empty(t, b.systems[gentle.Name].resets)
}

func TestOpenBMCsResetTypesAreReadFromItsActionInfo(t *testing.T) {
	b := newBMC()
	b.openBMC = true
	p, node := b.connect(t, b), b.add("On", "ForceOff", "PowerCycle", "Nmi")
	require.ErrorIs(t, p.Restart(t.Context(), node), provider.ErrRefused)
	require.NoError(t, p.Reset(t.Context(), node))
	assert.Equal(t, []string{"PowerCycle"}, b.systems[node.Name].resets)
}

func TestAnOutletProvesAMachineOffOnlyIfItsBMCIsSilent(t *testing.T) {
	b, outlet := newBMC(), ipmi.New(t, "127.0.0.1", "true")
	node, server := b.add("On"), serve(t, b)
	listed := func(uuid string) *redfish.Provider {
		p, err := open(heading + strings.Replace(entry(server, node.Name, uuid), "}", ", fallback: ["+outlet.Device()+"]}", 1))
		require.NoError(t, err)
		return p
	}
	node.SystemUUID = ""
	require.ErrorIs(t, listed(uuidOf(7)).PowerOff(t.Context(), node), provider.ErrRefused, "the list may have the wrong outlet too")
	assert.Empty(t, outlet.Switched())

	server.Close()
	require.NoError(t, listed(uuidOf(1)).PowerOff(t.Context(), node))
	m, err := listed(uuidOf(1)).Lookup(t.Context(), node)
	require.NoError(t, err)
	assert.Equal(t, provider.Stopped, m.State)
}

func TestARestartIsGracefulOrIsNotSent(t *testing.T) {
	b := newBMC()
	p, both, unlisted, forced := b.connect(t, b), b.add("On", "ForceRestart", "GracefulRestart"), b.add("On"), b.add("On", "ForceRestart", "ForceOff")
	for _, node := range []provider.Node{both, unlisted} {
		require.NoError(t, p.Restart(t.Context(), node))
		require.NoError(t, p.Reset(t.Context(), node))
		assert.Equal(t, []string{"GracefulRestart", "ForceRestart"}, b.systems[node.Name].resets)
	}

	m, err := p.Lookup(t.Context(), forced)
	require.NoError(t, err)
	assert.Equal(t, []provider.Operation{provider.Restart}, m.Cannot)
	require.ErrorIs(t, p.Restart(t.Context(), forced), provider.ErrRefused)
	assert.Empty(t, b.systems[forced.Name].resets)
}

func TestTheInventoryTheBMCAndTheKubeletMustNameOneMachine(t *testing.T) {
	b := newBMC()
	node, server := b.add("On"), serve(t, b)
	powerOff := func(listed, reported string) error {
		p, err := open(heading + entry(server, node.Name, listed))
		require.NoError(t, err)
		return p.PowerOff(t.Context(), provider.Node{Name: node.Name, SystemUUID: reported})
	}
	require.ErrorContains(t, powerOff(uuidOf(7), uuidOf(7)), "the machine's uuid is "+uuidOf(7)+", but the BMC's systems have "+uuidOf(1))
	require.ErrorContains(t, powerOff(uuidOf(1), uuidOf(7)), `the kubelet of metal-1 reports the UUID "`+uuidOf(7))
	assert.Empty(t, b.systems[node.Name].resets)

	const littleEndian = "44454C4C-4200-1035-8051-000000000001"
	require.NoError(t, powerOff(littleEndian, littleEndian))
	assert.Equal(t, "Off", b.systems[node.Name].power)
}

func TestThePasswordGoesOnlyToABMCThatIsTrusted(t *testing.T) {
	b := newBMC()
	node, server := b.add("On"), serve(t, b)
	lookUp := func(more string) error {
		p, err := open(heading + fmt.Sprintf("  - {node: %s, url: %q, uuid: %s, %s}", node.Name, server.URL+"/redfish/v1/", node.SystemUUID, more))
		require.NoError(t, err)
		_, err = p.Lookup(t.Context(), node)
		return err
	}
	ca := fmt.Sprintf("ca: %q", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	require.NoError(t, lookUp(ca))
	require.ErrorContains(t, lookUp(ca+", password: other"), "refused: 401 The credentials are wrong.")
	require.ErrorContains(t, lookUp(""), "certificate signed by unknown authority")
	require.ErrorContains(t, lookUp(`fingerprint: "sha256 Fingerprint=`+strings.Repeat("AB:", 31)+`AB"`), "the certificate has another fingerprint")

	_, err := b.connect(t, http.RedirectHandler(server.URL+"/redfish/v1/", http.StatusFound)).Lookup(t.Context(), node)
	assert.ErrorContains(t, err, "the BMC points to another address")
}

func TestAPasswordThatTheBMCRepeatsIsNotQuoted(t *testing.T) {
	b := newBMC()
	_, err := b.connect(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		reject(w, http.StatusUnauthorized, "The password 0123 is wrong.")
	})).Lookup(t.Context(), b.add("On"))
	assert.ErrorContains(t, err, "401 The password (hidden) is wrong.")
}

const oneMachine = heading + "  - node: metal-1\n    url: https://127.0.0.1:1\n    uuid: 4c4c4544-0042-3510-8051-000000000001\n"

func TestAnInventoryAsPeopleTypeIt(t *testing.T) {
	b := newBMC()
	node := b.add("On")
	clean := heading + entry(serve(t, b), node.Name, node.SystemUUID)
	for _, typed := range []string{
		"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), "---\n# rack 1\n" + clean + "---\n",
		strings.ReplaceAll(strings.ReplaceAll(clean, "metal-1", "Metal-1"), "4c4c", "4C4C"),
	} {
		p, err := open(typed)
		require.NoError(t, err, typed)
		m, err := p.Lookup(t.Context(), node)
		require.NoError(t, err, typed)
		assert.Equal(t, provider.Running, m.State)
	}
}

func TestABadInventoryNamesItsFault(t *testing.T) {
	second := strings.TrimPrefix(oneMachine, heading)
	for cause, inventory := range map[string]string{
		"it lists no machines":                                "",
		"it is larger than 1 MiB":                             strings.Repeat("#", 1<<20+1),
		"begins with * or &: put it in quotes":                strings.Replace(oneMachine, "0123", "*0123", 1),
		"line 7: put the password, or other value, in quotes": oneMachine + "    password: !0123\n",
		"line 7 has a key that is unknown":                    oneMachine + "  - {password: x,0123}\n",
		"line 6 has a key that is unknown":                    strings.Replace(oneMachine, "uuid", "uid", 1),
		"it has more than one YAML document":                  oneMachine + "---\n" + oneMachine,
		`machine 2 ("metal-1"): it is listed twice`:           oneMachine + second,
		"metal-1 has the same uuid":                           oneMachine + strings.Replace(second, "metal-1", "metal-2", 1),
		"its uuid must be the machine's own":                  strings.Replace(oneMachine, uuidOf(1), "00000000-0000-0000-0000-000000000000", 1),
		"its url must be like https://":                       strings.Replace(oneMachine, "https", "http", 1),
		"with no credentials in it":                           strings.Replace(oneMachine, "//", "//root:0123@", 1),
		"its url must be like https://10.0.0.11,":             strings.Replace(oneMachine, "//", "//root:0123/x@", 1),
		"it is not valid YAML":                                oneMachine + "    username: !!int x0123\n",
		"it needs a username and a password":                  strings.Replace(oneMachine, "username: fence", "", 1),
		"its fingerprint must be a SHA-256":                   oneMachine + "    fingerprint: AB:CD\n",
		"its ca has no certificate":                           oneMachine + "    ca: /etc/ssl/bmc.pem\n",
	} {
		_, err := open(inventory)
		require.ErrorContains(t, err, cause)
		assert.NotContains(t, err.Error(), "0123")
	}
}

func FuzzInventory(f *testing.F) {
	f.Add(oneMachine)
	f.Add("machines: [&a {node: a}, *a, null]")
	f.Fuzz(func(t *testing.T, inventory string) {
		p, err := open(inventory)
		if err != nil {
			require.NotContains(t, err.Error(), "\n")
			return
		}
		_, err = p.Lookup(t.Context(), provider.Node{})
		require.ErrorIs(t, err, provider.ErrNotMine)
	})
}
