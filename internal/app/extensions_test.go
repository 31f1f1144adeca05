package app_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/functions"
	"github.com/nodekeeper/nodekeeper/internal/app"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

func TestAMistakeInAnExtensionIsNamed(t *testing.T) {
	with := func(change func(*function.Function)) app.Extensions {
		f := functions.All(function.Env{})[0]
		f.Name = "mine"
		change(&f)
		return app.Extensions{Functions: []func(function.Env) function.Function{func(function.Env) function.Function { return f }}}
	}
	none := func(context.Context) (provider.Provider, error) { return nil, nil }
	require.NoError(t, with(func(*function.Function) {}).Validate())
	for want, extensions := range map[string]app.Extensions{
		`function "drain" needs a lower-case name`:  with(func(f *function.Function) { f.Name = "drain" }),
		`function "My own" needs a lower-case name`: with(func(f *function.Function) { f.Name = "My own" }),
		"function mine has no Plan":                 with(func(f *function.Function) { f.Plan = nil }),
		"function mine must set About":              with(func(f *function.Function) { f.About = "" }),
		"function mine must list a type":            with(func(f *function.Function) { f.Takes = nil }),
		`provider "static" needs`:                   {Providers: map[string]app.NewProvider{"static": none}},
		`provider "rack" needs a constructor`:       {Providers: map[string]app.NewProvider{"rack": nil}},
	} {
		assert.ErrorContains(t, extensions.Validate(), want)
	}
}
