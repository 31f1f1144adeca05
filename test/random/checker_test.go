package random_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

// checker is what the checks remember. They go by the requests that nodekeeper makes, the objects as they are
// stored, and the truth about the machines. This file uses no code of the product's.
type checker struct {
	// checked counts the steps that were checked, over all runs.
	checked map[string]int
	// inFlight names, by node, the drain whose post-drain action has been sent and has yet to show.
	inFlight map[string]string
	// broken holds, by drain, when a group sent a reboot from which the node has not come back.
	broken map[string]time.Time
	// repairs holds when each machine's latest repair or reapply was sent.
	repairs map[string]time.Time
}

func ready(node corev1.Node) bool { return node.Status.Conditions[0].Status == corev1.ConditionTrue }

func roleOf(node corev1.Node) string {
	for label := range node.Labels {
		role, ok := strings.CutPrefix(label, "node-role.kubernetes.io/")
		if ok {
			return role
		}
	}
	return ""
}

func stateful(pod corev1.Pod) bool { return pod.Labels["app"] == "db" }

func (w *world) promise(number int, kept bool, format string, args ...any) {
	if !kept {
		w.fail(fmt.Sprint("promise ", number), fmt.Sprintf(format, args...))
	}
}

// check judges a write, just before it is made.
func (w *world) check(req *http.Request) {
	parts := strings.Split(req.URL.Path, "/")
	last, body := parts[len(parts)-1], []byte(nil)
	if req.GetBody != nil {
		reader, _ := req.GetBody()
		body, _ = io.ReadAll(reader)
	}
	isNode := strings.HasPrefix(req.URL.Path, "/api/v1/nodes/")
	step := w.event.Function + " " + last
	switch {
	case w.event.Function == "release" && strings.Contains(req.URL.Path, "/pods/"):
		w.checked["end of a surge"]++
		w.promise(10, req.Method == http.MethodPatch || !w.wanted(parts[6]), "release removes %s, which its Deployment needs", parts[6])
	case w.event.Function == "assist" && last == "eviction":
		w.checked["eviction for another tool"]++
		w.checkNotFrozen(w.event.Subject, false, "an eviction for another tool")
		w.promise(10, w.servesBesides(parts[6]) || !w.wanted(parts[6]), "assist evicts %s, with no other replica Ready", parts[6])
	case w.event.Function == "drain" && req.Method == http.MethodPatch && strings.Contains(req.URL.Path, "/pods/"):
		w.checked["surge"]++
	case last == "eviction", w.event.Function == "drain" && req.Method == http.MethodDelete:
		w.checked["eviction"]++
		d := w.drain()
		w.checkNotFrozen(d.Spec.NodeName, w.urgent(d), "an eviction")
		w.checkBudget(d, *w.node(d.Spec.NodeName))
		w.checkReplaced(d, parts[len(parts)-2])
		w.checkLeftToFinish(d, parts[6])
	case req.Method == http.MethodDelete && strings.Contains(req.URL.Path, "/default/pods/"):
		w.checkNotFrozen(w.event.Subject, true, "a failover")
		if strings.HasPrefix(last, "db-") {
			w.checked["force-delete"]++
			w.checkOff(w.event.Subject, "a stateful pod is force-deleted")
		}
	case w.event.Function == "announce":
		w.checked["lifecycle condition"]++
	case isNode && w.event.Function == "fence" && bytes.Contains(body, []byte("out-of-service")):
		w.checked["fence"]++
		if ready(*w.Node(last)) {
			w.checked["early fence"]++
		}
		w.checkNotFrozen(last, true, "a fence")
		w.checkOff(last, "it is fenced")
	case isNode && w.event.Function == "conform" && bytes.Contains(body, []byte(`"taints":[{`)):
		had := slices.ContainsFunc(w.Node(last).Spec.Taints, func(t corev1.Taint) bool { return t.Key == "moving" })
		w.promise(6, had || !bytes.Contains(body, []byte(`"moving"`)) || !w.group().Spec.Paused, "a paused group gives %s a NoExecute taint", last)
	case isNode && req.Method == http.MethodDelete:
		w.checkNodeDeletion(*w.Node(last))
	case step == "scale grow":
		w.checked["grow"]++
		w.checkOrder()
	case parts[1] == "machines", parts[1] == "pools":
		w.checked[step]++
		w.checkOperation(last, *w.Node(parts[len(parts)-2]))
	}
}

func (w *world) drain() *v1alpha1.NodeDrain {
	d := build.Drain(w.event.Subject, "", v1alpha1.NodeDrainSpec{})
	w.Load(w.t, d)
	return d
}

func (w *world) checkBudget(d *v1alpha1.NodeDrain, node corev1.Node) {
	if w.urgent(d) || !ready(node) {
		return
	}
	drains, group := w.drains(), w.group()
	out := slices.DeleteFunc(w.nodes(), func(n corev1.Node) bool {
		return n.Name != node.Name && ready(n) && !slices.ContainsFunc(drains, func(other v1alpha1.NodeDrain) bool {
			released := other.Status.Phase == "TimedOut" && other.Spec.OnTimeout == "Release"
			return other.Spec.NodeName == n.Name && n.Spec.Unschedulable && other.Status.StartedAt != nil && !released &&
				other.Status.Phase != "Completed" && other.Status.Phase != "Queued" && (other.DeletionTimestamp == nil || other.Status.Phase == "Finishing")
		})
	})
	within := func(limit string, most int, covers func(corev1.Node) bool) {
		var names []string
		for _, n := range out {
			if covers(n) {
				names = append(names, n.Name)
			}
		}
		w.promise(1, !covers(node) || len(names) <= most, "%s acts on %s with %v out, and %s allows %d", d.Name, node.Name, names, limit, most)
	}
	within("the cluster", w.Settings.MaxUnavailable.IntValue(), func(corev1.Node) bool { return true })
	within("the control plane", 1, func(n corev1.Node) bool { return roleOf(n) != "" })
	within("the group", group.Spec.MaxUnavailable.IntValue(), func(n corev1.Node) bool { return n.Labels["pool"] == group.Spec.Selector.MatchLabels["pool"] })
}

// checkReplaced requires that another replica is Ready when the single one is evicted, unless the machine is about to go.
// By default the pod gives way after the progress deadline, or in time for a short time-out.
func (w *world) checkReplaced(d *v1alpha1.NodeDrain, name string) {
	if !strings.HasPrefix(name, single+"-") || w.urgent(d) || !w.wanted(name) {
		return
	}
	w.checked["eviction after a surge"]++
	patience := 10 * time.Minute
	if d.Spec.Timeout != nil {
		patience = min(patience, d.Spec.Timeout.Duration/3)
	}
	givesWay := w.Settings.Surge == "auto" && w.Now().Sub(d.CreationTimestamp.Time) >= patience
	w.promise(10, w.servesBesides(name) || givesWay, "%s is evicted with no other replica Ready", name)
}

// checkOff allows for a machine that has been started since, if its node is already fenced or nobody could know yet.
func (w *world) checkOff(name, what string) {
	m, node := w.machines[name], w.node(name)
	if name == staleNode {
		return
	}
	settled := node != nil && (node.Annotations["nodekeeper.io/powered-off"] != "" || strings.Contains(node.Annotations["nodekeeper.io/marks"], "out-of-service"))
	if m.notReady && !m.off && !m.cut && !m.rebooting {
		w.promise(8, node == nil && !m.lastOff.IsZero(), "%s: %s, though its kubelet is alive", name, what)
		return
	}
	wrongPerson := settled && m.lastOff.IsZero() && m.notReady
	w.promise(5, m.off || wrongPerson || (!m.lastOff.IsZero() && (settled || w.Now().Sub(m.lastOff) <= 2*time.Minute)), "%s: %s, though its machine is on", name, what)
}

func (w *world) checkNodeDeletion(node corev1.Node) {
	w.checked[w.event.Function+" Node"]++
	if node.Name != staleNode && slices.ContainsFunc(w.pods(node.Name), stateful) {
		w.checkOff(node.Name, "the Node is deleted from under a stateful pod")
	}
	if w.event.Function == "finish" {
		w.checkPostDrainAction(node)
		return
	}
	w.checkNotFrozen(node.Name, true, "a reap")
	w.promise(6, !ready(node) && w.machines[strings.TrimPrefix(node.Spec.ProviderID, "sim://")].gone, "%s is reaped, though it is Ready or has a machine", node.Name)
}

func (w *world) checkOperation(operation string, node corev1.Node) {
	for _, other := range w.nodes() {
		w.promise(3, operation == "reapply" || other.Name == node.Name || other.Spec.ProviderID != node.Spec.ProviderID || !ready(other),
			"%s of %s hits the machine of the Ready node %s", operation, node.Name, other.Name)
	}
	if w.event.Function == "finish" {
		w.checkPostDrainAction(node)
		return
	}
	w.checkNotFrozen(node.Name, false, "a repair")
	w.checkMajority(node, false)
	if operation != "reapply" {
		w.promise(6, !ready(node), "%s is repaired, though it is Ready", node.Name)
		m := w.machines[node.Name]
		w.promise(8, m == nil || w.Now().Sub(m.downSince) >= w.Settings.RepairAfter, "%s is repaired too soon", node.Name)
	}
	// A restart may be followed by its power-off however much later, so only the first request of a repair counts.
	if operation != "poweroff" {
		w.repairs[node.Name] = w.Now()
		maps.DeleteFunc(w.repairs, func(_ string, at time.Time) bool { return w.Now().Sub(at) >= time.Hour-4*w.Settings.RepairAfter })
		w.promise(6, operation != "reapply" || len(w.repairs) <= w.Settings.RepairMaxPerHour+1, "too many machines are repaired in an hour: %v", w.repairs)
	}
}

func (w *world) checkMajority(node corev1.Node, forGood bool) {
	role := roleOf(node)
	if role == "" || !ready(node) {
		return
	}
	up := len(slices.DeleteFunc(w.nodes(), func(n corev1.Node) bool {
		return n.Name == node.Name || roleOf(n) != role || !ready(n) || w.stillInFlight(n.Name) != ""
	}))
	size := len(w.members())
	w.promise(2, 2*up > size || (size <= 2 && !forGood && up >= size-1), "%s goes down, leaving %d of %d", node.Name, up, size)
}

// stillInFlight returns the drain whose action is under way on a node. One that has failed has no more claim.
func (w *world) stillInFlight(node string) string {
	d := build.Drain(w.inFlight[node], "", v1alpha1.NodeDrainSpec{})
	if d.Name == "" || !w.Has(w.t, d) || d.Status.Phase != "Finishing" {
		return ""
	}
	return d.Name
}

func (w *world) checkPostDrainAction(node corev1.Node) {
	d := w.drain()
	removal := d.Spec.Then != "Reboot"
	w.checkNotFrozen(node.Name, w.urgent(d), "a post-drain action")
	w.checkBudget(d, node)
	w.checkMajority(node, removal)
	other := w.stillInFlight(node.Name)
	w.promise(4, other == "" || other == d.Name, "%s acts on %s while %s is in flight", d.Name, node.Name, other)
	w.promise(6, d.DeletionTimestamp == nil, "%s acts after it was deleted", d.Name)
	for _, pod := range w.pods(node.Name) {
		left := node.Status.Conditions[0].Status == corev1.ConditionUnknown || (!ready(node) && pod.DeletionTimestamp != nil)
		mayStay := pod.Labels["cluster.x-k8s.io/drain"] == "skip" && (!removal || d.Spec.AllowBarePods)
		w.promise(4, left || mayStay, "%s of %s, with the pod %s still there", d.Spec.Then, node.Name, pod.Name)
	}
	cause := d.Labels["nodekeeper.io/cause"]
	if cause == "health" {
		w.checkHealthStep(d)
	} else if cause != "" {
		w.checkStillWanted(d, node, cause)
	}
	w.inFlight[node.Name] = d.Name
}

// checkStillWanted requires that the group still wants what it once asked for.
func (w *world) checkStillWanted(d *v1alpha1.NodeDrain, node corev1.Node, cause string) {
	group, drains := w.group(), w.drains()
	size := int(*group.Spec.Size)
	machines := slices.DeleteFunc(w.nodes(), func(n corev1.Node) bool {
		return n.Labels["pool"] != pool || w.toBeReplaced(n)
	})
	staying := slices.DeleteFunc(slices.Clone(machines), func(n corev1.Node) bool {
		return n.Name == node.Name || slices.ContainsFunc(drains, func(other v1alpha1.NodeDrain) bool {
			return other.Spec.NodeName == n.Name && other.Spec.Then == "Destroy" && w.stillInFlight(n.Name) == other.Name
		})
	})
	live := slices.DeleteFunc(slices.Clone(machines), func(n corev1.Node) bool { return w.machines[n.Name].gone })
	wanted := map[string]bool{
		"reboot":  node.Annotations["nodekeeper.io/reboot"] == node.Status.NodeInfo.BootID,
		"replace": w.toBeReplaced(node) && len(staying) >= size,
		"surplus": len(staying) >= size && (len(live)-size <= 1 || 2*(len(live)-size) <= len(live)),
	}[cause]
	w.promise(6, wanted && group.Spec.Selector.MatchLabels["pool"] == pool, "%s goes ahead, with the size at %d and %d staying", d.Name, size, len(staying))

	w.promise(6, !group.Spec.Paused || w.urgent(d), "%s is sent while its group is paused", d.Name)
	for name, sent := range w.broken {
		earlier := build.Drain(name, "", v1alpha1.NodeDrainSpec{})
		reaped := !w.Has(w.t, earlier) || w.node(earlier.Spec.NodeName) == nil
		w.promise(7, name == d.Name || (!reaped && earlier.Status.Phase != "Failed"), "%s goes ahead, though %s broke its node at %s", d.Name, name, sent.Format(time.TimeOnly))
	}
	if cause == "reboot" && w.machines[node.Name].diesOnReboot && !w.machines[node.Name].off && !w.providerDown {
		w.broken[d.Name] = w.Now()
	}
}

// rebooted notes that a node has come back on a new boot.
func (w *world) rebooted(node string) {
	delete(w.broken, w.inFlight[node])
	delete(w.inFlight, node)
}

func (w *world) checkOrder() {
	missed := w.group().Spec.Selector.MatchLabels["pool"] != pool && slices.ContainsFunc(w.nodes(), func(n corev1.Node) bool {
		return n.Labels["pool"] == pool && !w.machines[n.Name].gone
	})
	w.promise(6, !missed, "machines are ordered while the selector misses the pool's Nodes")
}

// checkConverged requires that nothing is left undone, and that no Node keeps a mark. A dead Node that
// cannot be reaped, as when the provider has no machine left at all, may hold the node budget.
func (w *world) checkConverged() {
	dead := slices.ContainsFunc(w.nodes(), func(n corev1.Node) bool { return !ready(n) })
	drains := w.drains()
	for _, d := range drains {
		closed := d.Labels["nodekeeper.io/group"] != "" && w.group().Spec.Paused
		w.promise(9, (dead || closed) && len(d.Status.Blockers) > 0, "%s stays %s: %v", d.Name, d.Status.Phase, d.Status.Blockers)
	}
	for _, node := range w.nodes() {
		held := slices.ContainsFunc(drains, func(d v1alpha1.NodeDrain) bool { return d.Spec.NodeName == node.Name && d.Status.Phase != "Queued" })
		w.promise(9, held || !ready(node) || (!node.Spec.Unschedulable && node.Annotations["nodekeeper.io/marks"] == ""), "%s keeps the marks %s", node.Name, node.Annotations["nodekeeper.io/marks"])
	}
	for _, node := range w.nodes() {
		announced := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Reason == "Nodekeeper" })
		hasDrain := slices.ContainsFunc(drains, func(d v1alpha1.NodeDrain) bool { return d.Spec.NodeName == node.Name })
		w.promise(9, hasDrain || !announced, "%s keeps a lifecycle condition", node.Name)
	}
	for _, pod := range w.Pods(w.t) {
		draining := slices.ContainsFunc(drains, func(d v1alpha1.NodeDrain) bool {
			return d.Spec.NodeName == pod.Spec.NodeName && d.Status.Phase == "Draining"
		})
		marked := pod.Labels["nodekeeper.io/surged"] != "" || pod.Labels["nodekeeper.io/assisted"] != ""
		lastOfOldRollout := marked && w.replicasOf(pod.Name[:strings.LastIndex(pod.Name, "-")]) == 0 && w.wanted(pod.Name)
		w.promise(10, !marked || pod.DeletionTimestamp != nil || draining || lastOfOldRollout, "%s was surged, and is neither evicted nor given back", pod.Name)
	}
}
