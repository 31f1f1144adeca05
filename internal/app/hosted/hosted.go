// Package hosted is what the entry points of cloud functions share: the way to the cluster from outside it.
package hosted

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"golang.org/x/oauth2"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/transport"

	"github.com/nodekeeper/nodekeeper/internal/app"
	"github.com/nodekeeper/nodekeeper/internal/app/shipped"
	"github.com/nodekeeper/nodekeeper/internal/text"
)

// Login returns the tokens that a cloud's own Kubernetes accepts from the function's identity.
type Login func(context.Context) (oauth2.TokenSource, error)

// Handler serves the functions that NODEKEEPER_FUNCTIONS names, or else intake.
func Handler(ctx context.Context, login Login) (http.Handler, error) {
	a, err := app.New(ctx, func() (*rest.Config, error) { return cluster(ctx, login) }, app.Extensions{Providers: shipped.Providers})
	if err != nil {
		return nil, err
	}
	names := strings.Fields(strings.ReplaceAll(os.Getenv("NODEKEEPER_FUNCTIONS"), ",", " "))
	if len(names) == 0 {
		names = []string{"intake"}
	}
	return a.Handler(ctx, names...)
}

func cluster(ctx context.Context, login Login) (*rest.Config, error) {
	if path := os.Getenv("KUBECONFIG"); path != "" {
		cfg, err := clientcmd.BuildConfigFromFlags("", path)
		if err != nil {
			return nil, errors.New("KUBECONFIG: " + text.Redact(err.Error(), path))
		}
		return cfg, nil
	}
	server := strings.TrimSpace(os.Getenv("NODEKEEPER_KUBE_SERVER"))
	if !strings.HasPrefix(server, "https://") {
		return nil, errors.New("set NODEKEEPER_KUBE_SERVER to the API server's https:// URL, or set KUBECONFIG")
	}
	ca, err := base64.StdEncoding.DecodeString(strings.TrimSpace(os.Getenv("NODEKEEPER_KUBE_CA")))
	if err != nil {
		return nil, fmt.Errorf("NODEKEEPER_KUBE_CA must be the cluster's CA certificate in base64, as in a kubeconfig: %w", err)
	}
	tokens, err := login(ctx)
	if err != nil {
		return nil, err
	}
	cfg := &rest.Config{Host: server, TLSClientConfig: rest.TLSClientConfig{CAData: ca}}
	// A refused token is dropped, so a process that was frozen past its token's life recovers.
	cfg.Wrap(transport.ResettableTokenSourceWrapTransport(transport.NewCachedTokenSource(tokens)))
	return cfg, nil
}
