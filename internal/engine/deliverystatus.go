package engine

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// A source reports in a Lease that delivery is failing, so that the report expires by itself if the source stops.
const (
	annotationProblem = "nodekeeper.io/delivery-error"
	reportLasts       = time.Minute
)

func reportKey(settings function.Settings) client.ObjectKey {
	return client.ObjectKey{Namespace: settings.Namespace, Name: strings.TrimSuffix("nodekeeper-delivery-"+settings.Cluster, "-")}
}

// DeliveryProblem returns why the source cannot deliver its events, or "" if it has reported nothing.
func DeliveryProblem(ctx context.Context, r client.Reader, settings function.Settings, now time.Time) (string, error) {
	key := reportKey(settings)
	lease, err := kube.Find[coordinationv1.Lease](ctx, r, key.Namespace, key.Name)
	if lease == nil || lease.Spec.RenewTime == nil || now.After(lease.Spec.RenewTime.Add(reportLasts)) {
		return "", err
	}
	return lease.Annotations[annotationProblem], nil
}

// watchDelivery keeps the report up to date until ctx ends. When delivery starts to fail, the fallback takes over at once.
func (s *Source) watchDelivery(ctx context.Context, scheduler *Scheduler) {
	var retrying sync.WaitGroup
	defer retrying.Wait()
	retrying.Go(func() { wait.UntilWithContext(ctx, s.Delivery.retry, retryEvery) })
	var failingSince time.Time
	for reported, renew := "", time.Tick(retryEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-s.Delivery.failed:
			for _, f := range s.Delivery.Fallback {
				scheduler.resend(f.Name)
			}
		case <-renew:
		}
		if s.Settings.DryRun {
			continue
		}
		if problem := s.Delivery.Problem(); problem+reported != "" {
			s.report(ctx, problem)
			reported = problem
		}
		if s.Delivery.sinkProblem() == "" || s.WhileUndelivered == nil {
			failingSince = time.Time{}
			continue
		}
		failingSince = cmp.Or(failingSince, time.Now())
		s.WhileUndelivered(ctx, failingSince)
	}
}

func (s *Source) report(ctx context.Context, problem string) {
	key := reportKey(s.Settings)
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	// The embedded client is that of the cluster where nodekeeper runs.
	_, err := controllerutil.CreateOrUpdate(ctx, s.Cache.live.Client, lease, func() error {
		metav1.SetMetaDataAnnotation(&lease.ObjectMeta, annotationProblem, problem)
		lease.Spec.RenewTime, lease.Spec.LeaseDurationSeconds = new(metav1.NowMicro()), new(int32(reportLasts.Seconds()))
		return nil
	})
	if err != nil && ctx.Err() == nil {
		s.Log.WarnContext(ctx, "cannot report on delivery", "error", err)
	}
}
