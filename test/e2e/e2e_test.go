// Package e2e tests the built binary on a live control plane. A test that takes long belongs in test/long.
package e2e

import (
	"testing"

	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

func TestMain(m *testing.M) { cluster.Main(m) }
