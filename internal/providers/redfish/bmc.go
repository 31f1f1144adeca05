package redfish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/stmcginnis/gofish"
	"github.com/stmcginnis/gofish/common"
	"github.com/stmcginnis/gofish/redfish"

	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// maxAnswer is far more than any system's description.
const maxAnswer = 1 << 20

// computerSystem has only the fields that are read. The library's own type fails on a whole system over one that is
// not, such as the link OperatingSystem.
type computerSystem struct {
	common.Entity
	UUID       string
	PowerState redfish.PowerState
	Actions    struct {
		Reset struct {
			Target string              `json:"target"`
			Allows []redfish.ResetType `json:"ResetType@Redfish.AllowableValues"`
			Info   string              `json:"@Redfish.ActionInfo"`
		} `json:"#ComputerSystem.Reset"`
	}
}

// withSystem finds the machine among the BMC's systems. It opens no session, because a BMC has few, and a crash would leave one open.
func (m *machine) withSystem(ctx context.Context, do func(*computerSystem) error) error {
	transport := &http.Transport{TLSClientConfig: m.tls, Proxy: http.ProxyFromEnvironment}
	defer transport.CloseIdleConnections()
	client, err := gofish.ConnectContext(ctx, gofish.ClientConfig{
		Endpoint: m.URL, Username: m.Username, Password: string(m.Password), BasicAuth: true,
		HTTPClient: &http.Client{Transport: oneBMC{transport, m.URL}},
	})
	if err != nil {
		return err
	}
	systems, err := common.GetCollectionObjects[computerSystem](client, "/redfish/v1/Systems")
	var reported []string
	for _, system := range systems {
		reported = append(reported, text.Cut(cmp.Or(system.UUID, "none"), 40))
	}
	// Another system in the same chassis may be unreadable, and that does not matter.
	systems = slices.DeleteFunc(systems, func(s *computerSystem) bool { return !m.Is(s.UUID) })
	switch {
	case len(systems) == 1:
		return do(systems[0])
	case len(systems) > 1:
		return fmt.Errorf("%w: %d of the BMC's systems have the uuid %s, so which is the machine is not known", provider.ErrRefused, len(systems), m.UUID)
	case err != nil:
		return err
	case len(reported) == 0:
		return errors.New("the BMC lists no system")
	}
	slices.Sort(reported)
	return fmt.Errorf("%w: the machine's uuid is %s, but the BMC's systems have %s: correct the list of Redfish machines", provider.ErrRefused, m.UUID, text.List(reported))
}

// oneBMC keeps the requests on one BMC, whatever links and redirects it gives, and bounds its answers.
type oneBMC struct {
	http.RoundTripper
	url string
}

func (b oneBMC) RoundTrip(req *http.Request) (*http.Response, error) {
	if "https://"+req.URL.Host != b.url || req.URL.Scheme != "https" {
		return nil, errors.New("the BMC points to another address")
	}
	// A BMC can take a second over each handshake, so the requests of one call share a connection.
	req = req.Clone(req.Context())
	req.Close = false
	resp, err := b.RoundTripper.RoundTrip(req)
	if err == nil {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxAnswer)
	}
	return resp, err
}

// explain boils one of the library's errors, which can contain a whole page, down to a line.
func (m *machine) explain(err error) error {
	if collection, ok := errors.AsType[*common.CollectionError](err); ok && !collection.Empty() {
		err = collection.Failures[slices.Min(slices.Collect(maps.Keys(collection.Failures)))]
	}
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	answer, ok := errors.AsType[*common.Error](err)
	switch {
	case errors.Is(err, provider.ErrRefused):
		return err
	case !ok || answer.HTTPReturnedStatusCode == 0:
		return errors.New(m.quote(err.Error()))
	}
	status, message := answer.HTTPReturnedStatusCode, answer.Message
	if len(answer.ExtendedInfos) > 0 {
		message = cmp.Or(answer.ExtendedInfos[0].Message, message)
	}
	cause := fmt.Sprintf("%d %s", status, m.quote(cmp.Or(message, http.StatusText(status))))
	if slices.Contains([]int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusMethodNotAllowed}, status) {
		return fmt.Errorf("%w: %s", provider.ErrRefused, cause)
	}
	return errors.New(cause)
}

// quote makes the BMC's words fit for a status.
func (m *machine) quote(message string) string {
	return text.Cut(text.Redact(message, string(m.Password)), 300)
}
