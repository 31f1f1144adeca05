// Command kubectl-nodekeeper is nodekeeper without the providers for clouds and bare metal. The operator's commands
// call no provider, and the demo's cloud is simulated, so neither need compile or download those libraries.
package main

import "github.com/nodekeeper/nodekeeper/pkg/nodekeeper"

func main() { nodekeeper.Main(nodekeeper.Options{}) }
