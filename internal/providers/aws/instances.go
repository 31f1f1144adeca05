package aws

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

const codeNotFound = "InvalidInstanceID.NotFound"

// Lookup implements [provider.Provider].
func (p *Provider) Lookup(ctx context.Context, node provider.Node) (provider.Machine, error) {
	i, err := p.instanceOf(node)
	if err != nil {
		return provider.Machine{}, err
	}
	out, err := p.ec2.DescribeInstances(ctx, &ec2.DescribeInstancesInput{InstanceIds: []string{i.id}})
	if i.isGone(err) {
		return provider.Machine{State: provider.Gone, ID: i.id, Detail: codeNotFound}, nil
	}
	if err != nil {
		return provider.Machine{}, explain("look up "+i.id, err)
	}
	for _, reservation := range out.Reservations {
		for _, found := range reservation.Instances {
			if aws.ToString(found.InstanceId) == i.id && found.State != nil {
				return describe(found), nil
			}
		}
	}
	// EC2 leaves out an instance that another account owns, so an empty answer proves nothing.
	return provider.Machine{}, fmt.Errorf("look up %s: the answer does not mention it", i.id)
}

// isGone believes "not found" only if the zone shows that the right region was asked.
func (i instance) isGone(err error) bool {
	code, _ := codeOf(err)
	return code == codeNotFound && i.zone != ""
}

func describe(i types.Instance) provider.Machine {
	m := provider.Machine{State: state(i.State.Name), ID: aws.ToString(i.InstanceId), Detail: string(i.State.Name)}
	if m.State == provider.Stopped && mayHaveHibernated(i) {
		m.State, m.Detail = provider.Changing, "stopped, and may have hibernated"
	}
	// Only a persistent request's Spot Instance can be stopped, and groups and fleets make none.
	if i.RootDeviceType == types.DeviceTypeInstanceStore || i.InstanceLifecycle == types.InstanceLifecycleTypeSpot {
		m.Cannot = []provider.Operation{provider.PowerOff}
	}
	return m
}

// mayHaveHibernated reports whether the instance's pods could go on when it is started. The reason for a Spot stop does not say.
func mayHaveHibernated(i types.Instance) bool {
	var reason string
	if i.StateReason != nil {
		reason = aws.ToString(i.StateReason.Code)
	}
	configured := i.HibernationOptions != nil && aws.ToBool(i.HibernationOptions.Configured)
	return reason == "Client.UserInitiatedHibernate" || (configured && reason != "Client.UserInitiatedShutdown")
}

func state(name types.InstanceStateName) provider.State {
	switch name {
	case types.InstanceStateNameRunning:
		return provider.Running
	case types.InstanceStateNameStopped:
		return provider.Stopped
	case types.InstanceStateNameTerminated:
		return provider.Gone
	default:
		return provider.Changing
	}
}

// Restart implements [provider.Restarter]. EC2 itself resets an instance that has not shut down within a few minutes.
func (p *Provider) Restart(ctx context.Context, node provider.Node) error {
	i, err := p.instanceOf(node)
	if err != nil {
		return err
	}
	_, err = p.ec2.RebootInstances(ctx, &ec2.RebootInstancesInput{InstanceIds: []string{i.id}})
	return explain("reboot "+i.id, err)
}

// PowerOff implements [provider.Stopper]. It skips the guest's shutdown, which a forced stop alone would still wait for.
func (p *Provider) PowerOff(ctx context.Context, node provider.Node) error {
	i, err := p.instanceOf(node)
	if err != nil {
		return err
	}
	_, err = p.ec2.StopInstances(ctx, &ec2.StopInstancesInput{InstanceIds: []string{i.id}, Force: new(true), SkipOsShutdown: new(true)})
	return explain("stop "+i.id, err)
}

// Delete implements [provider.Deleter]. An Auto Scaling group replaces an instance deleted this way.
func (p *Provider) Delete(ctx context.Context, node provider.Node) error {
	i, err := p.instanceOf(node)
	if err != nil {
		return err
	}
	_, err = p.ec2.TerminateInstances(ctx, &ec2.TerminateInstancesInput{InstanceIds: []string{i.id}})
	if i.isGone(err) {
		return nil
	}
	return explain("terminate "+i.id, err)
}

// isEnding reports whether an instance is terminated, or certain to be.
func isEnding(m provider.Machine) bool {
	return m.State == provider.Gone || m.Detail == string(types.InstanceStateNameShuttingDown)
}
