package gce

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"google.golang.org/api/compute/v1"
	"google.golang.org/api/googleapi"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

const (
	reasonNotFound = "notFound"
	// maxText bounds Google's words, which end up in statuses and Events.
	maxText = 350
)

// passing lists the reasons that come with the status 400 or 403, and yet can pass by themselves.
var passing = []string{"rateLimitExceeded", "userRateLimitExceeded", "quotaExceeded", "resourceNotReady", "resourceInUseByAnotherResource"}

// rejection returns the answer with an error status that is in err, or a zero one. Its reason is set only if it came in the API's own format.
func rejection(err error) (status int, reason, message string) {
	apiErr, ok := errors.AsType[*googleapi.Error](err)
	if !ok {
		return 0, "", ""
	}
	if len(apiErr.Errors) > 0 {
		reason = apiErr.Errors[0].Reason
	}
	return apiErr.Code, reason, apiErr.Message
}

// isGone reads the message, because a project that does not exist gives the same status and reason.
func (i instance) isGone(err error) bool {
	status, reason, message := rejection(err)
	return status == http.StatusNotFound && reason == reasonNotFound && strings.Contains(message, "/"+i.path()+"'")
}

// started returns the error of a call that starts an operation, which can have failed although the call has not.
func started(op *compute.Operation, err error) error {
	if err != nil || op.Error == nil || len(op.Error.Errors) == 0 {
		return err
	}
	return errors.New(op.Error.Errors[0].Code + ": " + op.Error.Errors[0].Message)
}

// explain boils one of the library's errors, which can run to a page, down to a line. It returns nil for nil.
func explain(what string, err error) error {
	if err == nil {
		return nil
	}
	status, reason, message := rejection(err)
	if status == 0 {
		return fmt.Errorf("%s: %s", what, oneLine(err.Error()))
	}
	cause := oneLine(strings.TrimSuffix(fmt.Sprintf("%d %s: %s", status, cmp.Or(reason, http.StatusText(status)), message), ": "))
	if (status == http.StatusBadRequest || status == http.StatusForbidden) && !slices.Contains(passing, reason) {
		return fmt.Errorf("%s: %w: %s", what, provider.ErrRefused, cause)
	}
	return fmt.Errorf("%s: %s", what, cause)
}

func oneLine(text string) string {
	return fmt.Sprintf("%.*s", maxText, strings.Join(strings.Fields(text), " "))
}
