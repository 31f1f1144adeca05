package gce_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/api/compute/v1"
	"google.golang.org/api/option"

	"github.com/nodekeeper/nodekeeper/internal/providers/gce"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

const zone = "projects/p/zones/europe-west1-b"

type fakeInstance struct {
	compute.Instance
	group, action string
	// target is the status that its group wants, and failure the code of the group's last attempt to make it.
	target, failure string
	// unplaced says that a regional group has yet to choose its zone.
	unplaced bool
	resets   int
}

// project answers as the discovery document of Compute Engine v1 says, with one instance to a page.
type project struct {
	*http.ServeMux
	mu        sync.Mutex
	instances map[string]*fakeInstance
	groups    map[string]*compute.InstanceGroupManager
	made      int
}

func newProject() *project {
	p := &project{ServeMux: http.NewServeMux(), instances: map[string]*fakeInstance{}, groups: map[string]*compute.InstanceGroupManager{}}
	p.onInstance("GET", "", func(i *fakeInstance, _ *http.Request) json.Marshaler { return &i.Instance })
	p.onInstance("DELETE", "", func(i *fakeInstance, _ *http.Request) json.Marshaler {
		delete(p.instances, i.Name)
		return accepted
	})
	p.onInstance("POST", "/reset", func(i *fakeInstance, _ *http.Request) json.Marshaler {
		i.resets++
		return accepted
	})
	p.onInstance("POST", "/stop", func(i *fakeInstance, r *http.Request) json.Marshaler {
		i.Status = "PENDING_STOP"
		if r.FormValue("noGracefulShutdown") == "true" {
			i.Status = "TERMINATED"
		}
		return accepted
	})
	p.onGroup("GET", "", func(name string, _ *http.Request) json.Marshaler { return p.groups[name] })
	p.onGroup("POST", "/listManagedInstances", p.list)
	p.onGroup("POST", "/resize", p.resize)
	p.onGroup("POST", "/deleteInstances", p.deleteInstances)
	p.HandleFunc("/projects/{project}/", func(w http.ResponseWriter, r *http.Request) { notFound("projects/"+r.PathValue("project"))(w, r) })
	return p
}

var accepted = &compute.Operation{Status: "RUNNING"}

func reject(status int, reason, message string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = fmt.Fprintf(w, `{"error": {"code": %d, "message": %q, "errors": [{"message": %[2]q, "domain": "global", "reason": %q}]}}`, status, message, reason)
	}
}

func notFound(resource string) http.HandlerFunc {
	return reject(http.StatusNotFound, "notFound", "The resource '"+resource+"' was not found")
}

func (p *project) onInstance(method, verb string, do func(*fakeInstance, *http.Request) json.Marshaler) {
	p.HandleFunc(method+" /"+zone+"/instances/{name}"+verb, func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if i := p.instances[r.PathValue("name")]; i != nil && i.Status != "" {
			_ = json.NewEncoder(w).Encode(do(i, r))
		} else {
			notFound(zone+"/instances/"+r.PathValue("name"))(w, r)
		}
	})
}

func (p *project) onGroup(method, verb string, do func(name string, r *http.Request) json.Marshaler) {
	p.HandleFunc(method+" /projects/p/{scope}/{location}/instanceGroupManagers/{name}"+verb, func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if name := strings.TrimSuffix(r.URL.Path[1:], verb); p.groups[name] != nil {
			_ = json.NewEncoder(w).Encode(do(name, r))
		} else {
			notFound(name)(w, r)
		}
	})
}

func (p *project) members(group string) []*fakeInstance {
	all := slices.SortedFunc(maps.Values(p.instances), func(a, b *fakeInstance) int { return cmp.Compare(a.Name, b.Name) })
	return slices.DeleteFunc(all, func(i *fakeInstance) bool { return i.group != group })
}

func (i *fakeInstance) managed() *compute.ManagedInstance {
	managed := &compute.ManagedInstance{Name: i.Name, InstanceStatus: i.Status, CurrentAction: cmp.Or(i.action, "NONE"), TargetStatus: cmp.Or(i.target, "RUNNING")}
	if !i.unplaced {
		managed.Instance = "https://www.googleapis.com/compute/v1/" + zone + "/instances/" + i.Name
	}
	if i.failure != "" {
		managed.LastAttempt = &compute.ManagedInstanceLastAttempt{Errors: &compute.ManagedInstanceLastAttemptErrors{
			Errors: []*compute.ManagedInstanceLastAttemptErrorsErrors{{Code: i.failure, Message: "the\nreason"}},
		}}
	}
	return managed
}

func (p *project) list(group string, r *http.Request) json.Marshaler {
	page, members := &compute.InstanceGroupManagersListManagedInstancesResponse{}, p.members(group)
	at, _ := strconv.Atoi(r.FormValue("pageToken"))
	if at < len(members) {
		page.ManagedInstances = []*compute.ManagedInstance{members[at].managed()}
	}
	if at+1 < len(members) {
		page.NextPageToken = strconv.Itoa(at + 1)
	}
	return page
}

func (p *project) resize(group string, r *http.Request) json.Marshaler {
	size, _ := strconv.ParseInt(r.FormValue("size"), 10, 64)
	for range size - p.groups[group].TargetSize {
		p.add(fakeInstance{Instance: compute.Instance{Status: "RUNNING"}, group: group})
	}
	p.groups[group].TargetSize = size
	return accepted
}

func (p *project) deleteInstances(group string, r *http.Request) json.Marshaler {
	var request compute.InstanceGroupManagersDeleteInstancesRequest
	_ = json.NewDecoder(r.Body).Decode(&request)
	for _, instance := range request.Instances {
		i := p.instances[path.Base(instance)]
		if i == nil {
			continue
		}
		switch i.target {
		case "STOPPED":
			p.groups[group].TargetStoppedSize--
		case "SUSPENDED":
			p.groups[group].TargetSuspendedSize--
		default:
			p.groups[group].TargetSize--
		}
		delete(p.instances, path.Base(instance))
	}
	return accepted
}

// add makes an instance, or only a name for one if it has no status. A group lists such a name too.
func (p *project) add(i fakeInstance) provider.Node {
	p.made++
	i.Name, i.Id = fmt.Sprint("vm-", p.made), uint64(p.made)
	if i.Status != "" || i.group != "" {
		p.instances[i.Name] = &i
	}
	return provider.Node{Name: i.Name, ProviderID: "gce://p/europe-west1-b/" + i.Name}
}

func (p *project) addGroup(location string, group compute.InstanceGroupManager) string {
	p.made++
	group.Name = fmt.Sprint("group-", p.made)
	name := location + "/instanceGroupManagers/" + group.Name
	p.groups[name] = &group
	return name
}

// connect returns a provider whose API is on loopback. With a client of its own, the library looks for no credentials.
func connect(t *testing.T, api http.Handler) *gce.Provider {
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	p, err := gce.New(t.Context(), option.WithEndpoint(server.URL+"/"), option.WithHTTPClient(server.Client()))
	require.NoError(t, err)
	return p
}
