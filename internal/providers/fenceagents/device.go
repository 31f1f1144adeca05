package fenceagents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/nodekeeper/nodekeeper/internal/providers/inventory"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// Device is one thing that an agent can switch, such as a BMC or an outlet of a PDU.
type Device struct {
	Agent   string                      `yaml:"agent"`
	Options map[string]inventory.Secret `yaml:"options"`
	// OffIsProof is the administrator's word that this agent's "off" cannot be a machine that will resume.
	OffIsProof bool `yaml:"offIsProof"`

	defaults map[string]inventory.Secret
	input    string
	pool     pool
}

// provesOff lists the agents whose source says "off" only of a machine or outlet that has no power. The others say so of a
// suspended VM too, or of any answer that they do not know.
var provesOff = strings.Fields(`fence_ipmilan fence_ipmilanplus fence_idrac fence_ilo3 fence_ilo4 fence_ilo5 fence_imm fence_redfish fence_amt_ws
	fence_ilo fence_ilo2 fence_drac5 fence_hpblade fence_apc fence_eaton_snmp fence_raritan fence_netio fence_xenapi fence_openstack`)

var (
	agentName  = regexp.MustCompile(`^fence_[a-z0-9_]+$`)
	optionName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)
	// refused options choose the action, make an agent lie or do nothing, or have it log passwords.
	refused = strings.Fields("action missing_as_off help version disable_timeout verbose verbose_level debug debug_file")
	// An agent turns these on if they are given at all, even as false.
	onIfGiven = strings.Fields("ssl ssl_insecure ssl_secure ssh secure notls tls1.0 use_sudo sudo port_as_ip inet4_only inet6_only quiet")
	no        = strings.Fields("0 no off false")
)

func fullName(agent string) string {
	return "fence_" + strings.TrimPrefix(strings.ToLower(strings.TrimSpace(agent)), "fence_")
}

func (d *Device) inherit(defaults Device) {
	d.Agent = cmp.Or(d.Agent, defaults.Agent)
	if defaults.Agent == "" || fullName(d.Agent) == fullName(defaults.Agent) {
		d.defaults, d.OffIsProof = defaults.Options, d.OffIsProof || defaults.OffIsProof
	}
}

// complete checks the device, and returns what tells it from any other.
func (d *Device) complete(p pool) (string, error) {
	d.Agent, d.pool = fullName(d.Agent), p
	if !agentName.MatchString(d.Agent) {
		return "", errors.New("it needs an agent, named like fence_ipmilan and with no folder")
	}
	if len(d.defaults)+len(d.Options) == 0 {
		return "", errors.New("it has no options")
	}
	// An option has several names, and an agent takes the last, so the device's own go after the defaults.
	var lines []string
	for _, options := range []map[string]inventory.Secret{d.defaults, d.Options} {
		for _, typed := range slices.Sorted(maps.Keys(options)) {
			name, value := strings.ReplaceAll(strings.ToLower(strings.TrimLeft(typed, "-")), "-", "_"), strings.TrimSuffix(string(options[typed]), "\n")
			lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, name+"=") })
			switch {
			case !optionName.MatchString(name):
				return "", errors.New("an option is not written as `name: value`")
			case slices.Contains(refused, name):
				return "", fmt.Errorf("the option %s is not allowed, because the agent could then give a wrong answer or log a password", name)
			case value == "" || strings.ContainsAny(value, "\n\r\x00"):
				return "", errors.New("each option needs a value, on one line")
			case !slices.Contains(onIfGiven, name) || !slices.Contains(no, strings.ToLower(value)):
				// The agent takes off one pair of quotes, and has no escapes.
				lines = append(lines, name+`="`+value+"\"\n")
			}
		}
	}
	d.input = strings.Join(lines, "")
	if d.Agent == "fence_redfish" && !strings.Contains(d.input, "systems_uri=") {
		return "", errors.New("fence_redfish needs the option systems_uri, or it would switch the last of the BMC's systems")
	}
	return cmp.Or(place(lines), d.Agent+strings.Join(slices.Sorted(slices.Values(lines)), "")), nil
}

// placeOptions has, by each of its names, the options that say which device an agent switches.
var placeOptions = map[string]string{
	"ip": "ip", "ipaddr": "ip", "ipport": "ipport", "plug": "plug", "port": "plug", "switch": "switch", "target": "target",
	"systems_uri": "systems_uri", "uuid": "uuid", "namespace": "namespace",
}

// place returns those options alone, or "" if there is none. Two entries are for one device even if their time-outs or logins differ.
func place(lines []string) string {
	found := map[string]string{}
	for _, line := range lines {
		name, quoted, _ := strings.Cut(line, "=")
		if placeOptions[name] != "" {
			found[placeOptions[name]] = strings.TrimLeft(strings.ToLower(strings.Trim(quoted, "\" \n")), "0")
		}
	}
	if len(found) == 0 {
		return ""
	}
	return fmt.Sprint(found)
}

// Lookup implements [Method].
func (d *Device) Lookup(ctx context.Context) (provider.Machine, error) {
	out, err := d.run(ctx, "status")
	lines := strings.Split(out.stdout, "\n")
	found := provider.Machine{State: provider.Stopped, Detail: d.Agent + " says off"}
	switch {
	case err != nil:
		return provider.Machine{}, err
	case out.code == 0 && slices.Contains(lines, "Status: ON"):
		found.State, found.Detail = provider.Running, d.Agent+" says on"
	// Python exits with 2 as well when it cannot read the agent.
	case out.code != 2 || !slices.Contains(lines, "Status: OFF"):
		return provider.Machine{}, d.failure("status", out)
	}
	if !d.OffIsProof && !slices.Contains(provesOff, d.Agent) {
		found.Warning = d.Agent + `'s "off" is no proof of power-off, since it may cover a machine that can resume: see offIsProof`
		if found.State == provider.Stopped {
			found.State, found.Detail = provider.Changing, d.Agent+" says off, which is no proof"
		}
	}
	return found, nil
}

// PowerOff implements [Method].
func (d *Device) PowerOff(ctx context.Context) error { return d.do(ctx, "off") }

func (d *Device) do(ctx context.Context, action string) error {
	out, err := d.run(ctx, action)
	if err == nil && out.code != 0 {
		return d.failure(action, out)
	}
	return err
}
