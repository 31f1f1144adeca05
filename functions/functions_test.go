package functions_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/functions"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

func TestEachFunctionTakesItsEventOverHTTP(t *testing.T) {
	for _, f := range functions.All(function.Env{}) {
		if f.About == function.Outside {
			continue
		}
		f.Plan = func(context.Context, client.Reader, function.Request, time.Time) (function.Plan, error) {
			return function.Idle("it was asked"), nil
		}
		data, err := json.Marshal(f.RequestFor("x").Data)
		require.NoError(t, err)
		req := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(string(data)))
		req.Header = http.Header{
			"Content-Type": {"application/json"}, "Ce-Specversion": {"1.0"}, "Ce-Id": {"1"}, "Ce-Source": {"test"}, "Ce-Type": {string(f.Takes[0])},
		}
		answer := httptest.NewRecorder()
		function.NewHandler(&function.Runner{Log: slog.New(slog.DiscardHandler)}, f).ServeHTTP(answer, req)
		assert.Equal(t, "nothing to do: it was asked", answer.Header().Get(function.ReasonHeader), "%s: %s", f.Name, answer.Body)
	}
}
