package fenceagents

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

const (
	// runLimit ends an agent that hangs.
	runLimit = time.Minute
	// maxOutput is far more than any agent's answer.
	maxOutput = 64 << 10
)

// pool limits how many agents run at once.
type pool chan struct{}

// The BMCs of a rack without power all wait for their time-outs, which must not keep its PDU from being asked.
var firstMethods, secondMethods = make(pool, 8), make(pool, 8)

// errNotRun says nothing about the device, which may well be answering.
var errNotRun = errors.New("was not run, because too many others are waiting for their devices")

var unknownOption = regexp.MustCompile(`Ignoring unknown option '(\w+)`)

type output struct {
	code           int
	stdout, stderr string
}

// run gives the agent its options on standard input. The agent goes on after ctx has ended, because a reboot that is
// cut short would leave the machine off.
func (d *Device) run(ctx context.Context, action string) (output, error) {
	path, err := exec.LookPath(d.Agent)
	if err != nil {
		return output{}, fmt.Errorf("%w: there is no %s in nodekeeper's image: check its spelling, and that the image is from `make image-fence-agents`", provider.ErrRefused, d.Agent)
	}
	var out output
	done := make(chan error, 1)
	select {
	case <-ctx.Done():
		return output{}, fmt.Errorf("%s %w: %w", d.Agent, errNotRun, ctx.Err())
	case d.pool <- struct{}{}:
	}
	go func() {
		done <- d.execute(ctx, path, action, &out)
		<-d.pool
	}()
	select {
	case <-ctx.Done():
		return output{}, fmt.Errorf("%s has had no answer from its device: %w", d.Agent, ctx.Err())
	case err = <-done:
	}
	// The agent ignores a misspelt option, and could then ask about another machine.
	if name := unknownOption.FindStringSubmatch(out.stderr); name != nil {
		return output{}, fmt.Errorf("%w: %s has no option %s", provider.ErrRefused, d.Agent, name[1])
	}
	return out, err
}

func (d *Device) execute(ctx context.Context, path, action string, out *output) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), runLimit)
	defer cancel()
	input := d.input + "action=" + action + "\n"
	if action == "status" {
		// By default an agent waits 20 s for a dead device.
		input = "power_timeout=5\n" + input
	}
	var stdout, stderr head
	cmd := exec.CommandContext(ctx, path)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = strings.NewReader(input), &stdout, &stderr, time.Second
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "NODEKEEPER_") })
	err := cmd.Run()
	*out = output{cmd.ProcessState.ExitCode(), string(stdout), string(stderr)}
	if _, exited := errors.AsType[*exec.ExitError](err); exited || err == nil {
		return nil
	}
	return fmt.Errorf("running %s: %w", d.Agent, err)
}

// head keeps the start of what is written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), maxOutput-len(*h))]...)
	return len(p), nil
}

// logPrefix is the time and level with which an agent begins each message.
var logPrefix = regexp.MustCompile(`^[\d:, -]+ [A-Z]+: `)

// failure gives the agent's last error, without the value of any option.
func (d *Device) failure(action string, out output) error {
	var values []string
	for line := range strings.Lines(d.input) {
		_, quoted, _ := strings.Cut(strings.TrimSuffix(line, "\"\n"), `="`)
		values = append(values, quoted)
	}
	cause := fmt.Sprint("exit status ", out.code)
	for line := range strings.Lines(text.Redact(out.stderr, values...)) {
		line = strings.TrimSpace(logPrefix.ReplaceAllString(line, ""))
		if line != "" && !strings.HasPrefix(line, "Please use '-h'") {
			cause = line
		}
	}
	if strings.Contains(cause, "Unable to obtain correct plug status") {
		cause += " (a wrong login also gives this)"
	}
	return fmt.Errorf("%s %s: %s", d.Agent, action, text.Cut(cause, 200))
}
