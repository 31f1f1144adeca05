package gce_test

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/api/compute/v1"

	"github.com/nodekeeper/nodekeeper/internal/providers/gce"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/pkg/provider/providertest"
)

const region = "projects/p/regions/europe-west1"

var node = provider.Node{ProviderID: "gce://p/europe-west1-b/vm"}

func in(status string) fakeInstance { return fakeInstance{Instance: compute.Instance{Status: status}} }

func TestConformance(t *testing.T) {
	for kind, location := range map[string]string{"zonal": zone, "regional": region} {
		t.Run(kind, func(t *testing.T) {
			p := newProject()
			require.NoError(t, providertest.TestProvider(t.Context(), providertest.Harness{
				Provider: connect(t, p),
				States:   []provider.State{provider.Running, provider.Stopped, provider.Changing, provider.Gone},
				NewMachine: func(state provider.State) provider.Node {
					return p.add(in(map[provider.State]string{provider.Running: "RUNNING", provider.Stopped: "TERMINATED", provider.Changing: "STAGING"}[state]))
				},
				Foreign:    []provider.Node{{Name: "bare"}, {ProviderID: "aws:///us-east-1a/i-0123"}},
				OutOfReach: []provider.Node{{ProviderID: "gce://other/europe-west1-b/vm-1"}, {ProviderID: "gce://p/europe-west1-b/"}, {ProviderID: "gce://p/europe-west1-b/../vm-1"}},
				Restarts:   func(node provider.Node) int { return p.instances[node.Name].resets },
				NewPool:    func() string { return p.addGroup(location, compute.InstanceGroupManager{}) },
				NodeOf:     func(id string) provider.Node { return provider.Node{ProviderID: id} },
				WithAPI:    func(api http.Handler) provider.Provider { return connect(t, api) },
			}))
		})
	}
}

func TestOnlyAnInstanceThatHasLostItsMemoryIsStopped(t *testing.T) {
	p := newProject()
	for want, statuses := range map[provider.State][]string{
		provider.Running:  {"RUNNING"},
		provider.Stopped:  {"TERMINATED", "STOPPED"},
		provider.Changing: {"PENDING", "PROVISIONING", "STAGING", "REPAIRING", "PENDING_STOP", "STOPPING", "DEPROVISIONING", "SUSPENDING", "SUSPENDED", "NOT_YET_INVENTED"},
	} {
		for _, status := range statuses {
			node := p.add(in(status))
			m, err := connect(t, p).Lookup(t.Context(), node)
			require.NoError(t, err)
			assert.Equal(t, provider.Machine{State: want, ID: fmt.Sprint(p.made), Detail: status}, m)
		}
	}
}

func TestAHardResetIsNotOfferedAsARestart(t *testing.T) {
	p := connect(t, newProject())
	assert.Implements(t, (*provider.Resetter)(nil), p)
	assert.NotImplements(t, (*provider.Restarter)(nil), p)
}

func TestWhatAnInstanceRulesOut(t *testing.T) {
	p := newProject()
	node := p.add(fakeInstance{Instance: compute.Instance{Status: "RUNNING", DeletionProtection: true, Disks: []*compute.AttachedDisk{{Type: "PERSISTENT"}, {Type: "SCRATCH"}}}})
	m, err := connect(t, p).Lookup(t.Context(), node)
	require.NoError(t, err)
	assert.Equal(t, []provider.Operation{provider.Delete, provider.PowerOff}, m.Cannot)
}

func TestErrors(t *testing.T) {
	failedOperation := func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"status": "DONE", "error": {"errors": [{"code": "ZONE_RESOURCE_POOL_EXHAUSTED", "message": "the reason"}]}}`)
	}
	for want, api := range map[string]http.HandlerFunc{
		"refused: 403 forbidden":       reject(403, "forbidden", "the\nreason"),
		"refused: 400 invalid":         reject(400, "invalid", "the reason"),
		"403 rateLimitExceeded":        reject(403, "rateLimitExceeded", "the reason"),
		"400 resourceNotReady":         reject(400, "resourceNotReady", "the reason"),
		"404 notFound":                 reject(404, "notFound", "the reason"),
		"ZONE_RESOURCE_POOL_EXHAUSTED": failedOperation,
	} {
		assert.EqualError(t, connect(t, api).Delete(t.Context(), node), "delete vm: "+want+": the reason")
	}
}

func TestAGroupCountsNeitherItsStandbyInstancesNorThoseThatLeave(t *testing.T) {
	p := newProject()
	group := p.addGroup(zone, compute.InstanceGroupManager{TargetSize: 1, TargetStoppedSize: 1, TargetSuspendedSize: 1})
	var nodes []provider.Node
	for _, i := range []fakeInstance{{}, {action: "STOPPING", target: "STOPPED"}, {action: "SUSPENDING", target: "SUSPENDED"}, {action: "DELETING"}, {action: "ABANDONING"}} {
		i.Status, i.group = "RUNNING", group
		nodes = append(nodes, p.add(i))
	}
	scaler := connect(t, p)
	pool, err := scaler.Pool(t.Context(), "https://www.googleapis.com/compute/v1/"+group)
	require.NoError(t, err)
	assert.Equal(t, provider.Pool{Size: 1, ProviderIDs: []string{nodes[0].ProviderID}}, pool)

	require.NoError(t, scaler.Remove(t.Context(), group, nodes[3]))
	require.NoError(t, scaler.Grow(t.Context(), group, 3))
	assert.EqualValues(t, 3, p.groups[group].TargetSize)

	require.NoError(t, scaler.Remove(t.Context(), group, nodes[1]))
	assert.Zero(t, p.groups[group].TargetStoppedSize)
}

func TestAnInstanceThatCouldNotBeMadeIsAnErrorAndNoMember(t *testing.T) {
	for _, location := range []string{zone, region} {
		p := newProject()
		group := p.addGroup(location, compute.InstanceGroupManager{TargetSize: 3})
		madeAtLast := p.add(fakeInstance{Instance: compute.Instance{Status: "STAGING"}, group: group, action: "CREATING", failure: "QUOTA_EXCEEDED"})
		justOrdered := p.add(fakeInstance{group: group, action: "CREATING"})
		p.add(fakeInstance{group: group, action: "CREATING", failure: "ZONE_RESOURCE_POOL_EXHAUSTED", unplaced: location == region})
		pool, err := connect(t, p).Pool(t.Context(), group)
		require.NoError(t, err)
		assert.Equal(t, 3, pool.Size)
		assert.Equal(t, []string{madeAtLast.ProviderID, justOrdered.ProviderID}, pool.ProviderIDs)
		assert.Equal(t, "ZONE_RESOURCE_POOL_EXHAUSTED: the reason", pool.ProvisioningError)
	}
}

func TestAGroupThatReplacesInstancesByItselfIsWarnedOf(t *testing.T) {
	p := newProject()
	warnings := func(group compute.InstanceGroupManager) []string {
		pool, err := connect(t, p).Pool(t.Context(), p.addGroup(region, group))
		require.NoError(t, err)
		return pool.Warnings
	}
	assert.Empty(t, warnings(compute.InstanceGroupManager{UpdatePolicy: &compute.InstanceGroupManagerUpdatePolicy{InstanceRedistributionType: "NONE"}}))
	both := warnings(compute.InstanceGroupManager{AutoHealingPolicies: []*compute.InstanceGroupManagerAutoHealingPolicy{{HealthCheck: "web"}}})
	require.Len(t, both, 2)
	assert.Contains(t, both[0], "may recreate an instance while it reboots")
	assert.Contains(t, both[1], "may delete an instance that is not drained")

	both = warnings(compute.InstanceGroupManager{
		UpdatePolicy: &compute.InstanceGroupManagerUpdatePolicy{InstanceRedistributionType: "NONE", Type: "PROACTIVE"},
		Status:       &compute.InstanceGroupManagerStatus{Autoscaler: region + "/autoscalers/web"},
	})
	require.Len(t, both, 2)
	assert.Contains(t, both[0], "proactive update")
	assert.Contains(t, both[1], "autoscaler")
}

func TestAPoolsBareNameIsRefusedWithTheFormToUse(t *testing.T) {
	_, err := connect(t, newProject()).Pool(t.Context(), "workers")
	require.ErrorIs(t, err, provider.ErrRefused)
	assert.ErrorContains(t, err, "projects/PROJECT/zones/ZONE/instanceGroupManagers/NAME")
}

func TestAKeyThatIsGivenInPlaceOfItsFileIsNotQuoted(t *testing.T) {
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", `{"private_key": "hunter2"}`)
	_, err := gce.New(t.Context())
	require.ErrorContains(t, err, "find Google credentials")
	assert.NotContains(t, err.Error(), "hunter2")
}
