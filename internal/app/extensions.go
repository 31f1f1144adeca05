package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodekeeper/nodekeeper/functions"
	"github.com/nodekeeper/nodekeeper/internal/providers/httpprovider"
	"github.com/nodekeeper/nodekeeper/internal/providers/static"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// NewProvider makes a provider when a process needs it.
type NewProvider = func(context.Context) (provider.Provider, error)

// Extensions is what a program adds to nodekeeper. pkg/nodekeeper documents it, as Options.
type Extensions struct {
	Providers map[string]NewProvider
	Functions []func(function.Env) function.Function
}

// AllFunctions returns the built-in functions, and then the program's own.
func (e Extensions) AllFunctions(env function.Env) []function.Function {
	all := functions.All(env)
	for _, newFunction := range e.Functions {
		all = append(all, safety.Freezable(newFunction(env)))
	}
	return all
}

// Names returns the names of all functions.
func (e Extensions) Names() (names []string) {
	for _, f := range e.AllFunctions(function.Env{}) {
		names = append(names, f.Name)
	}
	return names
}

// builtIn has the providers that need no SDK, and so are in every program.
var builtIn = map[string]func(*App) (provider.Provider, error){
	"none":      func(*App) (provider.Provider, error) { return nil, nil },
	static.Name: func(a *App) (provider.Provider, error) { return static.New(a.client, a.settings.Namespace), nil },
	"http": func(a *App) (provider.Provider, error) {
		s := a.settings
		return httpprovider.New(httpprovider.Config{URL: s.HTTPURL, Token: s.HTTPToken, TokenFile: s.HTTPTokenFile, CAFile: s.HTTPCAFile})
	},
}

// CheckProvider returns an error if the settings name a provider that the program does not have.
func (e Extensions) CheckProvider(name string) error {
	known := sets.KeySet(e.Providers).Union(sets.KeySet(builtIn))
	if name != "" && !known.Has(name) {
		return fmt.Errorf("NODEKEEPER_PROVIDER=%.80q: write one of %s", name, strings.Join(sets.List(known), ", "))
	}
	return nil
}

// Validate finds the mistakes that would otherwise show only once an event is due.
func (e Extensions) Validate() error {
	for name, newProvider := range e.Providers {
		if len(validation.IsDNS1123Label(name)) > 0 || builtIn[name] != nil || newProvider == nil {
			return fmt.Errorf("provider %q needs a constructor, and a lower-case name other than none, http and static", name)
		}
	}
	taken := sets.New("all")
	for _, f := range e.AllFunctions(function.Env{}) {
		switch {
		case len(validation.IsDNS1123Label(f.Name)) > 0 || taken.Has(f.Name):
			return fmt.Errorf("function %q needs a lower-case name that is not taken", f.Name)
		case f.Plan == nil:
			return fmt.Errorf("function %s has no Plan", f.Name)
		case f.About == function.Outside:
		case !slices.Contains([]function.Subject{function.Node, function.Drain, function.Group, function.Cluster}, f.About):
			return fmt.Errorf("function %s must set About to function.Node, Drain, Group, Cluster or Outside", f.Name)
		case len(f.Takes) == 0 || !strings.HasPrefix(string(f.Takes[0]), "io.nodekeeper."):
			return fmt.Errorf("function %s must list a type from pkg/event first in Takes, because the source sends that one", f.Name)
		}
		taken.Insert(f.Name)
	}
	return nil
}

func (a *App) provider(ctx context.Context) (p provider.Provider, err error) {
	name := cmp.Or(a.settings.ProviderName, "none")
	if builtIn[name] != nil {
		p, err = builtIn[name](a)
	} else {
		p, err = a.extensions.Providers[name](ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("NODEKEEPER_PROVIDER=%s: %w", name, err)
	}
	return p, nil
}
