package remedy_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

func TestAFloodOfLookUpsThatAreNotDueLeavesRoomForOneThatIs(t *testing.T) {
	r := known(t, 6)
	r.Settings.ProviderRate = 5
	handler := r.Handler("remedy")
	post := func(node string) string {
		req, answer := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(
			`{"specversion": "1.0", "id": "1", "source": "test", "type": "io.nodekeeper.machine-due", "subject": "`+node+`"}`)), httptest.NewRecorder()
		req.Header.Set("Content-Type", "application/cloudevents+json")
		handler.ServeHTTP(answer, req)
		return answer.Header().Get(function.ReasonHeader)
	}
	r.Nodes("new")
	r.Settle("record")
	i := 0
	cluster.Eventually(t, "the flood to reach the limit", func() bool {
		i++
		return strings.Contains(post(fmt.Sprint("n", 1+i%6)), "a limit on the rate of look-ups is reached")
	})
	post("new")
	assert.Equal(t, v1alpha1.MachineRunning, status(t, r, "new").State)
}
