// Package aws answers for EC2 instances and their Auto Scaling groups, in one region.
package aws

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// Provider talks to EC2, EC2 Auto Scaling and SQS.
type Provider struct {
	region      string
	ec2         ec2Calls
	autoscaling autoscalingCalls
	sqs         sqsCalls
}

var _ interface {
	provider.Provider
	provider.Restarter
	provider.Stopper
	provider.Deleter
	provider.Scaler
	provider.HookKeeper
} = (*Provider)(nil)

// New uses the SDK's default configuration. It makes no network call.
func New(ctx context.Context) (*Provider, error) {
	// Left to the environment, the mode could be "auto", which asks the metadata service at once.
	cfg, err := config.LoadDefaultConfig(ctx, config.WithDefaultsMode(aws.DefaultsModeStandard))
	if err != nil {
		return nil, fmt.Errorf("load the AWS configuration: %w", err)
	}
	return NewFromConfig(cfg)
}

// NewFromConfig uses the region, credentials and endpoint in cfg.
func NewFromConfig(cfg aws.Config) (*Provider, error) {
	if cfg.Region == "" {
		return nil, errors.New("no AWS region is configured: set AWS_REGION")
	}
	// The SDK would repeat a reboot, and sleep through a step's time. A failed step is run again anyway.
	cfg.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
	cfg.RetryMaxAttempts = 0 // AWS_MAX_ATTEMPTS would otherwise wrap that retryer.
	return &Provider{region: cfg.Region, ec2: newEC2(cfg), autoscaling: newAutoscaling(cfg), sqs: newSQS(cfg)}, nil
}
