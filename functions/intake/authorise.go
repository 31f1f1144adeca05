package intake

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// authorise returns the caller's name, if they could have created the NodeDrain themselves.
// Reviews are created but store nothing, so they count as reads.
func (c intake) authorise(ctx context.Context, r client.Reader, token string) (string, error) {
	if c.TrustPlatform {
		return "the platform", nil
	}
	if token == "" {
		return "", function.Refuse(http.StatusUnauthorized, "send the header `Authorization: Bearer TOKEN`, with a token that Kubernetes accepts")
	}
	reviewer, ok := r.(client.Writer)
	if !ok {
		return "", errors.New("a caller can only be checked with a live client")
	}
	identity := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}
	if err := reviewer.Create(ctx, identity); err != nil {
		return "", fmt.Errorf("checking the token: %w", err)
	}
	if !identity.Status.Authenticated {
		return "", function.Refuse(http.StatusUnauthorized, "Kubernetes does not accept the bearer token")
	}

	user := identity.Status.User
	access := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
		ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "create", Group: v1alpha1.GroupVersion.Group, Resource: "nodedrains"},
	}}
	for key, values := range user.Extra {
		access.Spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	if err := reviewer.Create(ctx, access); err != nil {
		return "", fmt.Errorf("checking what %s may do: %w", user.Username, err)
	}
	if !access.Status.Allowed {
		return "", function.Refuse(http.StatusForbidden, "%s may not create NodeDrains: bind them to the ClusterRole nodekeeper-requester", user.Username)
	}
	return user.Username, nil
}
