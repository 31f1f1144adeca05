// Package sentinel turns a file on a host into a condition of its Node.
package sentinel

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
)

// Condition is the only one that the admission policy in deploy/sentinel lets it set.
const Condition corev1.NodeConditionType = "RebootRequired"

const (
	lookEvery = 2 * time.Second
	// syncEvery is how often the Node is read although the file has not changed, in case it has been registered again.
	syncEvery = 10 * time.Minute
	// retryEvery keeps a whole cluster's worth from crowding an API server that fails.
	retryEvery = 30 * time.Second
)

// Run keeps the condition True while the file exists, until ctx ends.
func Run(ctx context.Context, c client.Client, log *slog.Logger, node, file string) error {
	if _, err := os.Stat(filepath.Dir(file)); err != nil {
		return err
	}
	var last corev1.ConditionStatus
	var next time.Time
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		want := look(file)
		if want.Status == last && time.Now().Before(next) {
			return
		}
		last, next = want.Status, time.Now().Add(syncEvery)
		if err := set(ctx, c, node, want); err != nil {
			next = time.Now().Add(retryEvery)
			log.WarnContext(ctx, "cannot set the condition", "node", node, "error", err)
		}
	}, lookEvery)
	return nil
}

func look(file string) corev1.NodeCondition {
	c := corev1.NodeCondition{Type: Condition, Status: corev1.ConditionTrue, Reason: "SentinelPresent", Message: filepath.Base(file) + " exists"}
	if _, err := os.Lstat(file); errors.Is(err, fs.ErrNotExist) {
		c.Status, c.Reason, c.Message = corev1.ConditionFalse, "SentinelAbsent", filepath.Base(file)+" does not exist"
	} else if err != nil {
		c.Status, c.Reason, c.Message = corev1.ConditionUnknown, "SentinelUnreadable", err.Error()
	}
	return c
}

// set leaves a condition that is right alone, because a NodeGroup takes each transition for a new request.
func set(ctx context.Context, c client.Client, name string, want corev1.NodeCondition) error {
	ctx, cancel := context.WithTimeout(ctx, retryEvery)
	defer cancel()
	node := &corev1.Node{}
	if err := c.Get(ctx, client.ObjectKey{Name: name}, node); err != nil || nodes.Condition(node, Condition).Status == want.Status {
		return err
	}
	want.LastTransitionTime, want.LastHeartbeatTime = metav1.Now(), metav1.Now()
	after := node.DeepCopy()
	after.Status.Conditions = append(slices.DeleteFunc(after.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == Condition }), want)
	return c.Status().Patch(ctx, after, client.StrategicMergeFrom(node))
}
