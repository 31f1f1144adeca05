// Command demo shows nodekeeper at work on a real control plane. `make demo`, `make playground` and `make picture` run it.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
	"github.com/nodekeeper/nodekeeper/test/harness/walkthrough"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	failed := run(ctx, func(t cluster.T) { show(t, append(os.Args[1:], "demo")) })
	stop()
	if failed {
		os.Exit(1)
	}
}

func say(format string, args ...any) { fmt.Printf(format+"\n", args...) }

func show(t cluster.T, args []string) {
	began := time.Now()
	say("==> starting etcd, kube-apiserver, the controller manager, the scheduler and kwok")
	s := simulation.New(t, cluster.Start(t, cluster.Options{Live: true}))
	say("==> starting six nodes in a simulated cloud, and their workloads")
	walkthrough.SetUp(s)
	say("==> starting `nodekeeper run`, and the guard over TLS")
	s.Settings = append(s.Settings, walkthrough.Settings...)
	if args[0] == "playground" {
		s.Settings = append(s.Settings, slices.DeleteFunc(os.Environ(), func(v string) bool { return !strings.HasPrefix(v, "NODEKEEPER_") })...)
	}
	keeper := s.Run()
	s.Guard()

	switch args[0] {
	case "playground":
		say("%s", walkthrough.Playground(s, keeper))
		<-t.Context().Done()
	case "picture":
		picture(s, args[1])
	default:
		walkthrough.Run(s, say)
		say("\nAll of it worked, in %.0f s. `make playground` leaves this cluster up for you.", time.Since(began).Seconds())
	}
}
