package aws

import (
	"context"
	"io"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
)

// The provider keeps the SDK's methods, not its clients. Were a client reachable from an interface value,
// the linker would keep its hundreds of other operations, and every process would have them resident.

type call[In, Out, Options any] func(context.Context, *In, ...func(*Options)) (*Out, error)

type ec2Calls struct {
	DescribeInstances  call[ec2.DescribeInstancesInput, ec2.DescribeInstancesOutput, ec2.Options]
	RebootInstances    call[ec2.RebootInstancesInput, ec2.RebootInstancesOutput, ec2.Options]
	StopInstances      call[ec2.StopInstancesInput, ec2.StopInstancesOutput, ec2.Options]
	TerminateInstances call[ec2.TerminateInstancesInput, ec2.TerminateInstancesOutput, ec2.Options]
}

func newEC2(cfg aws.Config) ec2Calls {
	c := ec2.NewFromConfig(cfg, func(o *ec2.Options) { o.HTTPClient = plainBodies{o.HTTPClient} })
	return ec2Calls{c.DescribeInstances, c.RebootInstances, c.StopInstances, c.TerminateInstances}
}

type autoscalingCalls struct {
	DescribeAutoScalingGroups           call[autoscaling.DescribeAutoScalingGroupsInput, autoscaling.DescribeAutoScalingGroupsOutput, autoscaling.Options]
	SetDesiredCapacity                  call[autoscaling.SetDesiredCapacityInput, autoscaling.SetDesiredCapacityOutput, autoscaling.Options]
	TerminateInstanceInAutoScalingGroup call[autoscaling.TerminateInstanceInAutoScalingGroupInput, autoscaling.TerminateInstanceInAutoScalingGroupOutput, autoscaling.Options]
	CompleteLifecycleAction             call[autoscaling.CompleteLifecycleActionInput, autoscaling.CompleteLifecycleActionOutput, autoscaling.Options]
	RecordLifecycleActionHeartbeat      call[autoscaling.RecordLifecycleActionHeartbeatInput, autoscaling.RecordLifecycleActionHeartbeatOutput, autoscaling.Options]
	DescribeAutoScalingInstances        call[autoscaling.DescribeAutoScalingInstancesInput, autoscaling.DescribeAutoScalingInstancesOutput, autoscaling.Options]
	DescribeLifecycleHooks              call[autoscaling.DescribeLifecycleHooksInput, autoscaling.DescribeLifecycleHooksOutput, autoscaling.Options]
}

func newAutoscaling(cfg aws.Config) autoscalingCalls {
	c := autoscaling.NewFromConfig(cfg, func(o *autoscaling.Options) { o.HTTPClient = plainBodies{o.HTTPClient} })
	return autoscalingCalls{
		c.DescribeAutoScalingGroups, c.SetDesiredCapacity, c.TerminateInstanceInAutoScalingGroup,
		c.CompleteLifecycleAction, c.RecordLifecycleActionHeartbeat, c.DescribeAutoScalingInstances, c.DescribeLifecycleHooks,
	}
}

type sqsCalls struct {
	ReceiveMessage call[sqs.ReceiveMessageInput, sqs.ReceiveMessageOutput, sqs.Options]
	DeleteMessage  call[sqs.DeleteMessageInput, sqs.DeleteMessageOutput, sqs.Options]
}

func newSQS(cfg aws.Config) sqsCalls {
	c := sqs.NewFromConfig(cfg, func(o *sqs.Options) { o.HTTPClient = plainBodies{o.HTTPClient} })
	return sqsCalls{c.ReceiveMessage, c.DeleteMessage}
}

// plainBodies hides the WriteTo of the SDK's request bodies. It fails once the answer has begun, and
// if net/http calls it that late, the connection is dropped with the rest of the answer unread.
type plainBodies struct{ aws.HTTPClient }

func (c plainBodies) Do(req *http.Request) (*http.Response, error) {
	if req.Body != nil && req.Body != http.NoBody {
		req.Body = struct{ io.ReadCloser }{req.Body}
	}
	return c.HTTPClient.Do(req)
}
