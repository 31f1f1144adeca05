package hook

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/history"
	"github.com/nodekeeper/nodekeeper/internal/model/hooks"
	"github.com/nodekeeper/nodekeeper/internal/model/oneshot"
	"github.com/nodekeeper/nodekeeper/internal/model/writes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// A hook that fails before a cordon is run again after minBackoff, and then half as often each time.
const minBackoff, maxBackoff = 5 * time.Second, time.Minute

// decision is the part of the plan that is for one hook.
type decision struct {
	state
	plan     *function.Plan
	hook     *v1alpha1.DrainHook
	settings function.Settings
	now      time.Time

	status v1alpha1.DrainHookStatus
	// entries go into the history before the status tells of them.
	entries []function.Action
	creates []function.Action
}

// decide plans either the write of the status, or what the stored status calls for. So no pod runs that a crash could forget.
func (d *decision) decide(ctx context.Context, r client.Reader, requests []request) error {
	stored := d.hook.Status
	d.status = v1alpha1.DrainHookStatus{Audit: stored.Audit, Pods: stored.Pods, LastFailedPod: stored.LastFailedPod}
	for _, req := range d.due(requests) {
		run, err := d.advance(ctx, r, req)
		if err != nil {
			return err
		}
		d.status.Runs = append(d.status.Runs, run)
		if run.State != v1alpha1.HookPassed {
			d.plan.Waiting = append(d.plan.Waiting, "for "+run.Node+", "+drains.Explain(hooks.Describe(d.hook, run)))
		}
	}
	// An approval lasts for as long as its drain or its node is there, even while that waits for something else.
	d.status.Approvals = slices.DeleteFunc(slices.Clone(stored.Approvals), func(a v1alpha1.HookApproval) bool {
		return !slices.ContainsFunc(d.status.Runs, func(run v1alpha1.HookRun) bool { return isOf(a, run) }) && !d.isQueued(a)
	})
	actions := slices.Concat(d.creates, d.removals())
	if !equality.Semantic.DeepEqual(d.status, stored) {
		actions = []function.Action{d.report()}
	}
	for _, a := range actions {
		a.Independent, a.EventOn = true, d.hook
		d.plan.Actions = append(d.plan.Actions, a)
	}
	return nil
}

func isOf(a v1alpha1.HookApproval, run v1alpha1.HookRun) bool {
	return a.Node == run.Node && a.Occasion == run.Occasion
}

func (d *decision) isQueued(a v1alpha1.HookApproval) bool {
	return d.nodes[a.Node] != nil && slices.ContainsFunc(d.drains, func(drain *v1alpha1.NodeDrain) bool {
		return drains.StateOf(drain) == drains.Queued && a.Occasion == hooks.Check{Node: d.nodes[a.Node], UID: drain.UID}.Occasion()
	})
}

func (d *decision) report() function.Action {
	after := d.hook.DeepCopy()
	after.Status = d.status
	action := function.NewAction("report on", d.hook, "its checks have moved on", func(ctx context.Context, c client.Client) error {
		return c.Status().Update(ctx, after)
	})
	action.Basis, action.Quiet = action.Basis+d.hook.ResourceVersion, true
	return writes.After(d.entries, action)
}

// check is one run while it is being decided.
type check struct {
	*decision
	request
	run v1alpha1.HookRun
	// out has the hook's other nodes that are out, if that matters.
	out []string
}

// advance returns the request's run as it should now stand.
func (d *decision) advance(ctx context.Context, r client.Reader, req request) (_ v1alpha1.HookRun, err error) {
	c := &check{decision: d, request: req, run: v1alpha1.HookRun{Node: req.Node.Name, Occasion: req.Occasion(), Generation: d.hook.Generation}}
	if stored := req.Run(d.hook); stored != nil {
		c.run = *stored.DeepCopy()
	}
	if req.At == v1alpha1.BeforeCordon && d.hook.Spec.PodTemplate != "" && req.behind == "" {
		c.out, err = hooks.OthersOut(ctx, r, d.hook, req.Node.Name)
		if err != nil {
			return c.run, err
		}
	}
	c.move()
	if c.run.State == v1alpha1.HookRunning && c.pod() == nil {
		err = c.create(ctx, r)
	}
	c.timeOut()
	return c.run, err
}

func (c *check) move() {
	approval := slices.IndexFunc(c.hook.Status.Approvals, func(a v1alpha1.HookApproval) bool { return isOf(a, c.run) })
	stale := c.At == v1alpha1.BeforeCordon && hooks.Stale(c.run, c.out, c.now)
	// A node that has come back counts if it goes out again.
	c.run.AlreadyOut = slices.DeleteFunc(c.run.AlreadyOut, func(name string) bool { return !slices.Contains(c.out, name) })
	switch state := c.run.State; {
	case c.run.ApprovedBy != "":
	case approval >= 0:
		c.approve(c.hook.Status.Approvals[approval].By)
	case c.behind != "":
		c.queue()
	case state == "", state == v1alpha1.HookQueued, state == v1alpha1.HookPassed && stale:
		c.begin()
	case state == v1alpha1.HookRunning && stale:
		c.attempt()
	case state == v1alpha1.HookRunning && c.pod() != nil:
		c.follow(c.pod())
	case state == v1alpha1.HookRetrying && c.reached(c.run.ChangedAt.Add(min(minBackoff<<min(c.run.Failures-1, 8), maxBackoff))):
		c.attempt()
	// A drain that waits must first see the failure.
	case state == v1alpha1.HookFailed && c.drain == nil && c.run.Pod != "" && c.pod() == nil:
		c.begin()
	case state == v1alpha1.HookPassed && c.At == v1alpha1.BeforeCordon:
		c.plan.LookAgain(c.run.ChangedAt.Add(hooks.PassLasts))
	}
}

func (c *check) set(state v1alpha1.HookState, message string) {
	c.run.State, c.run.Message, c.run.ChangedAt = state, message, metav1.NewTime(c.now).Rfc3339Copy()
}

func (c *check) reached(t time.Time) bool {
	if c.now.Before(t) {
		c.plan.LookAgain(t)
	}
	return !c.now.Before(t)
}

// queue forgets any result, since what the run waits for will change the cluster.
func (c *check) queue() {
	if c.run.State != v1alpha1.HookQueued || c.run.Message != c.behind {
		c.run = v1alpha1.HookRun{Node: c.run.Node, Occasion: c.run.Occasion, Generation: c.run.Generation}
		c.set(v1alpha1.HookQueued, c.behind)
		c.run.Since = c.run.ChangedAt
	}
}

// begin starts the time-out.
func (c *check) begin() {
	c.run.Since, c.run.Failures = metav1.NewTime(c.now).Rfc3339Copy(), 0
	if c.hook.Spec.PodTemplate != "" {
		c.attempt()
		return
	}
	c.set(v1alpha1.HookAwaitingApproval, "nobody has approved it")
	c.tellPerson()
}

func (c *check) attempt() {
	c.status.Pods++
	c.run.Pod, c.run.AlreadyOut = c.podName(c.status.Pods), c.out
	c.set(v1alpha1.HookRunning, "its pod is about to start")
}

func (c *check) follow(pod *corev1.Pod) {
	switch pod.Status.Phase {
	case corev1.PodSucceeded:
		c.run.LastFailure = ""
		c.set(v1alpha1.HookPassed, "its pod has exited with 0")
	case corev1.PodFailed:
		c.run.Failures++
		c.fail(oneshot.Describe(pod), c.At == v1alpha1.BeforeCordon)
	default:
		c.run.Message = oneshot.Describe(pod)
	}
}

func (c *check) fail(cause string, retry bool) {
	c.run.LastFailure = cause
	if pod := c.pod(); pod != nil && pod.Status.Phase != corev1.PodPending {
		c.status.LastFailedPod = pod.Name
	}
	if retry {
		c.set(v1alpha1.HookRetrying, cause)
		return
	}
	c.set(v1alpha1.HookFailed, cause)
	// A drain tells of its own failure.
	if c.drain == nil {
		c.tellPerson()
	}
}

// deadline starts again after a storm, or after nodekeeper has been down.
func (c *check) deadline() time.Time {
	return c.interruptions.Restarted(c.run.Since.Time).Add(c.timeout())
}

func (d *decision) timeout() time.Duration {
	return cmp.Or(d.hook.Spec.Timeout, &metav1.Duration{Duration: 30 * time.Minute}).Duration
}

func (c *check) timeOut() {
	timed := !slices.Contains([]v1alpha1.HookState{v1alpha1.HookQueued, v1alpha1.HookPassed, v1alpha1.HookFailed}, c.run.State)
	if timed && !c.interruptions.InStorm() && c.reached(c.deadline()) {
		c.fail("its timeout of "+text.Duration(c.timeout())+" has passed, and "+cmp.Or(c.run.LastFailure, c.run.Message), false)
	}
}

func (c *check) tellPerson() {
	call := history.Call{
		About: c.Node, What: "Hook", Occasion: c.hook.Name + c.run.Occasion + string(c.run.State),
		Message: drains.Explain(hooks.Describe(c.hook, c.run)),
	}
	c.entries = append(c.entries, call.Action(c.now))
}

func (c *check) approve(by string) {
	c.run.ApprovedBy, c.run.LastFailure = by, ""
	c.set(v1alpha1.HookPassed, "it was approved")
	c.run.Since = c.run.ChangedAt
	entry := history.Entry(c.Node, "Hook", c.hook.Name+c.run.Occasion, c.now)
	entry.Spec.RequestedBy, entry.Spec.Outcome = text.Cut(by, 256), v1alpha1.OutcomeApproved
	entry.Spec.Message = "the " + string(c.At) + " hook " + c.hook.Name + " was approved"
	c.entries = append(c.entries, history.Enter(entry, by+" has approved it"))
}
