package engine

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	cloudevent "github.com/cloudevents/sdk-go/v2/event"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// loneNode is a cluster with the node n1 and nothing else.
type loneNode struct{ client.Client }

func (loneNode) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	if nodes, ok := list.(*corev1.NodeList); ok {
		nodes.Items = []corev1.Node{{ObjectMeta: metav1.ObjectMeta{Name: "n1"}}}
	}
	return nil
}

func alwaysPlanning(name string, plan function.Plan, err error) function.Function {
	return function.Function{
		Name: name, About: function.Node, Takes: []event.Type{event.Type(name)},
		Plan: func(context.Context, client.Reader, function.Request, time.Time) (function.Plan, error) {
			return plan, err
		},
	}
}

// pinger returns a way to ping a classifier, which returns the functions that it sent events for.
func pinger(functions ...function.Function) func(now time.Time) ([]string, error) {
	var sent []string
	classify := Classify(functions, "", func(_ context.Context, e *cloudevent.Event) error {
		sent = append(sent, e.Type())
		return nil
	})
	return func(now time.Time) ([]string, error) {
		sent = nil
		runner := &function.Runner{Client: loneNode{}, Log: slog.New(slog.DiscardHandler), Now: func() time.Time { return now }}
		err := runner.Step(context.Background(), classify, newRequest("test", Ping, event.Data{})).Err
		return sent, err
	}
}

func TestOneDecisionThatFailsKeepsNoOtherEventBack(t *testing.T) {
	sent, err := pinger(
		alwaysPlanning("fence", function.Plan{}, errors.New("no lease")),
		function.Function{Name: "broken", About: function.Node},
		alwaysPlanning("failover", function.Plan{Actions: make([]function.Action, 1)}, nil),
	)(time.Now())
	assert.Equal(t, []string{"failover"}, sent)
	assert.ErrorContains(t, err, "decide fence for n1: no lease\ndecide broken for n1: panicked: ")
}

func TestPingsDoNotRepeatAPeriodicCheck(t *testing.T) {
	began := time.Now()
	ping := pinger(alwaysPlanning("remedy", function.Plan{Actions: make([]function.Action, 1), Tick: began}, nil))
	var all []string
	for since := time.Duration(0); since < 2*time.Hour; since += time.Minute {
		sent, err := ping(began.Add(since))
		require.NoError(t, err)
		all = append(all, sent...)
	}
	assert.Equal(t, []string{"remedy"}, all)
}
