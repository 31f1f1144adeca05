// Package gcf runs nodekeeper's functions as a Google Cloud Run function, behind HTTP or Pub/Sub.
// `make gcf` makes it the root package of the source that is uploaded.
package gcf

import (
	"context"
	"log"

	_ "github.com/GoogleCloudPlatform/functions-framework-go/funcframework" // for go.sum: Google's generated main imports it
	"github.com/GoogleCloudPlatform/functions-framework-go/functions"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/nodekeeper/nodekeeper/internal/app/hosted"
)

// A bad setting ends the process here, so that it fails the deployment and not the first event.
func init() {
	handler, err := hosted.Handler(context.Background(), loginToGKE)
	if err != nil {
		log.Fatal(err)
	}
	// The framework's CloudEvent form cannot reply.
	functions.HTTP("Nodekeeper", unwrapPubSub(handler))
}

// loginToGKE asks for the email scope too, so that RBAC knows the service account by its address.
func loginToGKE(ctx context.Context) (oauth2.TokenSource, error) {
	return google.DefaultTokenSource(ctx, "https://www.googleapis.com/auth/cloud-platform", "https://www.googleapis.com/auth/userinfo.email")
}
