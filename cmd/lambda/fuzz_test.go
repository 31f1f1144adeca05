package main

import (
	"net/http"
	"testing"

	"github.com/aws/aws-lambda-go/events"
	"github.com/stretchr/testify/require"
)

func FuzzInvocation(f *testing.F) {
	f.Add(`{"requestContext": {"http": {"method": "POST"}}, "headers": {"ce-id": "1"}, "body": "e30=", "isBase64Encoded": true}`)
	f.Add(`{"Records": [{"messageId": "1", "body": "{}", "attributes": {"SentTimestamp": "1"}, "messageAttributes": {"ce-id": {"stringValue": "1"}}}]}`)
	f.Add(`{"id": "1", "detail-type": "io.nodekeeper.drain-requested", "detail": {"node": "n1"}}`)
	accepting := router{http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })}
	f.Fuzz(func(t *testing.T, payload string) {
		switch answer, err := accepting.invoke(t.Context(), []byte(payload)); answer := answer.(type) {
		case events.LambdaFunctionURLResponse:
			require.Equal(t, err == nil, answer.StatusCode == http.StatusNoContent)
		case events.SQSEventResponse:
			require.Empty(t, answer.BatchItemFailures, "no message is asked for again unless a function fails")
		default:
			require.NoError(t, err)
		}
	})
}
