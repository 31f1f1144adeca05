// Package bmc runs OpenIPMI's ipmi_sim, which speaks real IPMI for a power switch that a test controls.
package bmc

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

// Password has what a shell, or a careless parser, would lose.
const Password = `0'a$b;c=`

// BMC is one simulator.
type BMC struct {
	t       testing.TB
	dir     string
	address *net.UDPAddr
	// Stop ends the simulator, as a loss of power would.
	Stop func()
}

// The simulator asks this script for the power, and has it switch that. What the script starts must not keep the simulator's socket open.
const chassis = `#!/bin/sh
cd "$(dirname "$0")"
case "$1 $2" in
  "get power") echo "power:$(cat power)" ;;
  "set power") echo "$3" >power.new && mv power.new power && echo "$3" >>switched && (set -- "$3"; %s) >/dev/null 2>&1 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&- ;;
esac
`

// New starts a BMC, whose machine is on, at a free port of host. It runs the shell command onSwitch with $1 set to 0 or 1.
func New(t testing.TB, host, onSwitch string) *BMC {
	free, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.ParseIP(host)})
	require.NoError(t, err)
	require.NoError(t, free.Close())
	b := &BMC{t: t, dir: t.TempDir(), address: free.LocalAddr().(*net.UDPAddr), Stop: func() {}}
	b.write("chassis", fmt.Sprintf(chassis, onSwitch))
	b.write("switched", "")
	b.write("commands", "mc_setbmc 0x20\nmc_add 0x20 0 no-device-sdrs 0x23 9 8 0x9f 0x1291 0xf02\nmc_enable 0x20\n")
	b.write("config", fmt.Sprintf(`name "bmc"
set_working_mc 0x20
startlan 1
  addr %s %d
  priv_limit admin
  allowed_auths_admin md5
  guid a123456789abcdefa123456789abcdef
endlan
chassis_control "%s/chassis"
user 2 true "fence" %q admin 10 md5
`, host, b.address.Port, b.dir, Password))
	b.Set(true)
	b.Start()
	t.Cleanup(func() { b.Stop() })
	return b
}

func (b *BMC) write(name, content string) {
	require.NoError(b.t, os.WriteFile(filepath.Join(b.dir, name+".tmp"), []byte(content), 0o700))
	require.NoError(b.t, os.Rename(filepath.Join(b.dir, name+".tmp"), filepath.Join(b.dir, name)))
}

// Start starts the simulator again, and waits until it listens.
func (b *BMC) Start() {
	b.Stop()
	ctx, cancel := context.WithCancel(context.WithoutCancel(b.t.Context()))
	cmd := exec.CommandContext(ctx, cluster.Program(b.t, "ipmi_sim"), "-c", "config", "-f", "commands", "-s", "state", "-n", "-p")
	cmd.Dir = b.dir
	b.Stop = func() {
		cancel()
		_ = cmd.Wait()
	}
	require.NoError(b.t, cmd.Start())
	cluster.Eventually(b.t, "ipmi_sim to listen", func() bool {
		sockets, _ := os.ReadFile("/proc/self/net/udp")
		return strings.Contains(string(sockets), fmt.Sprintf(":%04X 00000000:0000", b.address.Port))
	})
}

// Set changes what the BMC says of its machine, and switches nothing.
func (b *BMC) Set(on bool) {
	power := "0\n"
	if on {
		power = "1\n"
	}
	b.write("power", power)
}

// Switched returns each 0 and 1 that has been asked for over IPMI.
func (b *BMC) Switched() string {
	log, err := os.ReadFile(filepath.Join(b.dir, "switched"))
	require.NoError(b.t, err)
	return strings.Join(strings.Fields(string(log)), " ")
}

// Options returns fence_ipmilan's options for this BMC, as the inside of a YAML map.
func (b *BMC) Options() string {
	return fmt.Sprintf("ip: %s, ipport: %d, username: fence, password: %q, lanplus: true, cipher: 3, power_wait: 0", b.address.IP, b.address.Port, Password)
}

// Device returns it as a device in a list of machines.
func (b *BMC) Device() string { return "{agent: fence_ipmilan, options: {" + b.Options() + "}}" }
