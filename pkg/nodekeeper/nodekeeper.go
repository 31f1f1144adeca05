// Package nodekeeper is the entry point of nodekeeper, and of any program that adds a provider or a function to it.
// examples/rack is such a program.
package nodekeeper

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/nodekeeper/nodekeeper/internal/app"
	"github.com/nodekeeper/nodekeeper/internal/cli"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// Options lists what a program adds to the built-in functions, and to the providers static and http.
type Options struct {
	// Providers maps each further value of NODEKEEPER_PROVIDER to its constructor. Only the chosen one is called,
	// once, and only in a process that needs a provider. The packages beside this one have one each.
	Providers map[string]func(context.Context) (provider.Provider, error)
	// Functions lists the constructors of further functions. Each is called several times, some with an empty Env.
	Functions []func(function.Env) function.Function
}

// Main runs the command line in os.Args, with every command and setting of nodekeeper, and exits.
func Main(options Options) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal lets the running steps finish. A second one ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Main(ctx, os.Args, os.Stdin, os.Stdout, os.Stderr, app.Extensions(options)))
}
