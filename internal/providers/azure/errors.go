package azure

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// maxText bounds Azure's words, which end up in statuses and Events.
const maxText = 350

// rejection is an answer with an error status. Its code is set only if it came in Resource Manager's own format.
type rejection struct {
	status        int
	code, message string
}

// parse returns the rejection in err, or a zero one. It passes over the SDK's ErrorCode,
// which takes anything called "code" in any JSON or XML, and so would believe a gateway's 404.
func parse(err error) rejection {
	respErr, ok := errors.AsType[*azcore.ResponseError](err)
	if !ok || respErr.RawResponse == nil {
		return rejection{}
	}
	var body struct {
		Error struct {
			Code    string `json:"code"`
			Message string `json:"message"`
		} `json:"error"`
	}
	if payload, err := runtime.Payload(respErr.RawResponse); err == nil {
		_ = json.Unmarshal(payload, &body) // Any other format leaves the code empty.
	}
	code := cmp.Or(respErr.RawResponse.Header.Get("x-ms-error-code"), body.Error.Code)
	return rejection{status: respErr.StatusCode, code: code, message: body.Error.Message}
}

// isGone leaves out ResourceGroupNotFound and SubscriptionNotFound, which more likely mean wrong credentials.
func (r rejection) isGone() bool {
	return r.status == http.StatusNotFound &&
		(r.code == "ResourceNotFound" || r.code == "NotFound" || r.code == "ParentResourceNotFound")
}

// isInactive recognises the answer to a write on a scale set's VM that is deleted or being deleted. It may still be running.
func (r rejection) isInactive() bool {
	return r.status == http.StatusBadRequest && r.code == "InvalidParameter" && strings.Contains(r.message, "is not an active Virtual Machine Scale Set VM")
}

// isRefusal takes only a lock among the conflicts: the others pass when the operation in the way ends.
func (r rejection) isRefusal() bool {
	return r.status == http.StatusBadRequest || r.status == http.StatusForbidden || r.code == "ScopeLocked"
}

func (r rejection) String() string {
	text := fmt.Sprintf("%d %s", r.status, cmp.Or(r.code, http.StatusText(r.status)))
	if r.message != "" {
		text += ": " + r.message
	}
	return oneLine(text)
}

// explain boils one of the SDK's errors, which run to a page, down to a line.
func explain(err error) error {
	switch r := parse(err); {
	case r.isRefusal():
		return fmt.Errorf("%w: %s", provider.ErrRefused, r)
	case r.status != 0:
		return errors.New(r.String())
	case errors.Is(err, context.DeadlineExceeded):
		return context.DeadlineExceeded
	case strings.Contains(err.Error(), "\n"):
		return errors.New(oneLine(err.Error()))
	default:
		return err
	}
}

// oneLine also drops the rows of dashes that the SDK draws in its errors.
func oneLine(text string) string {
	return fmt.Sprintf("%.*s", maxText, strings.Join(strings.Fields(strings.ReplaceAll(text, "----", "")), " "))
}
