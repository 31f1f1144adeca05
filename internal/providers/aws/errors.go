package aws

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

const (
	// codeValidation is Auto Scaling's code for nearly everything that it turns down.
	codeValidation = "ValidationError"
	// maxText bounds AWS's words, which end up in statuses and Events, and can contain a long encoded message.
	maxText = 350
)

// codeOf returns the API's error code and message, if err has them.
func codeOf(err error) (code, message string) {
	if apiErr, ok := errors.AsType[smithy.APIError](err); ok {
		return apiErr.ErrorCode(), apiErr.ErrorMessage()
	}
	return "", ""
}

// statusOf returns the HTTP status in err, or 0 if there was no answer.
func statusOf(err error) int {
	if respErr, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return respErr.HTTPStatusCode()
	}
	return 0
}

func isRefusal(err error) bool {
	switch code, _ := codeOf(err); code {
	case "UnauthorizedOperation", "AccessDenied", "OperationNotPermitted", "UnsupportedOperation", codeValidation:
		return true
	case "ExpiredToken", "InvalidClientTokenId", "SignatureDoesNotMatch":
		return false // Fresh credentials, or a corrected clock, fix these.
	default:
		return statusOf(err) == http.StatusForbidden
	}
}

// explain boils one of the SDK's errors down to a line. It leaves out the API's request ID,
// so that the same fault gives the same text. It returns nil for nil.
func explain(what string, err error) error {
	switch {
	case err == nil:
		return nil
	case credentialsFailure(err) != nil:
		return fmt.Errorf("%s: get credentials: %s", what, oneLine(credentialsFailure(err).Error()))
	case isRefusal(err):
		return fmt.Errorf("%s: %w: %w", what, provider.ErrRefused, cause(err))
	default:
		return fmt.Errorf("%s: %w", what, cause(err))
	}
}

// credentialsFailure returns the failed call within a call, which was to STS or the metadata service.
// Its status and code are not the API's.
func credentialsFailure(err error) error {
	if outer, ok := errors.AsType[*smithy.OperationError](err); ok {
		if inner, ok := errors.AsType[*smithy.OperationError](outer.Err); ok {
			return inner
		}
	}
	return nil
}

func cause(err error) error {
	status := statusOf(err)
	if code, message := codeOf(err); code != "" && code != "UnknownError" {
		return errors.New(oneLine(code + ": " + message))
	}
	if status != 0 {
		return fmt.Errorf("unparsable answer with status %d %s", status, http.StatusText(status))
	}
	if sendErr, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok {
		return sendErr.Err
	}
	if canceled, ok := errors.AsType[*smithy.CanceledError](err); ok {
		return canceled.Err
	}
	return errors.New(oneLine(err.Error()))
}

func oneLine(message string) string {
	return fmt.Sprintf("%.*s", maxText, strings.Join(strings.Fields(text.Redact(message)), " "))
}
