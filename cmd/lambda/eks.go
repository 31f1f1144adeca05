package main

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"golang.org/x/oauth2"
)

// tokenLife is well within the 15 minutes for which EKS accepts a token.
const tokenLife = 10 * time.Minute

func loginToEKS(ctx context.Context) (oauth2.TokenSource, error) {
	cluster := os.Getenv("NODEKEEPER_EKS_CLUSTER")
	if cluster == "" {
		return nil, errors.New("set NODEKEEPER_EKS_CLUSTER to the EKS cluster's name")
	}
	cfg, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		return nil, err
	}
	// EKS goes by the URL's date and not by its expiry, but wants one there.
	headers := sts.WithAPIOptions(smithyhttp.SetHeaderValue("x-k8s-aws-id", cluster), smithyhttp.SetHeaderValue("X-Amz-Expires", "60"))
	return eksTokens{sts.NewPresignClient(sts.NewFromConfig(cfg, headers))}, nil
}

// eksTokens are signed requests for the caller's identity, which EKS sends to STS. Making one takes no call.
type eksTokens struct{ signer *sts.PresignClient }

func (e eksTokens) Token() (*oauth2.Token, error) {
	signed, err := e.signer.PresignGetCallerIdentity(context.Background(), &sts.GetCallerIdentityInput{})
	if err != nil {
		return nil, fmt.Errorf("signing in to EKS: %w", err)
	}
	return &oauth2.Token{
		AccessToken: "k8s-aws-v1." + base64.RawURLEncoding.EncodeToString([]byte(signed.URL)),
		// Round drops the monotonic clock, which may stand still while Lambda has the process frozen.
		Expiry: time.Now().Add(tokenLife).Round(0),
	}, nil
}
