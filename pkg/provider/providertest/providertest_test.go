package providertest_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/pkg/provider/providertest"
)

// inventory is the least that a provider can be: a listed node is Running, and any other Gone.
type inventory map[string]bool

func (i inventory) Lookup(_ context.Context, node provider.Node) (provider.Machine, error) {
	if i[node.Name] {
		return provider.Machine{State: provider.Running, ID: node.Name}, nil
	}
	return provider.Machine{State: provider.Gone}, nil
}

func (i inventory) harness() providertest.Harness {
	return providertest.Harness{
		Provider: i,
		States:   []provider.State{provider.Running, provider.Gone},
		NewMachine: func(state provider.State) provider.Node {
			name := fmt.Sprint("node-", len(i))
			i[name] = state == provider.Running
			return provider.Node{Name: name}
		},
	}
}

func ExampleTestProvider() {
	machines := inventory{}
	err := providertest.TestProvider(context.Background(), providertest.Harness{
		Provider: machines,
		States:   []provider.State{provider.Running, provider.Gone},
		NewMachine: func(state provider.State) provider.Node {
			machines[string(state)] = state == provider.Running
			return provider.Node{Name: string(state)}
		},
	})
	fmt.Println(err)
	// Output: <nil>
}

// idle accepts every order and carries out none.
type idle struct{ inventory }

func (idle) Restart(context.Context, provider.Node) error        { return nil }
func (idle) Reset(context.Context, provider.Node) error          { return nil }
func (idle) PowerOff(context.Context, provider.Node) error       { return nil }
func (idle) Delete(context.Context, provider.Node) error         { return nil }
func (idle) Pool(context.Context, string) (provider.Pool, error) { return provider.Pool{}, nil }
func (idle) Grow(context.Context, string, int) error             { return nil }
func (idle) Remove(context.Context, string, provider.Node) error { return nil }

// careless believes a bare status, and retries a restart.
type careless struct{ api http.Handler }

func (c careless) send(ctx context.Context, method string) (status int) {
	defer func() { _ = recover() }() // A dropped connection.
	w := httptest.NewRecorder()
	c.api.ServeHTTP(w, httptest.NewRequestWithContext(ctx, method, "/", nil))
	return w.Code
}

func (c careless) Lookup(ctx context.Context, _ provider.Node) (provider.Machine, error) {
	switch c.send(ctx, http.MethodGet) {
	case http.StatusOK:
		return provider.Machine{State: provider.Running}, nil
	case http.StatusNotFound:
		return provider.Machine{State: provider.Gone}, nil
	default:
		return provider.Machine{}, errors.New("two\nlines")
	}
}

func (c careless) Restart(ctx context.Context, _ provider.Node) error {
	if c.send(ctx, http.MethodPost) == http.StatusServiceUnavailable {
		c.send(ctx, http.MethodPost)
	}
	return provider.ErrRefused
}

func (c careless) Reset(ctx context.Context, node provider.Node) error { return c.Restart(ctx, node) }

func TestCatchesABadProvider(t *testing.T) {
	machines := inventory{}
	h := machines.harness()
	h.Provider = idle{machines}
	h.States = append(h.States, provider.Stopped)
	h.Foreign = []provider.Node{{Name: "theirs"}}
	h.OutOfReach = []provider.Node{{Name: "far"}}
	h.Restarts = func(provider.Node) int { return 0 }
	h.NewPool = func() string { return "web" }
	h.NodeOf = func(id string) provider.Node { return provider.Node{Name: id} }
	h.WithAPI = func(api http.Handler) provider.Provider { return careless{api} }

	err := providertest.TestProvider(t.Context(), h)

	for _, breach := range []string{
		`Lookup of a Stopped machine: got "Gone"`,
		`Lookup of foreign node {theirs }: got "reported Gone", want ErrNotMine`,
		`Lookup of out-of-reach node {far }: reported Gone`,
		`Restart: the machine restarted 0 times`,
		`Lookup after PowerOff of a Running machine: got "Running"`,
		`Lookup after Delete of a Running machine: got "Running"`,
		`Pool of a missing pool: succeeded`,
		`the pool after Grow to 2: got size 0`,
		`Lookup on a proxy's 404 page: reported Gone`,
		`Lookup on an empty 200: succeeded`,
		`Lookup on throttling: the error is more than one line`,
		`Restart on throttling: got ErrRefused`,
		`Restart on an outage: sent 2 times`,
		`Reset: the machine restarted 0 times`,
		`Reset on an outage: sent 2 times`,
	} {
		assert.ErrorContains(t, err, breach)
	}
}

func TestRejectsAHarnessThatCannotCheckAnInterface(t *testing.T) {
	h := inventory{}.harness()
	h.Provider = idle{}
	assert.EqualError(t, providertest.TestProvider(t.Context(), h), "incomplete harness: a Restarter or a Resetter needs Restarts")
}
