package intake

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

// FuzzNotice requires that a notice is either refused for good, or asks for no more than to hold one instance's node.
func FuzzNotice(f *testing.F) {
	for _, seed := range []string{
		`{"detail-type": "EC2 Spot Instance Interruption Warning", "time": "9999-01-01T00:00:00Z", "detail": {"instance-id": "i-0a"}}`,
		`{"detail-type": "EC2 Spot Instance Interruption Warning", "time": "0001-01-02T00:00:00Z", "detail": {"instance-id": "i-0a"}}`,
		`{"detail-type": "EC2 Instance-terminate Lifecycle Action", "detail": {"EC2InstanceId": "i-0a", "LifecycleActionToken": "\u0000/"}}`,
		`{"detail-type": "EC2 Instance Rebalance Recommendation", "detail": {"instance-id": ""}}`,
		`{"detail-type": "EC2 Instance State-change Notification", "detail": {"instance-id": "i-0a", "state": "stopping"}}`,
		`{"detail-type": "AWS Health Event", "detail": {"service": "EC2", "eventTypeCategory": "scheduledChange", "affectedEntities": [{"entityValue": "i-0a"}]}}`,
		`{"detail-type": "Something else", "detail": null}`, `{"detail": []}`, `null`, ``,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		n, err := parseNotice(data)
		if err != nil {
			var refused *function.RefusedError
			require.ErrorAs(t, err, &refused)
			assert.Equal(t, http.StatusBadRequest, refused.Status)
			return
		}
		if n.cause() == "" {
			return
		}
		d := n.drain(build.Node("n1"), time.Now())
		assert.Regexp(t, `^i-[0-9a-f]+$`, n.instances()[0])
		assert.Empty(t, validation.IsDNS1123Subdomain(d.Name))
		assert.Equal(t, v1alpha1.ThenHold, d.Spec.Then)
		if timeout := d.Spec.Timeout; timeout != nil {
			assert.True(t, leastTime <= timeout.Duration && timeout.Duration <= spotNotice, timeout)
		}
	})
}
