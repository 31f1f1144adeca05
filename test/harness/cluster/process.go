package cluster

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/stretchr/testify/require"
)

// Program returns the path of a program. Without it the test is skipped, unless TEST_STRICT is set, as `make test` does.
func Program(t T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Skip(t, name+" is not on PATH")
	}
	return path
}

// Binary returns the path of the built nodekeeper.
func Binary(t T) string {
	t.Helper()
	path := os.Getenv("TEST_NODEKEEPER")
	if path == "" {
		Skip(t, "TEST_NODEKEEPER does not name a built nodekeeper")
	}
	return path
}

// Skip skips a test for want of something that `make test` supplies.
func Skip(t T, lack string) {
	t.Helper()
	require.Empty(t, os.Getenv("TEST_STRICT"), lack)
	shared.skipped.Store(lack, true)
	t.Skipf("skipped, because %s: `make test test-long` runs this", lack)
}

// Path returns the path of a file in the repository.
func Path(name string) string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return filepath.Join(dir, name)
}

// reservations keeps sockets from being collected, and so closed.
var reservations sync.Map

// FreePort picks from below the kernel's ephemeral range, where no outgoing connection can take the port first.
// It holds the UDP port of the same number for good, so that no other test, in any process, picks it too.
func FreePort(t T) int {
	for {
		port := 10000 + rand.IntN(22000)
		address := fmt.Sprintf("127.0.0.1:%d", port)
		reservation, err := net.ListenPacket("udp", address)
		if errors.Is(err, syscall.EADDRINUSE) {
			continue
		}
		require.NoError(t, err)
		reservations.Store(port, reservation)
		if l, err := net.Listen("tcp", address); err == nil {
			require.NoError(t, l.Close())
			return port
		}
	}
}

// FreeAddress returns a loopback address with a FreePort.
func FreeAddress(t T) string { return fmt.Sprintf("127.0.0.1:%d", FreePort(t)) }

// Process is a program that a test has started.
type Process struct {
	*exec.Cmd
	logFile string
	ended   chan struct{}
}

// Run starts a program with only env as its environment, so that it finds nobody's own cluster or
// cloud. It logs to a file in dir, and is killed when t ends.
func Run(t T, dir string, env []string, program string, args ...string) *Process {
	t.Helper()
	log, err := os.CreateTemp(dir, filepath.Base(program)+"-*.log")
	require.NoError(t, err)
	require.NoError(t, log.Close())
	p := &Process{Cmd: exec.Command(program, args...), logFile: log.Name()}
	p.Env = append([]string{"HOME=" + dir, "TMPDIR=" + dir}, env...)
	p.Restart(t)
	t.Cleanup(p.Kill)
	return p
}

// Restart starts the program again, once it has ended.
func (p *Process) Restart(t T) {
	t.Helper()
	log, err := os.OpenFile(p.logFile, os.O_APPEND|os.O_WRONLY, 0)
	require.NoError(t, err)
	defer log.Close()
	cmd, ended := &exec.Cmd{Path: p.Path, Args: p.Args, Env: p.Env, Stdout: log, Stderr: log, SysProcAttr: diesWithParent()}, make(chan struct{})
	require.NoError(t, cmd.Start())
	p.Cmd, p.ended = cmd, ended
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
}

// Kill ends the process at once.
func (p *Process) Kill() {
	_ = p.Process.Kill()
	<-p.ended
}

// Stop sends SIGTERM, and returns the exit code.
func (p *Process) Stop(t T) int {
	t.Helper()
	_ = p.Process.Signal(syscall.SIGTERM)
	return p.ExitCode(t)
}

// ExitCode waits for the process to end.
func (p *Process) ExitCode(t T) int {
	t.Helper()
	Eventually(t, p.Path+" to exit", p.hasEnded)
	return p.ProcessState.ExitCode()
}

func (p *Process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// MustBeRunning fails t, with the end of the log, if the process has ended.
func (p *Process) MustBeRunning(t T) {
	t.Helper()
	if p.hasEnded() {
		require.FailNow(t, p.Path+" has exited", p.Tail(20))
	}
}

// Log returns all that the process has printed.
func (p *Process) Log() string {
	content, _ := os.ReadFile(p.logFile)
	return string(content)
}

// Tail returns the last lines of the log.
func (p *Process) Tail(n int) string {
	lines := strings.Split(p.Log(), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}
