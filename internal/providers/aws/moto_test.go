package aws_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"testing"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/pkg/provider/providertest"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
)

func TestConformance(t *testing.T) {
	a := newAccount(t)
	require.NoError(t, providertest.TestProvider(t.Context(), providertest.Harness{
		Provider:   connect(t, a),
		States:     []provider.State{provider.Running, provider.Stopped, provider.Gone},
		NewMachine: a.newMachine,
		Foreign: []provider.Node{
			{Name: "bare"},
			{ProviderID: "gce://project/zone/i-0123"},
			{ProviderID: "aws:///us-east-1a/0123abcd/fargate-ip-10-0-0-1.ec2.internal"},
		},
		OutOfReach: []provider.Node{{ProviderID: "aws:///eu-west-1a/" + missing}, {ProviderID: "aws:///us-east-10a/" + missing}},
		Restarts:   a.restarts,
		NewPool:    a.newPool,
		NodeOf:     func(id string) provider.Node { return provider.Node{ProviderID: id} },
		NewHook:    a.newHook,
		WithAPI:    func(api http.Handler) provider.Provider { return connect(t, api) },
	}))
}

// account is moto, behind a handler that adds what moto lacks: a count of reboots, and terminations that wait on a hook.
type account struct {
	t           *testing.T
	moto        http.Handler
	ec2         *ec2.Client
	autoscaling *autoscaling.Client
	pools       int

	mu      sync.Mutex
	reboots map[string]int
	paused  map[provider.Hook]string // the instance that waits on each hook
	hooked  string                   // the group that has the hook
}

func newAccount(t *testing.T) *account {
	moto := cloud.StartMoto(t)
	cfg := configFor(moto.String())
	return &account{
		t: t, moto: httputil.NewSingleHostReverseProxy(moto),
		ec2: ec2.NewFromConfig(cfg), autoscaling: autoscaling.NewFromConfig(cfg),
		reboots: map[string]int{}, paused: map[provider.Hook]string{},
	}
}

func (a *account) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	form, _ := url.ParseQuery(string(body))

	a.mu.Lock()
	defer a.mu.Unlock()
	switch form.Get("Action") {
	case "CompleteLifecycleAction", "RecordLifecycleActionHeartbeat":
		a.onHook(w, r, form)
		return
	case "DescribeAutoScalingInstances":
		if slices.Contains(slices.Collect(maps.Values(a.paused)), form.Get("InstanceIds.member.1")) {
			result(form.Get("Action"), "<AutoScalingInstances><member><AutoScalingGroupName>"+a.hooked+"</AutoScalingGroupName>"+
				"<LifecycleState>Terminating:Wait</LifecycleState></member></AutoScalingInstances>")(w, r)
			return
		}
	case "RebootInstances":
		a.reboots[form.Get("InstanceId.1")]++
	}
	a.moto.ServeHTTP(w, r)
}

func (a *account) onHook(w http.ResponseWriter, r *http.Request, form url.Values) {
	hook := provider.Hook{Pool: form.Get("AutoScalingGroupName"), Name: form.Get("LifecycleHookName"), Token: form.Get("LifecycleActionToken")}
	id, ok := a.paused[hook]
	if !ok || id != form.Get("InstanceId") {
		groupError(400, "ValidationError", "No active Lifecycle Action found with token "+hook.Token)(w, r)
		return
	}
	if form.Get("LifecycleActionResult") == "CONTINUE" {
		delete(a.paused, hook)
		if _, err := a.ec2.TerminateInstances(r.Context(), &ec2.TerminateInstancesInput{InstanceIds: []string{id}}); err != nil {
			a.t.Error(err)
		}
	}
	result(form.Get("Action"), "")(w, r)
}

func (a *account) newMachine(state provider.State) provider.Node {
	if state == provider.Gone {
		return provider.Node{Name: missing, ProviderID: "aws:///us-east-1a/" + missing}
	}
	out, err := a.ec2.RunInstances(a.t.Context(), &ec2.RunInstancesInput{ImageId: new("ami-12345678"), MinCount: new(int32(1)), MaxCount: new(int32(1))})
	require.NoError(a.t, err)
	id, zone := sdk.ToString(out.Instances[0].InstanceId), sdk.ToString(out.Instances[0].Placement.AvailabilityZone)
	if state == provider.Stopped {
		_, err = a.ec2.StopInstances(a.t.Context(), &ec2.StopInstancesInput{InstanceIds: []string{id}})
		require.NoError(a.t, err)
	}
	return provider.Node{Name: id, ProviderID: "aws:///" + zone + "/" + id}
}

func (a *account) restarts(node provider.Node) int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.reboots[node.Name]
}

func (a *account) newPool() string {
	a.pools++
	name := fmt.Sprint("pool-", a.pools)
	_, err := a.autoscaling.CreateLaunchConfiguration(a.t.Context(), &autoscaling.CreateLaunchConfigurationInput{
		LaunchConfigurationName: &name, ImageId: new("ami-12345678"), InstanceType: new("m5.large"),
	})
	require.NoError(a.t, err)
	_, err = a.autoscaling.CreateAutoScalingGroup(a.t.Context(), &autoscaling.CreateAutoScalingGroupInput{
		AutoScalingGroupName: &name, LaunchConfigurationName: &name, AvailabilityZones: []string{"us-east-1a"},
		MinSize: new(int32(0)), MaxSize: new(int32(3)), DesiredCapacity: new(int32(0)),
	})
	require.NoError(a.t, err)
	return name
}

func (a *account) newHook() (provider.Node, provider.Hook) {
	node := a.newMachine(provider.Running)
	hook := provider.Hook{Pool: a.newPool(), Name: "drain", Token: "token-of-" + node.Name}
	_, err := a.autoscaling.PutLifecycleHook(a.t.Context(), &autoscaling.PutLifecycleHookInput{
		AutoScalingGroupName: &hook.Pool, LifecycleHookName: &hook.Name, LifecycleTransition: new("autoscaling:EC2_INSTANCE_TERMINATING"),
	})
	require.NoError(a.t, err)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.paused[hook], a.hooked = node.Name, hook.Pool
	return node, hook
}
