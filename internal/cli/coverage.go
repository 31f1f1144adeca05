package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/coverage"
	"github.com/nodekeeper/nodekeeper/internal/model/invalid"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/internal/version"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// askWithin is how long `check` waits for the provider's answers. It is a variable for the tests that run no server.
var askWithin = 30 * time.Second

// askAgain has nodekeeper look machines up now, since only it has the credentials. A cloud answers for all of its machines
// or none, but each entry in a list can be wrong. Without the right to ask, the last answers have to do.
func (i *installation) askAgain(ctx context.Context, asked sets.Set[string]) {
	// A release that does not publish its settings would not answer.
	if i.leader == nil || (i.leader.Settings == nil && i.leader.Version != version.Get()) || i.config.ProviderName == "" {
		return
	}
	listed := slices.Contains(listedProviders, i.config.ProviderName)
	request, pending := rand.String(8), sets.New[string]()
	for name, record := range i.records {
		if lookupError(record.Status)+record.Status.Warning == "" && (!listed || asked.Has(name)) {
			continue
		}
		after := record.DeepCopy()
		metav1.SetMetaDataAnnotation(&after.ObjectMeta, v1alpha1.AnnotationLookUp, request)
		err := i.client.Patch(ctx, after, client.MergeFrom(record))
		if apierrors.IsForbidden(err) {
			err = errors.New("you may not patch NodeMachines to have it asked again")
		}
		if err != nil {
			i.notAsked = "; these are its last answers, since " + text.Cause(err)
			break
		}
		pending.Insert(name)
		asked.Insert(name)
	}
	_ = wait.PollUntilContextTimeout(ctx, refreshEvery, askWithin, true, func(ctx context.Context) (bool, error) {
		var list v1alpha1.NodeMachineList
		if len(pending) > 0 && kube.List(ctx, i.client, &list) == nil {
			for _, record := range list.Items {
				if pending.Has(record.Name) && record.Status.AskedFor == request {
					i.records[record.Name] = &record
					pending.Delete(record.Name)
				}
			}
		}
		return len(pending) == 0, nil
	})
	i.unanswered = sets.List(pending)
}

func (i *installation) checkObjects(ctx context.Context) (findings []finding) {
	all, err := coverage.Objects(ctx, i.client)
	auditor := coverage.Auditor{Reader: i.client, Settings: i.config.Settings}
	for _, found := range all {
		err = cmp.Or(err, auditor.Examine(ctx, &found))
		for _, message := range found.Warnings {
			findings = append(findings, warn(text.Object(found.Object)+": "+message, "correct it, or delete it if it is no longer needed"))
		}
	}
	for _, obj := range invalid.List(ctx, i.client) {
		findings = append(findings, warn(obj.Kind+" "+obj.Name+" cannot be used: "+obj.Cause, "correct it, or delete it if it is no longer needed"))
	}
	return orElse(findings, err, "each policy, group and hook selects something")
}

// orElse ends a check that can only warn. So that it never changes the exit code, what it cannot read is a warning too.
func orElse(warnings []finding, err error, allIsWell string) []finding {
	switch {
	case err != nil:
		return append(warnings, warn("not all could be checked: "+text.Cause(err), cannotTell(err).Fix))
	case len(warnings) == 0:
		return []finding{pass(allIsWell)}
	}
	return warnings
}

func (i *installation) checkFailover(ctx context.Context) (findings []finding) {
	var machines []coverage.Machine
	for n := range i.machines.Items {
		node := &i.machines.Items[n]
		machines = append(machines, coverage.Machine{Node: node, Record: i.records[node.Name]})
	}
	all, podsErr := pods.List(ctx, i.client)
	covers, err := coverage.OfPods(ctx, i.client, i.config.Settings, machines, pods.AtRisk(all))

	workloads, told := sets.New[string](), sets.New[string]()
	for _, cover := range covers {
		workload := cmp.Or(pods.Owner(cover.Pod), text.Object(cover.Pod))
		workloads.Insert(workload)
		for _, gap := range cover.Gaps {
			if !told.Has(workload + gap.Fix) {
				findings = append(findings, warn(workload+" could stay down after a power cut, because "+gap.Lacks, gap.Fix))
			}
			told.Insert(workload + gap.Fix)
		}
	}
	slices.SortStableFunc(findings, func(a, b finding) int { return cmp.Compare(a.Fix, b.Fix) })
	allIsWell := text.Count(len(workloads), "stateful workload") + " would move after a power cut, and none would stay down"
	return orElse(findings, cmp.Or(i.recordsErr, podsErr, err), allIsWell)
}
