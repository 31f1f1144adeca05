// Command lambda runs nodekeeper's functions on AWS Lambda, behind a Function URL, EventBridge or SQS.
package main

import (
	"context"
	"log"

	"github.com/aws/aws-lambda-go/lambda"

	"github.com/nodekeeper/nodekeeper/internal/app/hosted"
)

func main() {
	functions, err := hosted.Handler(context.Background(), loginToEKS)
	if err != nil {
		log.Fatal(err)
	}
	lambda.Start(router{functions}.invoke)
}
