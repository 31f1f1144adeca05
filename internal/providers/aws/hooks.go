package aws

import (
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// CompleteHook implements [provider.HookCompleter].
func (p *Provider) CompleteHook(ctx context.Context, node provider.Node, hook provider.Hook) error {
	return p.onHook("complete", node, hook, func(token, instance *string) error {
		_, err := p.autoscaling.CompleteLifecycleAction(ctx, &autoscaling.CompleteLifecycleActionInput{
			AutoScalingGroupName: &hook.Pool, LifecycleHookName: &hook.Name, LifecycleActionToken: token, InstanceId: instance,
			LifecycleActionResult: new("CONTINUE"),
		})
		return err
	})
}

// ExtendHook implements [provider.HookKeeper].
func (p *Provider) ExtendHook(ctx context.Context, node provider.Node, hook provider.Hook) error {
	return p.onHook("extend", node, hook, func(token, instance *string) error {
		_, err := p.autoscaling.RecordLifecycleActionHeartbeat(ctx, &autoscaling.RecordLifecycleActionHeartbeatInput{
			AutoScalingGroupName: &hook.Pool, LifecycleHookName: &hook.Name, LifecycleActionToken: token, InstanceId: instance,
		})
		return err
	})
}

// onHook makes a call about one lifecycle action. One with a token needs no providerID, so it can be completed after its Node has gone.
func (p *Provider) onHook(verb string, node provider.Node, hook provider.Hook, call func(token, instance *string) error) error {
	var token, instance *string
	if hook.Token != "" {
		token = &hook.Token
	}
	if hook.Token == "" || node.ProviderID != "" {
		i, err := p.instanceOf(node)
		if err != nil {
			return err
		}
		instance = &i.id
	}
	if err := call(token, instance); !hookHasEnded(err) {
		return explain(fmt.Sprintf("%s hook %s of group %s", verb, hook.Name, hook.Pool), err)
	}
	return nil
}

// hookHasEnded reads the message, because Auto Scaling has no code of its own for this.
func hookHasEnded(err error) bool {
	code, message := codeOf(err)
	return code == codeValidation && strings.HasPrefix(message, "No active Lifecycle Action found")
}

// PendingHooks implements [provider.HookKeeper]. Auto Scaling does not say which of a group's hooks have been completed.
func (p *Provider) PendingHooks(ctx context.Context, node provider.Node) (hooks []provider.Hook, err error) {
	i, err := p.instanceOf(node)
	if err != nil {
		return nil, err
	}
	found, err := p.autoscaling.DescribeAutoScalingInstances(ctx, &autoscaling.DescribeAutoScalingInstancesInput{InstanceIds: []string{i.id}})
	if err != nil || len(found.AutoScalingInstances) == 0 || aws.ToString(found.AutoScalingInstances[0].LifecycleState) != string(types.LifecycleStateTerminatingWait) {
		return nil, explain("describe "+i.id+" in its group", err)
	}
	group := aws.ToString(found.AutoScalingInstances[0].AutoScalingGroupName)
	out, err := p.autoscaling.DescribeLifecycleHooks(ctx, &autoscaling.DescribeLifecycleHooksInput{AutoScalingGroupName: &group})
	if err != nil {
		return nil, explain("describe the hooks of group "+group, err)
	}
	for _, hook := range out.LifecycleHooks {
		if aws.ToString(hook.LifecycleTransition) == "autoscaling:EC2_INSTANCE_TERMINATING" {
			hooks = append(hooks, provider.Hook{Pool: group, Name: aws.ToString(hook.LifecycleHookName)})
		}
	}
	return hooks, nil
}
