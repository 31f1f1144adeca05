package e2e

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"
	signer "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

var lambdaRole = aws.Credentials{AccessKeyID: "test", SecretAccessKey: "test", SessionToken: "test"}

// eksAccepts signs the request in a token again, for the cluster "prod", and compares the signatures.
func eksAccepts(t *testing.T, token string) bool {
	encoded, prefixed := strings.CutPrefix(token, "k8s-aws-v1.")
	raw, _ := base64.RawURLEncoding.DecodeString(encoded)
	theirs, err := url.Parse(string(raw))
	if !prefixed || err != nil {
		return false
	}
	at, _ := time.Parse("20060102T150405Z", theirs.Query().Get("X-Amz-Date"))
	unsigned := &http.Request{Method: http.MethodGet, Header: http.Header{"X-K8s-Aws-Id": {"prod"}}, URL: &url.URL{
		Scheme: "https", Host: "sts.eu-west-1.amazonaws.com", Path: "/", RawQuery: "Action=GetCallerIdentity&Version=2011-06-15&X-Amz-Expires=60",
	}}
	ours, _, err := signer.NewSigner().PresignHTTP(t.Context(), lambdaRole, unsigned, fmt.Sprintf("%x", sha256.Sum256(nil)), "sts", "eu-west-1", at)
	return err == nil && ours == string(raw)
}

// lambdaRuntime is Lambda's Runtime API, with the built function at the other end.
type lambdaRuntime struct {
	*managedEndpoint
	t        *testing.T
	oneByOne sync.Mutex
	payloads chan []byte
	results  chan lambdaResult
}

type lambdaResult struct {
	failed bool
	body   string
}

func startLambda(t *testing.T, s *simulation.Simulation, account string, settings ...string) *lambdaRuntime {
	bootstrap := unzipBootstrap(t)
	l := &lambdaRuntime{t: t, payloads: make(chan []byte), results: make(chan lambdaResult, 1)}
	l.managedEndpoint = newManagedEndpoint(t, s, account, func(token string) bool { return eksAccepts(t, token) })
	mux, asking := http.NewServeMux(), make(chan struct{})
	started := sync.OnceFunc(func() { close(asking) })
	mux.HandleFunc("GET /2018-06-01/runtime/invocation/next", func(w http.ResponseWriter, r *http.Request) {
		started()
		select {
		case payload := <-l.payloads:
			w.Header().Set("Lambda-Runtime-Aws-Request-Id", "1")
			w.Header().Set("Lambda-Runtime-Deadline-Ms", strconv.FormatInt(time.Now().Add(time.Minute).UnixMilli(), 10))
			_, _ = w.Write(payload)
		case <-r.Context().Done():
		}
	})
	mux.HandleFunc("POST /2018-06-01/runtime/invocation/1/{how}", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		l.results <- lambdaResult{r.PathValue("how") == "error", string(body)}
		w.WriteHeader(http.StatusAccepted)
	})
	api := httptest.NewServer(mux)
	t.Cleanup(api.Close)
	function := runHosted(t, s, bootstrap, append(append(settings, l.settings...),
		"AWS_LAMBDA_RUNTIME_API="+api.Listener.Addr().String(), "NODEKEEPER_EKS_CLUSTER=prod", "AWS_REGION=eu-west-1", "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_SESSION_TOKEN=test"))
	cluster.Eventually(t, "the function to start", func() bool {
		function.MustBeRunning(t)
		select {
		case <-asking:
			return true
		default:
			return false
		}
	})
	return l
}

func unzipBootstrap(t *testing.T) string {
	archive, err := zip.OpenReader(hostedPackage(t, "lambda.zip"))
	require.NoError(t, err)
	defer archive.Close()
	require.Equal(t, "bootstrap", archive.File[0].Name)
	packed, err := archive.File[0].Open()
	require.NoError(t, err)
	program, err := io.ReadAll(packed)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "bootstrap")
	require.NoError(t, os.WriteFile(path, program, archive.File[0].Mode()))
	return path
}

func (l *lambdaRuntime) invoke(payload any) lambdaResult {
	l.oneByOne.Lock()
	defer l.oneByOne.Unlock()
	encoded, _ := json.Marshal(payload)
	for payloads := l.payloads; ; payloads = nil {
		select {
		case payloads <- encoded:
		case result := <-l.results:
			return result
		case <-l.t.Context().Done():
			return lambdaResult{failed: true}
		}
	}
}

// ServeHTTP is the Function URL.
func (l *lambdaRuntime) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	in := events.LambdaFunctionURLRequest{Version: "2.0", Headers: map[string]string{}, Body: base64.StdEncoding.EncodeToString(body), IsBase64Encoded: true}
	in.RequestContext.HTTP.Method = r.Method
	for name := range r.Header {
		in.Headers[strings.ToLower(name)] = r.Header.Get(name)
	}
	var out events.LambdaFunctionURLResponse
	if result := l.invoke(in); result.failed || json.Unmarshal([]byte(result.body), &out) != nil {
		http.Error(w, result.body, http.StatusBadGateway)
		return
	}
	for name, value := range out.Headers {
		w.Header().Set(name, value)
	}
	w.WriteHeader(out.StatusCode)
	_, _ = io.WriteString(w, out.Body)
}

func TestLambdaDrainsANodeBehindItsURL(t *testing.T) {
	s := simulation.Live(t)
	functionURL := httptest.NewServer(startLambda(t, s, "nodekeeper", "NODEKEEPER_FUNCTIONS=all"))
	t.Cleanup(functionURL.Close)
	drainThrough(t, s, functionURL.URL)
}

func eventBridgeEvent(kind, detail string) json.RawMessage {
	return fmt.Appendf(nil, `{"version": "0", "id": "1", "source": "aws.ec2", "detail-type": %q, "time": %q, "detail": %s}`, kind, time.Now().Format(time.RFC3339), detail)
}

func TestLambdaTakesEventBridgeAndSQS(t *testing.T) {
	s := simulation.Bare(t)
	for i, name := range []string{"spot", "on-the-bus", "queued-notice", "queued-request", "stale", "unreadable"} {
		s.Add(t, build.Node(name, build.With(func(n *corev1.Node) { n.Spec.ProviderID = fmt.Sprint("aws:///eu-west-1a/i-", i) })))
	}
	l := startLambda(t, s, "nodekeeper-intake")
	l.unreadable.Store("unreadable")

	assert.False(t, l.invoke(eventBridgeEvent("EC2 Spot Instance Interruption Warning", `{"instance-id": "i-0"}`)).failed)
	assert.False(t, l.invoke(eventBridgeEvent("io.nodekeeper.drain-requested", `{"node": "on-the-bus"}`)).failed)
	assert.True(t, l.invoke(eventBridgeEvent("io.nodekeeper.drain-requested", `{"node": "unreadable"}`)).failed, "so that Lambda tries again")

	result := l.invoke(events.SQSEvent{Records: []events.SQSMessage{
		{MessageId: "a", Body: string(eventBridgeEvent("EC2 Instance Rebalance Recommendation", `{"instance-id": "i-2"}`))},
		{MessageId: "b", Body: requestToDrain("unreadable")},
		{MessageId: "c", Body: "not JSON"},
		{MessageId: "d", Body: requestToDrain("stale"), Attributes: map[string]string{"SentTimestamp": "1600000000000"}},
		{MessageId: "e", Body: requestToDrain("queued-request"), Attributes: map[string]string{"SentTimestamp": fmt.Sprint(time.Now().UnixMilli())}},
	}})
	assert.JSONEq(t, `{"batchItemFailures": [{"itemIdentifier": "b"}]}`, result.body)
	assert.ElementsMatch(t, []string{"spot", "on-the-bus", "queued-notice", "queued-request"}, nodesAskedFor(t, s))
}
