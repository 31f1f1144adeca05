package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// ServerVersion returns the target cluster's version.
func (c *Client) ServerVersion(ctx context.Context) (string, error) {
	return Recent(ctx, c, "version", MaxAge, func(ctx context.Context, _ client.Reader) (string, error) {
		var info version.Info
		err := getJSON(ctx, c.raw.Get().AbsPath("/version"), &info)
		return info.GitVersion, err
	})
}

// CheckInstalled fails if the API server says that the CRD of one of the kinds is missing, or of any if none is named.
// An API server that cannot be reached is no reason not to start: steps answer 503 until it is back.
func (c *Client) CheckInstalled(ctx context.Context, kinds ...string) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	var served metav1.APIResourceList
	err := getJSON(ctx, c.rawHome.Get().AbsPath("/apis", v1alpha1.GroupVersion.String()), &served)
	switch {
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%s does not accept nodekeeper's credentials: check KUBECONFIG or the ServiceAccount", c.Home.Host)
	case err != nil && !apierrors.IsNotFound(err):
		return nil
	}
	var missing []string
	for _, k := range Kinds {
		isServed := func(r metav1.APIResource) bool { return r.Name == k.Resource }
		needed := k.Group == v1alpha1.GroupVersion.Group && (len(kinds) == 0 || slices.Contains(kinds, k.Kind))
		if needed && !slices.ContainsFunc(served.APIResources, isServed) {
			missing = append(missing, k.Kind)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("%w (%s): install or upgrade the Helm chart, or run `kubectl apply -k deploy/crds`", ErrNotInstalled, strings.Join(missing, ", "))
	}
	return nil
}

// AnnotationSchema is on each CRD, and has the Schema of the build that it came with.
const AnnotationSchema = "nodekeeper.io/schema"

// CompareCRDs returns the kinds that have no CRD, and those whose CRD is not of this build's Schema.
func (c *Client) CompareCRDs(ctx context.Context) (missing, other []string, err error) {
	for _, k := range Kinds {
		if k.Group != v1alpha1.GroupVersion.Group {
			continue
		}
		var crd metav1.PartialObjectMetadata
		switch err := getJSON(ctx, c.rawHome.Get().AbsPath("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", k.Resource+"."+k.Group), &crd); {
		case apierrors.IsNotFound(err):
			missing = append(missing, k.Kind)
		case err != nil:
			return nil, nil, fmt.Errorf("reading the CRD of %s: %w", k.Kind, err)
		case crd.Annotations[AnnotationSchema] != Schema:
			other = append(other, k.Kind)
		}
	}
	return missing, other, nil
}

// CheckNamespace fails if the API server says that nodekeeper's namespace does not exist.
// It finds out by a dry run of what the source does first, so it needs no further access.
func (c *Client) CheckNamespace(ctx context.Context, namespace string) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "nodekeeper"}}
	if err := c.Client.Create(ctx, lease, client.DryRunAll); apierrors.IsNotFound(err) && IsAbout(err, namespace) {
		return fmt.Errorf("there is no namespace %s: run `kubectl create namespace %[1]s`, or set NODEKEEPER_NAMESPACE", namespace)
	}
	return nil
}

// ErrNotInstalled means that the cluster lacks nodekeeper's kinds.
var ErrNotInstalled = errors.New("the cluster lacks nodekeeper's CRDs")

func getJSON(ctx context.Context, req *rest.Request, into any) error {
	result := req.Do(ctx)
	body, err := result.Raw()
	if err != nil {
		return result.Error()
	}
	return json.Unmarshal(body, into)
}
