package cloud

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// object is a JSON answer. The wire format is spelt out here, not shared with the client,
// so that a change to either side fails a test.
type object map[string]any

// ServeHTTP answers one request of the http provider's contract.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	failWith := c.failWith
	c.mu.Unlock()

	id := r.URL.Query().Get("providerID")
	switch {
	case failWith != 0:
		reply(w, failWith, object{"message": "simulated outage"})
	case r.Header.Get("Authorization") != "Bearer "+Token:
		reply(w, http.StatusUnauthorized, object{"message": "wrong or missing token"})
	case id != "" && !strings.HasPrefix(id, scheme) && !strings.HasPrefix(id, ec2Prefix):
		refuse(w, provider.ErrNotMine)
	default:
		c.routes.ServeHTTP(w, r)
	}
}

func (c *Cloud) newRoutes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /machines/{name}", c.serveMachine)
	mux.Handle("POST /machines/{name}/reapply", c.serveOperation(provider.Reapply, nil))
	mux.Handle("POST /machines/{name}/restart", c.serveOperation(provider.Restart, c.hooks.Restarted))
	mux.Handle("POST /machines/{name}/reset", c.serveOperation(provider.Reset, c.hooks.Restarted))
	mux.Handle("POST /machines/{name}/poweroff", c.serveOperation(provider.PowerOff, c.hooks.PoweredOff))
	mux.Handle("POST /machines/{name}/delete", c.serveOperation(provider.Delete, c.hooks.Deleted))
	mux.HandleFunc("GET /pools/{pool}", c.servePool)
	mux.HandleFunc("POST /pools/{pool}/grow", c.serveGrow)
	mux.Handle("POST /pools/{pool}/machines/{name}/remove", c.serveOperation(provider.Delete, c.hooks.Deleted))
	return mux
}

// machineOf goes by the providerID if there is one, as a real cloud does: two Nodes may then have one machine.
func machineOf(r *http.Request) string {
	id := r.URL.Query().Get("providerID")
	if digits, ok := strings.CutPrefix(id, ec2Prefix); ok {
		name, _ := hex.DecodeString(digits)
		return string(name)
	}
	return cmp.Or(strings.TrimPrefix(id, scheme), r.PathValue("name"))
}

func (c *Cloud) serveMachine(w http.ResponseWriter, r *http.Request) {
	m, ok := c.Get(machineOf(r))
	if !ok {
		reply(w, http.StatusOK, object{"state": provider.Gone})
		return
	}
	supported := slices.DeleteFunc(
		[]provider.Operation{provider.Reapply, provider.Restart, provider.Reset, provider.PowerOff, provider.Delete},
		func(op provider.Operation) bool { return !m.supports(op) })
	reply(w, http.StatusOK, object{
		"state":      m.State,
		"id":         ProviderID(m.Name),
		"detail":     strings.ToLower(string(m.State)),
		"operations": supported,
	})
}

func (c *Cloud) serveOperation(op provider.Operation, hook func(Machine)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		affected, err := c.operate(op, machineOf(r), r.PathValue("pool"))
		if err != nil {
			refuse(w, err)
			return
		}
		accept(w, hook, affected)
	}
}

func (c *Cloud) servePool(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	_, ok := c.pools[r.PathValue("pool")]
	ids := c.members(r.PathValue("pool"))
	c.mu.Unlock()

	if !ok {
		refuse(w, errNoPool)
		return
	}
	reply(w, http.StatusOK, object{"size": len(ids), "providerIDs": ids})
}

func (c *Cloud) serveGrow(w http.ResponseWriter, r *http.Request) {
	var order struct {
		Size int `json:"size"`
	}
	if err := json.NewDecoder(r.Body).Decode(&order); err != nil {
		refuse(w, err)
		return
	}
	created, err := c.grow(r.PathValue("pool"), order.Size)
	if err != nil {
		refuse(w, err)
		return
	}
	accept(w, c.hooks.Created, created)
}

func accept(w http.ResponseWriter, hook func(Machine), affected []Machine) {
	if hook != nil {
		for _, m := range affected {
			hook(m)
		}
	}
	w.WriteHeader(http.StatusAccepted)
}

func refuse(w http.ResponseWriter, err error) {
	body := object{"message": err.Error()}
	if errors.Is(err, provider.ErrNotMine) {
		body["code"] = "NotMine"
	}
	reply(w, http.StatusUnprocessableEntity, body)
}

func reply(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only if the client has left.
}
