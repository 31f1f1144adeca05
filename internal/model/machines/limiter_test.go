package machines_test

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/nodekeeper/nodekeeper/internal/model/machines"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

func TestACrossCheckThatIsRateLimitedIsNotTakenForTheWrongAccount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := fake.NewClientBuilder().WithObjects(slices.Concat(named("running", 1), named("gone", 12, build.Unreachable))...).Build()
		limiter, limited := machines.NewLimiter(function.Env{Settings: function.DefaultSettings()}, machines.FailedNodes), 0
		for i := range 12 {
			if _, err := limiter.Lookup(t.Context(), r, &scripted{}, build.Node(fmt.Sprint("gone-", i))); err != nil {
				require.ErrorIs(t, err, machines.ErrRateLimited)
				limited++
			}
		}
		assert.Equal(t, 4, limited, "the one running machine can be asked about eight times")
		time.Sleep(5 * time.Second)
		_, err := limiter.Lookup(t.Context(), r, &scripted{}, build.Node("gone-11"))
		require.NoError(t, err)
	})
}
