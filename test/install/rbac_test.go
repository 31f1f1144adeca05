package install_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

func TestWhatEachAccountMustNotBeAbleToDo(t *testing.T) {
	s := simulation.Bare(t)
	// The tests' cluster has the roles of three components, which a plain install does not.
	assert.Empty(t, render(t, standalone).named("nodekeeper-maintenance"))
	assert.Empty(t, render(t, standalone).named("nodekeeper-eviction-webhook"))
	assert.Empty(t, render(t, standalone).named("nodekeeper-hook-pods"))
	for _, component := range []string{"hooks", "assist", "maintenance"} {
		s.Kubectl(t, "delete", "-f", cluster.Path("deploy/"+component+"/roles.yaml"))
	}
	t.Cleanup(func() { s.Install(outliving{t}) })
	createPods := cluster.Access{Verb: "create", Resource: "pods", Namespace: cluster.Namespace}
	cluster.Eventually(t, "the components' rights to end", func() bool {
		return !s.Allows(t, "nodekeeper-finish", createPods) && !s.Allows(t, "nodekeeper-guard", cluster.Access{Verb: "patch", Resource: "pods"})
	})

	own := func(verb, resource, name string) cluster.Access {
		return cluster.Access{Verb: verb, Resource: resource, Name: name, Namespace: cluster.Namespace}
	}
	ours := func(verb, resource string) cluster.Access {
		return cluster.Access{Verb: verb, Group: "nodekeeper.io", Resource: resource}
	}
	// Each access is allowed to just these functions, and to the account of `run` if to any.
	onlyFor := map[cluster.Access]string{
		createPods:                                                  "",
		{Verb: "delete", Resource: "nodes"}:                         "finish reap",
		{Verb: "patch", Resource: "nodes"}:                          "conform drain failover fence finish reap release",
		{Verb: "delete", Resource: "pods"}:                          "assist cleanup drain failover release",
		{Verb: "patch", Resource: "pods"}:                           "assist drain release",
		{Verb: "update", Resource: "pods"}:                          "",
		{Verb: "patch", Resource: "pods", Subresource: "status"}:    "",
		{Verb: "create", Resource: "pods", Subresource: "eviction"}: "assist drain release",
		{Verb: "create", Resource: "pods", Subresource: "exec"}:     "",
		{Verb: "get", Resource: "configmaps", Namespace: "default"}: "",
		ours("create", "nodedrains"):                                "health intake notice scale",
		ours("patch", "nodegroups"):                                 "scale",
		ours("update", "drainhooks"):                                "",
		ours("delete", "freezes"):                                   "",
		ours("update", "freezes"):                                   "",
		ours("update", "nodehealthpolicies"):                        "",
		ours("delete", "nodedisruptions"):                           "history",
		ours("create", "failoverpolicies"):                          "",
		own("update", "podtemplates", ""):                           "",
		own("get", "secrets", "nodekeeper-provider"):                "",
		own("get", "secrets", "nodekeeper-notify"):                  "",
		own("create", "configmaps", ""):                             "",
		own("update", "configmaps", "nodekeeper-ledger"):            "drain",
		own("update", "configmaps", "nodekeeper-remote-ledgers"):    "drain",
		own("update", "configmaps", "nodekeeper-repairs"):           "remedy",
		own("update", "configmaps", "nodekeeper-control-plane"):     "finish record",
	}
	for _, verb := range []string{"create", "update", "patch", "delete"} {
		onlyFor[own(verb, "configmaps", "nodekeeper-settings")], onlyFor[own(verb, "configmaps", "nodekeeper-inventory")] = "", ""
	}
	for access, want := range onlyFor {
		var allowed []string
		for _, account := range render(t, standalone).of("ServiceAccount") {
			if name, ok := strings.CutPrefix(account.GetName(), "nodekeeper-"); ok && s.Allows(t, account.GetName(), access) {
				allowed = append(allowed, name)
			}
		}
		assert.ElementsMatch(t, strings.Fields(want), allowed, "%+v", access)
		assert.Equal(t, want != "", s.Allows(t, "nodekeeper", access), "run: %+v", access)
	}
}

// outliving is a test whose context does not end before its clean-up.
type outliving struct{ *testing.T }

func (outliving) Context() context.Context { return context.Background() }
