// Command rack is nodekeeper with a provider and a function of its own. It has every command and setting of nodekeeper.
package main

import (
	"context"

	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/nodekeeper"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

func main() {
	nodekeeper.Main(nodekeeper.Options{
		Providers: map[string]func(context.Context) (provider.Provider, error){"rack": newRack},
		Functions: []func(function.Env) function.Function{newInspect},
	})
}
