package simulation

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

// Seen is the worst that a watcher saw. It judges by the API server's own stream of changes, and shares no code with nodekeeper.
type Seen struct {
	// MostOut is the most nodes that were cordoned, or not Ready having been so, at any one moment.
	MostOut, MostControlPlaneOut int
	// Worst says when MostOut was first reached, which nodes were out, and why.
	Worst string
	// FewestServing is the fewest pods of the app that were ready and not terminating. It goes by the kubelet's reports,
	// ContainersReady, because the node controller can unset Ready for a moment on a node that has just come back.
	FewestServing int
	// Deleted counts the pods of the app that went.
	Deleted int
	// Boots counts each node's changes of boot ID, and Cordons lists the nodes as they were cordoned.
	Boots   map[string]int
	Cordons []string
}

// Watcher follows every change to the Nodes, and to the pods of one app.
type Watcher struct {
	simulation *Simulation
	streams    []*changeStream
	stop       func()
	running    sync.WaitGroup
	seen       Seen
}

// Watch starts a watcher. The nodes must all be in service.
func (s *Simulation) Watch(app string) *Watcher {
	s.T.Helper()
	ctx, cancel := context.WithCancel(s.ctx)
	nodes, pods := &corev1.NodeList{}, &corev1.PodList{}
	nodeStream, podStream := s.changeStream(ctx, nodes, nil), s.changeStream(ctx, pods, client.MatchingLabels{"app": app})
	w := &Watcher{simulation: s, streams: []*changeStream{nodeStream, podStream}, stop: cancel, seen: Seen{Boots: map[string]int{}}}
	w.running.Go(func() { w.followNodes(nodes.Items, nodeStream.changes) })
	w.running.Go(func() { w.followPods(pods.Items, podStream.changes) })
	return w
}

// Stop ends the watch once it has caught up with the cluster, and returns what it saw.
func (w *Watcher) Stop() Seen {
	w.simulation.T.Helper()
	for _, f := range w.streams {
		cluster.Eventually(w.simulation.T, "the watcher to catch up", f.caughtUp)
	}
	w.stop()
	w.running.Wait()
	return w.seen
}

func (w *Watcher) followNodes(initial []corev1.Node, changes iter.Seq[watch.Event]) {
	// A node that is still joining has not been in service, so it is not out of it.
	joined := map[types.UID]*corev1.Node{}
	for i := range initial {
		joined[initial[i].UID] = &initial[i]
	}
	for change := range changes {
		node, ok := change.Object.(*corev1.Node)
		if !ok || (joined[node.UID] == nil && !IsReady(node)) {
			continue
		}
		if was := joined[node.UID]; was != nil {
			if was.Status.NodeInfo.BootID != node.Status.NodeInfo.BootID {
				w.seen.Boots[node.Name]++
			}
			if node.Spec.Unschedulable && !was.Spec.Unschedulable {
				w.seen.Cordons = append(w.seen.Cordons, node.Name)
			}
		}
		joined[node.UID] = node
		if change.Type == watch.Deleted {
			delete(joined, node.UID)
		}
		w.countOut(joined)
	}
}

func (w *Watcher) countOut(nodes map[types.UID]*corev1.Node) {
	var out []string
	controlPlane := 0
	for _, n := range nodes {
		if n.Spec.Unschedulable || !IsReady(n) {
			out = append(out, fmt.Sprintf("%s (cordoned %t, Ready %t)", n.Name, n.Spec.Unschedulable, IsReady(n)))
			if metav1.HasLabel(n.ObjectMeta, "node-role.kubernetes.io/control-plane") {
				controlPlane++
			}
		}
	}
	if len(out) > w.seen.MostOut {
		slices.Sort(out)
		w.seen.MostOut, w.seen.Worst = len(out), fmt.Sprintf("out at %s: %s", time.Now().UTC().Format(time.StampMilli), strings.Join(out, ", "))
	}
	w.seen.MostControlPlaneOut = max(w.seen.MostControlPlaneOut, controlPlane)
}

func (w *Watcher) followPods(initial []corev1.Pod, changes iter.Seq[watch.Event]) {
	serving := map[types.UID]bool{}
	for _, pod := range initial {
		if staysAndIs(corev1.ContainersReady, pod) {
			serving[pod.UID] = true
		}
	}
	w.seen.FewestServing = len(serving)
	for change := range changes {
		if pod, ok := change.Object.(*corev1.Pod); ok {
			serving[pod.UID] = true
			if change.Type == watch.Deleted || !staysAndIs(corev1.ContainersReady, *pod) {
				delete(serving, pod.UID)
			}
			if change.Type == watch.Deleted {
				w.seen.Deleted++
			}
			w.seen.FewestServing = min(w.seen.FewestServing, len(serving))
		}
	}
}
