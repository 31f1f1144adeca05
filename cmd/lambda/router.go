package main

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/aws/aws-lambda-go/events"

	"github.com/nodekeeper/nodekeeper/internal/engine/messages"
)

// router tells Lambda's kinds of invocation apart by their shape, since nothing else does.
type router struct{ functions http.Handler }

func (r router) invoke(ctx context.Context, payload json.RawMessage) (any, error) {
	var shape struct {
		events.LambdaFunctionURLRequest
		events.SQSEvent
	}
	switch known := json.Unmarshal(payload, &shape) == nil; {
	case known && shape.RequestContext.HTTP.Method != "":
		return r.serveURL(ctx, shape.LambdaFunctionURLRequest)
	case known && shape.Records != nil:
		return r.serveBatch(ctx, shape.Records), nil
	}
	return nil, messages.Deliver(ctx, r.functions, messages.Message{Body: payload})
}

// serveURL answers in one piece. The library's own adapter works only for URLs that stream.
func (r router) serveURL(ctx context.Context, in events.LambdaFunctionURLRequest) (out events.LambdaFunctionURLResponse, err error) {
	header, body := http.Header{}, []byte(in.Body)
	if in.IsBase64Encoded {
		body, err = base64.StdEncoding.DecodeString(in.Body)
		if err != nil {
			return out, fmt.Errorf("decoding the body: %w", err)
		}
	}
	for name, value := range in.Headers {
		header.Set(name, value)
	}
	req := messages.NewRequest(ctx, in.RequestContext.HTTP.Method, header, body)
	req.URL.Path = in.RawPath
	answer := messages.Call(r.functions, req)
	out = events.LambdaFunctionURLResponse{StatusCode: answer.Status, Headers: map[string]string{}, Body: answer.Body.String()}
	for name, values := range answer.Headers {
		out.Headers[name] = strings.Join(values, ", ")
	}
	return out, nil
}

// serveBatch names the messages to deliver again. It takes them in parallel: no function depends on their order.
func (r router) serveBatch(ctx context.Context, batch []events.SQSMessage) events.SQSEventResponse {
	failures := make([]error, len(batch))
	var running sync.WaitGroup
	for i, m := range batch {
		running.Go(func() {
			failures[i] = messages.Deliver(ctx, r.functions, messages.FromSQS(m.MessageId, m.Body, m.Attributes))
		})
	}
	running.Wait()
	out := events.SQSEventResponse{BatchItemFailures: []events.SQSBatchItemFailure{}}
	for i, err := range failures {
		if err != nil {
			out.BatchItemFailures = append(out.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: batch[i].MessageId})
		}
	}
	return out
}
