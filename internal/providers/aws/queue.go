package aws

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"golang.org/x/sync/errgroup"

	"github.com/nodekeeper/nodekeeper/internal/engine/messages"
)

const (
	// These are the most that SQS allows.
	pollSeconds, batchSize = 20, 10
	// hiddenSeconds is how soon a message comes again if it was left. A step takes 20 s at most, and a Spot notice leaves 120.
	hiddenSeconds = 25
	// answerTime is how long SQS may take to answer, beyond any wait that it was asked for.
	answerTime = 10 * time.Second
)

// ReadQueue waits for some messages, and deletes each for which deliver returns nil. The others come again.
func (p *Provider) ReadQueue(ctx context.Context, url string, deliver func(context.Context, messages.Message) error) error {
	poll, cancel := context.WithTimeout(ctx, pollSeconds*time.Second+answerTime)
	defer cancel()
	out, err := p.sqs.ReceiveMessage(poll, &sqs.ReceiveMessageInput{
		QueueUrl: &url, WaitTimeSeconds: pollSeconds, MaxNumberOfMessages: batchSize, VisibilityTimeout: hiddenSeconds,
		MessageSystemAttributeNames: []types.MessageSystemAttributeName{types.MessageSystemAttributeNameSentTimestamp},
	})
	if err != nil {
		return explain("receive messages", err)
	}
	var batch errgroup.Group
	for _, m := range out.Messages {
		batch.Go(func() error {
			message := messages.FromSQS(aws.ToString(m.MessageId), aws.ToString(m.Body), m.Attributes)
			if deliver(ctx, message) != nil {
				return nil // The step has logged its error, and the queue is in order.
			}
			// The step is done, even if the process has been told to stop meanwhile.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerTime)
			defer cancel()
			_, err := p.sqs.DeleteMessage(ctx, &sqs.DeleteMessageInput{QueueUrl: &url, ReceiptHandle: m.ReceiptHandle})
			return explain("delete message "+message.ID, err)
		})
	}
	return batch.Wait()
}
