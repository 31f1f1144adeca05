package cluster

import "syscall"

// diesWithParent leaves nothing running even if the test is killed. The process group of its
// own keeps a Ctrl-C from reaching the program before the test has cleaned up.
func diesWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}
