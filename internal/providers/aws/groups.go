package aws

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// group is an Auto Scaling group.
type group struct {
	desired int
	members []instance
	// terminating has the IDs of the instances on their way out. They are not members.
	terminating []string
	// standby counts the members that the desired capacity leaves out.
	standby  int
	warnings []string
}

func (g group) size() int { return max(g.desired+g.standby, len(g.members)) }

func (g group) has(id string) bool {
	return slices.ContainsFunc(g.members, func(i instance) bool { return i.id == id })
}

// Pool implements [provider.Scaler].
func (p *Provider) Pool(ctx context.Context, name string) (provider.Pool, error) {
	g, err := p.group(ctx, name)
	if err != nil {
		return provider.Pool{}, err
	}
	pool := provider.Pool{Size: g.size(), Warnings: g.warnings}
	for _, member := range g.members {
		pool.ProviderIDs = append(pool.ProviderIDs, member.providerID())
	}
	slices.Sort(pool.ProviderIDs)
	return pool, nil
}

// Grow implements [provider.Scaler].
func (p *Provider) Grow(ctx context.Context, pool string, size int) error {
	g, err := p.group(ctx, pool)
	if err != nil || g.size() >= size {
		return err
	}
	desired := size - g.standby
	if desired < 0 || desired > math.MaxInt32 {
		return fmt.Errorf("grow group %s: %w: size %d is out of range", pool, provider.ErrRefused, size)
	}
	_, err = p.autoscaling.SetDesiredCapacity(ctx, &autoscaling.SetDesiredCapacityInput{
		AutoScalingGroupName: &pool,
		DesiredCapacity:      new(int32(desired)),
	})
	return explain("grow group "+pool, err)
}

// Remove implements [provider.Scaler].
func (p *Provider) Remove(ctx context.Context, pool string, node provider.Node) error {
	i, err := p.instanceOf(node)
	if err != nil {
		return err
	}
	g, err := p.group(ctx, pool)
	switch {
	case err != nil:
		return err
	case g.has(i.id):
		return p.terminateMember(ctx, pool, i)
	case slices.Contains(g.terminating, i.id):
		return nil
	}
	machine, err := p.Lookup(ctx, node)
	if err != nil || isEnding(machine) {
		return err
	}
	return fmt.Errorf("%s is not in group %s: %w", i.id, pool, provider.ErrNotMine)
}

func (p *Provider) terminateMember(ctx context.Context, pool string, i instance) error {
	_, err := p.autoscaling.TerminateInstanceInAutoScalingGroup(ctx, &autoscaling.TerminateInstanceInAutoScalingGroupInput{
		InstanceId:                     &i.id,
		ShouldDecrementDesiredCapacity: new(true),
	})
	// A concurrent Remove may have come first, and losing to it is no refusal.
	if code, _ := codeOf(err); code == codeValidation {
		if g, err := p.group(ctx, pool); err == nil && slices.Contains(g.terminating, i.id) {
			return nil
		}
	}
	return explain(fmt.Sprintf("remove %s from group %s", i.id, pool), err)
}

// group follows the pages, because one may be empty although a later one has the group.
func (p *Provider) group(ctx context.Context, name string) (group, error) {
	for input := (autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{name}}); ; {
		out, err := p.autoscaling.DescribeAutoScalingGroups(ctx, &input)
		if err != nil {
			return group{}, explain("describe group "+name, err)
		}
		for _, found := range out.AutoScalingGroups {
			if aws.ToString(found.AutoScalingGroupName) != name || found.DesiredCapacity == nil {
				continue
			}
			if !countsInstances(found) {
				return group{}, fmt.Errorf("%w: group %s measures its capacity by weight, not in instances", provider.ErrRefused, name)
			}
			return newGroup(found), nil
		}
		input.NextToken = out.NextToken
		if aws.ToString(out.NextToken) == "" {
			return group{}, fmt.Errorf("found no Auto Scaling group %q in %s", name, p.region)
		}
	}
}

// warnings names the processes and settings by which a group terminates instances of its own accord.
func warnings(asg types.AutoScalingGroup) (found []string) {
	runs := func(process string) bool {
		return !slices.ContainsFunc(asg.SuspendedProcesses, func(s types.SuspendedProcess) bool { return aws.ToString(s.ProcessName) == process })
	}
	if runs("HealthCheck") && runs("ReplaceUnhealthy") {
		found = append(found, "the Auto Scaling group's health check may replace an instance while it reboots: suspend ReplaceUnhealthy for a rollout")
	}
	if runs("AZRebalance") && len(asg.AvailabilityZones) > 1 {
		found = append(found, "after a removal, zone rebalancing may terminate an instance that is not drained: suspend AZRebalance, or use a group for each zone")
	}
	if aws.ToInt32(asg.MaxInstanceLifetime) > 0 {
		found = append(found, "the maximum instance lifetime terminates instances that are not drained: set it to 0, and use spec.maxAge")
	}
	if aws.ToBool(asg.CapacityRebalance) {
		found = append(found, "Capacity Rebalancing may terminate a Spot Instance that is not drained: turn it off, or drain on a lifecycle hook")
	}
	return found
}

func newGroup(asg types.AutoScalingGroup) group {
	g := group{desired: int(aws.ToInt32(asg.DesiredCapacity)), warnings: warnings(asg)}
	for _, i := range asg.Instances {
		id, lifecycle := aws.ToString(i.InstanceId), string(i.LifecycleState)
		switch {
		case strings.HasPrefix(lifecycle, "Terminat"):
			g.terminating = append(g.terminating, id)
		case strings.HasPrefix(lifecycle, "Detach"), strings.HasPrefix(lifecycle, "Warmed:"):
			// Not, or not yet, the group's to count.
		case strings.HasSuffix(lifecycle, "Standby"):
			g.standby++
			fallthrough
		default:
			g.members = append(g.members, instance{zone: aws.ToString(i.AvailabilityZone), id: id})
		}
	}
	return g
}

func countsInstances(asg types.AutoScalingGroup) bool {
	if policy := asg.MixedInstancesPolicy; policy != nil && policy.LaunchTemplate != nil {
		for _, override := range policy.LaunchTemplate.Overrides {
			if weight := override.WeightedCapacity; weight != nil && *weight != "1" {
				return false
			}
		}
	}
	return asg.DesiredCapacityType == nil || *asg.DesiredCapacityType == "units"
}
