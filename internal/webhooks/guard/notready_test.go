package guard_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/providers/static"
	"github.com/nodekeeper/nodekeeper/internal/webhooks/guard"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

func TestANodeThatIsNotReadyIsKeptWhileAStatefulPodMayStillRun(t *testing.T) {
	const (
		risk   = "Node n1 is not Ready, but shop/db-0 may still be running there, and deleting the Node would start a second copy: "
		advice = " Power the machine off; if you know that the machine is off, run `nodekeeper fence n1`."
		runs   = risk + "the provider says that the machine is running." + advice +
			" To delete it anyway: kubectl annotate node n1 nodekeeper.io/allow-delete=true"
		unknown = "warn: " + risk + "it is not known whether the machine is off."
	)
	stateful, stateless := podList{build.Pod("shop/db-0", "n1", build.Stateful), build.Pod("web-1", "n1")}, podList{build.Pod("web-1", "n1")}
	on := answer{state: provider.Running}
	strict := guard.Guard{Reader: stateful, Provider: on}
	plain := build.With(func(*corev1.Node) {})
	fenced := build.With(func(n *corev1.Node) {
		nodes.Annotate(n, v1alpha1.AnnotationPoweredOff, nodes.NewFenceConfirmation(n, "ada"))
	})
	shutDown := build.Taint("node.cloudprovider.kubernetes.io/shutdown", corev1.TaintEffectNoSchedule)
	for name, c := range map[string]struct {
		guard guard.Guard
		node  build.Option
		want  string
	}{
		"the machine runs":          {strict, plain, "deny: " + runs},
		"only stateless pods":       {guard.Guard{Reader: stateless, Provider: on}, plain, "allow"},
		"the machine is stopped":    {guard.Guard{Reader: stateful, Provider: answer{state: provider.Stopped}}, plain, "allow"},
		"the machine is gone":       {guard.Guard{Reader: stateful, Provider: answer{state: provider.Gone}}, plain, "allow"},
		"a person has fenced it":    {strict, fenced, "allow"},
		"the cloud's taint":         {guard.Guard{Reader: stateful}, shutDown, "allow"},
		"the cloud's taint is old":  {strict, shutDown, "deny: " + runs},
		"no provider":               {guard.Guard{Reader: stateful}, plain, unknown},
		"the static provider":       {guard.Guard{Reader: stateful, Provider: static.New(inventory{}, "nodekeeper")}, plain, unknown},
		"the provider fails":        {guard.Guard{Reader: stateful, Provider: answer{err: errors.New("throttled")}}, plain, unknown},
		"the machine is changing":   {guard.Guard{Reader: stateful, Provider: answer{state: provider.Changing}}, plain, unknown},
		"another provider's":        {guard.Guard{Reader: stateful, Provider: answer{err: provider.ErrNotMine}}, plain, unknown},
		"annotated":                 {strict, build.Annotation(v1alpha1.AnnotationAllowDelete, "true"), "allow"},
		"Karpenter's":               {strict, build.Finalizer("karpenter.sh/termination"), "allow"},
		"on the allow list":         {guard.Guard{Reader: stateful, Provider: on, Allow: []string{"ops"}}, plain, "allow"},
		"scope orphans":             {guard.Guard{Reader: stateful, Provider: on, OrphansOnly: true}, plain, "warn: " + runs},
		"dry run":                   {guard.Guard{Reader: stateful, Provider: on, DryRun: true}, plain, "warn: " + runs},
		"the pods cannot be listed": {guard.Guard{Reader: podList(nil), Provider: on}, plain, "warn: Node n1 is not Ready, and its pods cannot be listed (listing pods: timed out)."},
	} {
		node := build.Node("n1", build.Unreachable, c.node)
		assert.Equal(t, c.want, describe(c.guard.Handle(t.Context(), deletion(t, node))), name)
	}
}

// inventory is a reader whose static inventory lists n1.
type inventory struct{ podList }

func (inventory) Get(_ context.Context, _ client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	obj.(*corev1.ConfigMap).Data = build.Inventory("n1").Data
	return nil
}

// detaching is a reader whose Node has a volume attached until a given time.
type detaching struct {
	podList
	at time.Time
}

func (d detaching) Get(_ context.Context, _ client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	if node, ok := obj.(*corev1.Node); ok && time.Now().Before(d.at) {
		attached(node)
	}
	return nil
}

var attached = build.With(func(n *corev1.Node) { n.Status.VolumesAttached = []corev1.AttachedVolume{{Name: "db"}} })

func TestTheDeletionOfAVanishedMachinesNodeWaitsAMomentForItsVolumes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for detachesIn, want := range map[time.Duration]time.Duration{2 * time.Second: 2 * time.Second, time.Hour: 8 * time.Second} {
			began := time.Now()
			g := guard.Guard{Reader: detaching{podList{}, began.Add(detachesIn)}, Provider: answer{state: provider.Gone}}
			assert.Equal(t, "allow", describe(g.Handle(t.Context(), deletion(t, build.Node("n1", build.Unreachable, attached)))))
			assert.Equal(t, want, time.Since(began), "on the virtual clock")
		}
	})
}
