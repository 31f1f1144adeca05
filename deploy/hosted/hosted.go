// Package hosted keeps the names that programs outside this module import to run nodekeeper as a cloud function.
package hosted

import (
	"context"
	"net/http"

	"github.com/nodekeeper/nodekeeper/internal/hosted"
	"github.com/nodekeeper/nodekeeper/internal/messages"
)

type (
	// Login returns the tokens that a cloud's own Kubernetes accepts from the function's identity.
	Login hosted.Login
	// Message is what a queue or an event bus delivers.
	Message messages.Message
	// Answer is a handler's whole response.
	Answer messages.Answer
)

// Handler serves the functions that NODEKEEPER_FUNCTIONS names, or else intake.
func Handler(ctx context.Context, login Login) (http.Handler, error) {
	return hosted.Handler(ctx, hosted.Login(login))
}

// Deliver gives a message to the functions. Its error asks for the message again.
func Deliver(ctx context.Context, functions http.Handler, m Message) error {
	return messages.Deliver(ctx, functions, messages.Message(m))
}

// NewRequest returns a request as a server would hand it to a handler.
func NewRequest(ctx context.Context, method string, header http.Header, body []byte) *http.Request {
	return messages.NewRequest(ctx, method, header, body)
}

// Call serves one request without a server.
func Call(handler http.Handler, r *http.Request) *Answer { return (*Answer)(messages.Call(handler, r)) }
