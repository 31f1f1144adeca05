package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodekeeper/nodekeeper/internal/app/access"
	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// permission is one thing that one account must be allowed.
type permission struct {
	account string
	authorizationv1.ResourceAttributes
}

func (p permission) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s may not %s %s %s", p.account, p.Verb, strings.TrimSuffix(p.Resource+"/"+p.Subresource, "/"), p.Name))
}

// expand returns each permission in a rule, which has one group and one resource, as those of kube.Allow do.
func expand(account, namespace string, rule rbacv1.PolicyRule) (all []permission) {
	resource, subresource, _ := strings.Cut(rule.Resources[0], "/")
	names := rule.ResourceNames
	if len(names) == 0 {
		names = []string{""}
	}
	for _, verb := range rule.Verbs {
		for _, name := range names {
			all = append(all, permission{account, authorizationv1.ResourceAttributes{
				Namespace: namespace, Verb: verb, Group: rule.APIGroups[0], Resource: resource, Subresource: subresource, Name: name,
			}})
		}
	}
	return all
}

// needed returns the permissions of the accounts that are in use: `run` has one for all, and on Knative each part has its own.
func (i *installation) needed(ctx context.Context) (sets.Set[permission], error) {
	deployment, err := kube.Find[appsv1.Deployment](ctx, i.client, i.namespace, "nodekeeper")
	all := sets.New[permission]()
	for _, account := range access.Accounts(i.extensions.AllFunctions(function.Env{})) {
		if deployment != nil && deployment.Spec.Template.Spec.ServiceAccountName == access.Run && account.Name != access.Guard {
			account.Name = access.Run
		}
		for namespace, rules := range map[string][]rbacv1.PolicyRule{"": account.Cluster, i.namespace: account.Namespace} {
			for _, rule := range rules {
				all.Insert(expand(account.Name, namespace, rule)...)
			}
		}
	}
	return all, err
}

func (i *installation) checkPermissions(ctx context.Context) finding {
	needed, err := i.needed(ctx)
	if err != nil {
		return cannotTell(err)
	}
	var mu sync.Mutex
	var missing []string
	reviews, ctx := errgroup.WithContext(ctx)
	reviews.SetLimit(16)
	for p := range needed {
		reviews.Go(func() error {
			review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
				User: "system:serviceaccount:" + i.namespace + ":" + p.account, ResourceAttributes: &p.ResourceAttributes,
				Groups: []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + i.namespace},
			}}
			err := i.client.Create(ctx, review)
			mu.Lock()
			defer mu.Unlock()
			if !review.Status.Allowed {
				missing = append(missing, p.String())
			}
			return err
		})
	}
	if err := reviews.Wait(); err != nil {
		return cannotTell(err)
	}
	slices.Sort(missing)
	if len(missing) > 0 {
		return fail(text.List(missing), i.reapply()+", which puts its roles back")
	}
	return pass("its accounts have all that they need")
}
