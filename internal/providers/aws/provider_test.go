package aws_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/internal/providers/aws"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// The tests in this file script the answers that moto never gives.

const missing = "i-00000000000000000"

var node = provider.Node{ProviderID: "aws:///us-east-1a/i-1"}

func configFor(endpoint string) sdk.Config {
	return sdk.Config{
		Region:           "us-east-1",
		BaseEndpoint:     &endpoint,
		Credentials:      credentials.NewStaticCredentialsProvider("test", "test", ""),
		RetryMaxAttempts: 5, // As AWS_MAX_ATTEMPTS would set it. The provider must overrule it.
	}
}

func connect(t *testing.T, api http.Handler) *aws.Provider {
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	p, err := aws.NewFromConfig(configFor(server.URL))
	require.NoError(t, err)
	return p
}

// script returns a provider whose requests get these answers in turn, and must use them all.
func script(t *testing.T, answers ...http.HandlerFunc) *aws.Provider {
	var asked atomic.Int64
	t.Cleanup(func() { assert.EqualValues(t, len(answers), asked.Load(), "requests") })
	return connect(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if n := int(asked.Add(1)); n <= len(answers) {
			answers[n-1](w, r)
		}
	}))
}

// expect checks a request's parameters before it is answered.
func expect(t *testing.T, want url.Values, answer http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		assert.NoError(t, r.ParseForm())
		for key := range want {
			assert.Equal(t, want[key], r.Form[key], key)
		}
		answer(w, r)
	}
}

func xml(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/xml")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func instanceError(status int, code string) http.HandlerFunc {
	return xml(status, "<Response><Errors><Error><Code>"+code+"</Code><Message>the\nreason</Message></Error></Errors><RequestID>1</RequestID></Response>")
}

func groupError(status int, code, message string) http.HandlerFunc {
	return xml(status, "<ErrorResponse><Error><Code>"+code+"</Code><Message>"+message+"</Message></Error></ErrorResponse>")
}

func result(action, content string) http.HandlerFunc {
	return xml(200, fmt.Sprintf("<%[1]sResponse><%[1]sResult>%s</%[1]sResult></%[1]sResponse>", action, content))
}

func instance(state, extra string) http.HandlerFunc {
	return xml(200, "<DescribeInstancesResponse><reservationSet><item><instancesSet><item><instanceId>i-1</instanceId>"+
		"<instanceState><name>"+state+"</name></instanceState>"+extra+"</item></instancesSet></item></reservationSet></DescribeInstancesResponse>")
}

// group describes the group "web", whose instances i-1, i-2... are in the given lifecycle states.
func group(desired int, extra string, lifecycles ...string) http.HandlerFunc {
	var members strings.Builder
	for n, lifecycle := range lifecycles {
		fmt.Fprintf(&members, "<member><InstanceId>i-%d</InstanceId><AvailabilityZone>us-east-1a</AvailabilityZone><LifecycleState>%s</LifecycleState></member>", n+1, lifecycle)
	}
	return result("DescribeAutoScalingGroups", fmt.Sprintf("<AutoScalingGroups><member><AutoScalingGroupName>web</AutoScalingGroupName>"+
		"<DesiredCapacity>%d</DesiredCapacity>%s<Instances>%s</Instances></member></AutoScalingGroups>", desired, extra, &members))
}

func TestARegionIsRequired(t *testing.T) {
	_, err := aws.NewFromConfig(sdk.Config{})
	assert.EqualError(t, err, "no AWS region is configured: set AWS_REGION")
}

// net/http reads on past the end of a request's body, and may do so after the answer has begun to arrive.
// If that read fails, it drops the connection, and the rest of the answer with it.
func TestARequestsBodyEndsCleanlyAfterItsAnswer(t *testing.T) {
	var bodies []io.Reader
	cfg := configFor("http://127.0.0.1")
	cfg.HTTPClient = smithyhttp.ClientDoFunc(func(r *http.Request) (*http.Response, error) {
		bodies = append(bodies, r.Body)
		answer := httptest.NewRecorder()
		instance("running", "")(answer, r)
		return answer.Result(), nil
	})
	p, err := aws.NewFromConfig(cfg)
	require.NoError(t, err)
	_, err = p.Lookup(t.Context(), node)
	require.NoError(t, err)
	_, _ = p.Pool(t.Context(), "web")

	require.Len(t, bodies, 2, "one request to each API")
	for _, body := range bodies {
		_, err := io.Copy(io.Discard, body)
		assert.NoError(t, err)
	}
}

func TestStatesInBetweenAreChanging(t *testing.T) {
	for _, name := range []string{"pending", "stopping", "shutting-down", "yet-to-be-invented"} {
		m, err := script(t, instance(name, "")).Lookup(t.Context(), node)
		require.NoError(t, err)
		assert.Equal(t, provider.Machine{State: provider.Changing, ID: "i-1", Detail: name}, m)
	}
}

func TestSomeInstancesCannotBeStopped(t *testing.T) {
	for _, kind := range []string{"<rootDeviceType>instance-store</rootDeviceType>", "<instanceLifecycle>spot</instanceLifecycle>"} {
		m, err := script(t, instance("running", kind)).Lookup(t.Context(), node)
		require.NoError(t, err)
		assert.Equal(t, []provider.Operation{provider.PowerOff}, m.Cannot)
	}
}

func TestAnInstanceThatMayHaveHibernatedIsNotStopped(t *testing.T) {
	const configured = "<hibernationOptions><configured>true</configured></hibernationOptions>"
	reason := func(code string) string { return "<stateReason><code>" + code + "</code></stateReason>" }
	for details, want := range map[string]provider.State{
		reason("Client.UserInitiatedHibernate"):             provider.Changing,
		reason("Server.SpotInstanceShutdown") + configured:  provider.Changing,
		reason("Server.SpotInstanceShutdown"):               provider.Stopped,
		reason("Client.UserInitiatedShutdown") + configured: provider.Stopped,
	} {
		m, err := script(t, instance("stopped", details)).Lookup(t.Context(), node)
		require.NoError(t, err)
		assert.Equal(t, want, m.State, details)
	}
}

func TestNotFoundIsGoneOnlyInAZoneOfTheRegion(t *testing.T) {
	for id, gone := range map[string]bool{
		"aws:///us-east-1a/i-1":       true,
		"aws://us-east-1a/i-1":        true,
		"aws:///us-east-1-bos-1a/i-1": true,
		"aws:///i-1":                  false,
		"aws:////i-1":                 false,
	} {
		m, err := script(t, instanceError(400, "InvalidInstanceID.NotFound")).Lookup(t.Context(), provider.Node{ProviderID: id})
		assert.Equal(t, gone, m.State == provider.Gone, id)
		assert.Equal(t, gone, err == nil, id)
	}
}

func TestAnEmptyListIsNotGone(t *testing.T) {
	_, err := script(t, xml(200, "<DescribeInstancesResponse><reservationSet/></DescribeInstancesResponse>")).Lookup(t.Context(), node)
	assert.EqualError(t, err, "look up i-1: the answer does not mention it")
}

func TestErrors(t *testing.T) {
	for want, answer := range map[string]http.HandlerFunc{
		"refused: UnauthorizedOperation: the reason":  instanceError(403, "UnauthorizedOperation"),
		"refused: OperationNotPermitted: the reason":  instanceError(400, "OperationNotPermitted"),
		"RequestLimitExceeded: the reason":            instanceError(503, "RequestLimitExceeded"),
		"IncorrectInstanceState: the reason":          instanceError(400, "IncorrectInstanceState"),
		"ExpiredToken: the reason":                    instanceError(403, "ExpiredToken"),
		"unparsable answer with status 404 Not Found": xml(404, "<html>Not Found</html>"),
	} {
		assert.EqualError(t, script(t, answer).Restart(t.Context(), node), "reboot i-1: "+want)
	}
}

func TestACredentialsFailureIsNamedAndIsNoRefusal(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	cfg := configFor(server.URL)
	cfg.Credentials = sdk.CredentialsProviderFunc(func(context.Context) (sdk.Credentials, error) {
		denied := &smithy.GenericAPIError{Code: "AccessDenied", Message: "no"}
		return sdk.Credentials{}, &smithy.OperationError{ServiceID: "STS", OperationName: "AssumeRole", Err: denied}
	})
	p, err := aws.NewFromConfig(cfg)
	require.NoError(t, err)
	assert.EqualError(t, p.Restart(t.Context(), node), "reboot i-1: get credentials: operation error STS: AssumeRole, api error AccessDenied: no")
}

func TestPoolCountsOrdersAndStandbyButNotLeavers(t *testing.T) {
	pool, err := script(t, group(3, "", "InService", "Pending:Wait", "Standby", "Terminating:Wait", "Detaching")).Pool(t.Context(), "web")
	require.NoError(t, err)
	assert.Equal(t, 4, pool.Size)
	assert.Equal(t, []string{"aws:///us-east-1a/i-1", "aws:///us-east-1a/i-2", "aws:///us-east-1a/i-3"}, pool.ProviderIDs)
}

func TestAGroupMayBeOnALaterPage(t *testing.T) {
	empty := result("DescribeAutoScalingGroups", "<AutoScalingGroups/><NextToken>more</NextToken>")
	pool, err := script(t, empty, expect(t, url.Values{"NextToken": {"more"}}, group(1, "", "InService"))).Pool(t.Context(), "web")
	require.NoError(t, err)
	assert.Equal(t, 1, pool.Size)
}

func TestAGroupThatTerminatesInstancesByItselfIsWarnedOf(t *testing.T) {
	const zones = "<AvailabilityZones><member>us-east-1a</member><member>us-east-1b</member></AvailabilityZones>"
	pool, err := script(t, group(0, zones)).Pool(t.Context(), "web")
	require.NoError(t, err)
	require.Len(t, pool.Warnings, 2)
	assert.Contains(t, pool.Warnings[0], "may replace an instance while it reboots")
	assert.Contains(t, pool.Warnings[1], "may terminate an instance that is not drained")

	const suspended = "<SuspendedProcesses><member><ProcessName>ReplaceUnhealthy</ProcessName></member><member><ProcessName>AZRebalance</ProcessName></member></SuspendedProcesses>"
	pool, err = script(t, group(0, zones+suspended+"<MaxInstanceLifetime>0</MaxInstanceLifetime><CapacityRebalance>false</CapacityRebalance>")).Pool(t.Context(), "web")
	require.NoError(t, err)
	assert.Empty(t, pool.Warnings)

	pool, err = script(t, group(0, suspended+"<MaxInstanceLifetime>86400</MaxInstanceLifetime><CapacityRebalance>true</CapacityRebalance>")).Pool(t.Context(), "web")
	require.NoError(t, err)
	require.Len(t, pool.Warnings, 2)
	assert.Contains(t, pool.Warnings[0], "maximum instance lifetime")
	assert.Contains(t, pool.Warnings[1], "Capacity Rebalancing")
}

func TestAPowerOffSkipsTheGuestsShutdown(t *testing.T) {
	p := script(t, expect(t, url.Values{"Force": {"true"}, "SkipOsShutdown": {"true"}}, xml(200, "<StopInstancesResponse/>")))
	assert.NoError(t, p.PowerOff(t.Context(), node))
}

func TestGrowAllowsForStandby(t *testing.T) {
	p := script(t, group(1, "", "InService", "Standby"), expect(t, url.Values{"DesiredCapacity": {"2"}}, result("SetDesiredCapacity", "")))
	assert.NoError(t, p.Grow(t.Context(), "web", 3))
}

func TestAWeightedGroupIsRefused(t *testing.T) {
	for _, weights := range []string{
		"<DesiredCapacityType>vcpu</DesiredCapacityType>",
		"<MixedInstancesPolicy><LaunchTemplate><Overrides><member><WeightedCapacity>4</WeightedCapacity></member></Overrides></LaunchTemplate></MixedInstancesPolicy>",
	} {
		assert.ErrorIs(t, script(t, group(8, weights)).Grow(t.Context(), "web", 9), provider.ErrRefused)
	}
}

func TestRemove(t *testing.T) {
	member, leaver := group(1, "", "InService"), group(0, "", "Terminating:Wait")
	invalid := groupError(400, "ValidationError", "no")
	for name, tc := range map[string]struct {
		answers []http.HandlerFunc
		want    error
	}{
		"already terminating":         {[]http.HandlerFunc{leaver}, nil},
		"left, and shutting down":     {[]http.HandlerFunc{group(0, ""), instance("shutting-down", "")}, nil},
		"loses to a concurrent call":  {[]http.HandlerFunc{member, invalid, leaver}, nil},
		"at the group's minimum size": {[]http.HandlerFunc{member, invalid, member}, provider.ErrRefused},
	} {
		t.Run(name, func(t *testing.T) {
			assert.ErrorIs(t, script(t, tc.answers...).Remove(t.Context(), "web", node), tc.want)
		})
	}
}

func TestATokenCompletesTheHookOfANodeThatHasGone(t *testing.T) {
	p := script(t, expect(t, url.Values{"LifecycleActionToken": {"t"}, "InstanceId": nil}, result("CompleteLifecycleAction", "")))
	assert.NoError(t, p.CompleteHook(t.Context(), provider.Node{Name: "a"}, provider.Hook{Pool: "web", Name: "drain", Token: "t"}))
}

func TestOtherValidationErrorsDoNotEndAHook(t *testing.T) {
	err := script(t, groupError(400, "ValidationError", "no such group")).CompleteHook(t.Context(), node, provider.Hook{Pool: "web", Name: "drain"})
	assert.EqualError(t, err, "complete hook drain of group web: refused: ValidationError: no such group")
}

func TestAQueuesErrorQuotesNoSecretOfItsURL(t *testing.T) {
	const queue = "https://me:hunter2@sqs.invalid/1/notices?key=hunter2"
	p := connect(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusNotFound)
		_, _ = io.WriteString(w, `{"__type": "InvalidAddress", "message": "The address `+queue+` is not valid."}`)
	}))
	assert.EqualError(t, p.ReadQueue(t.Context(), queue, nil), "receive messages: InvalidAddress: The address https://sqs.invalid/1/notices is not valid.")
}
