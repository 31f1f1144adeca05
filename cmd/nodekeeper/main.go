// Command nodekeeper looks after Kubernetes nodes when they fail, need maintenance or go away.
package main

import (
	"github.com/nodekeeper/nodekeeper/internal/app/shipped"
	"github.com/nodekeeper/nodekeeper/pkg/nodekeeper"
)

func main() { nodekeeper.Main(nodekeeper.Options{Providers: shipped.Providers}) }
