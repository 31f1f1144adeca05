package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodekeeper/nodekeeper/pkg/function"
)

func TestTheLeaseHoldsNoHashOfASecret(t *testing.T) {
	plain := fingerprint(function.Settings{})
	assert.Equal(t, plain, fingerprint(function.Settings{NotifyURL: "slack://token@channel", PrometheusURL: "https://me:token@prometheus"}))
	assert.Equal(t, plain, fingerprint(function.Settings{PrometheusToken: "token"}))
	assert.NotEqual(t, plain, fingerprint(function.Settings{Repair: true}))
}
