package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodekeeper/nodekeeper/pkg/function"
)

func TestTheLeaseHoldsNoSecret(t *testing.T) {
	plain := published(function.Settings{})
	assert.Equal(t, plain, published(function.Settings{NotifyURL: "slack://token@channel", PrometheusURL: "https://me:token@prometheus"}))
	assert.Equal(t, plain, published(function.Settings{PrometheusToken: "token"}))
	assert.NotEqual(t, plain, published(function.Settings{Repair: true}))
}
