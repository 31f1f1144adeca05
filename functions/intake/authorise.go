package intake

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// audience is that of tokens which are good only here, and not at the API server.
const audience = "nodekeeper.io"

// authorise returns the caller's name, if they may request drains, or could have created the NodeDrain themselves.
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
	user, err := c.authenticate(ctx, reviewer, token)
	if err != nil {
		return "", err
	}
	for _, resource := range []string{drains.RequestResource, "nodedrains"} {
		if allowed, err := mayCreate(ctx, reviewer, user, resource); allowed || err != nil {
			return user.Username, err
		}
	}
	return "", function.Refuse(http.StatusForbidden, "%s may not request drains: bind them to the ClusterRole nodekeeper-intake-caller", user.Username)
}

// authenticate accepts a token for nodekeeper's audience and, unless that is required, one for the API server's.
func (c intake) authenticate(ctx context.Context, reviewer client.Writer, token string) (authenticationv1.UserInfo, error) {
	accepted, refusal := [][]string{{audience}, nil}, "Kubernetes does not accept the bearer token"
	if c.IntakeRequireAudience {
		accepted, refusal = accepted[:1], refusal+" for the audience "+audience
	}
	for _, audiences := range accepted {
		review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token, Audiences: audiences}}
		if err := reviewer.Create(ctx, review); err != nil {
			return authenticationv1.UserInfo{}, fmt.Errorf("checking the token: %w", err)
		}
		// An authenticator that knows nothing of audiences may accept the token without naming any.
		if review.Status.Authenticated && (audiences == nil || slices.Contains(review.Status.Audiences, audience)) {
			return review.Status.User, nil
		}
	}
	return authenticationv1.UserInfo{}, function.Refuse(http.StatusUnauthorized, "%s", refusal)
}

func mayCreate(ctx context.Context, reviewer client.Writer, user authenticationv1.UserInfo, resource string) (bool, error) {
	access := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
		ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "create", Group: v1alpha1.GroupVersion.Group, Resource: resource},
	}}
	for key, values := range user.Extra {
		access.Spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	if err := reviewer.Create(ctx, access); err != nil {
		return false, fmt.Errorf("checking what %s may do: %w", user.Username, err)
	}
	return access.Status.Allowed, nil
}
