package install_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/internal/app/settings"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
	"github.com/nodekeeper/nodekeeper/test/harness/manual"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// onEC2 gives the simulation three nodes whose machines are instances in moto, and returns what stops one.
func onEC2(t *testing.T, s *simulation.Simulation) (stop func(node string)) {
	moto := httputil.NewSingleHostReverseProxy(cloud.StartMoto(t))
	var nodeOf sync.Map
	account := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		moto.ServeHTTP(w, r)
		form, _ := url.ParseQuery(string(body))
		if node, known := nodeOf.Load(form.Get("InstanceId.1")); known && form.Get("Action") == "RebootInstances" && !form.Has("DryRun") {
			s.Reboot(node.(string))
		}
	}))
	t.Cleanup(account.Close)
	s.Settings = []string{"AWS_ENDPOINT_URL=" + account.URL, "AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test"}

	api := ec2.NewFromConfig(aws.Config{Region: "eu-west-1", BaseEndpoint: &account.URL, Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")})
	instances := map[string]string{}
	for _, name := range simulation.Names("worker", 3) {
		out, err := api.RunInstances(t.Context(), &ec2.RunInstancesInput{ImageId: new("ami-12345678"), MinCount: new(int32(1)), MaxCount: new(int32(1))})
		require.NoError(t, err)
		instances[name] = *out.Instances[0].InstanceId
		nodeOf.Store(instances[name], name)
		s.Nodes([]string{name}, build.With(func(n *corev1.Node) { n.Spec.ProviderID = "aws:///eu-west-1a/" + instances[name] }))
	}
	return func(node string) {
		s.Partition(node)
		_, err := api.StopInstances(t.Context(), &ec2.StopInstancesInput{InstanceIds: []string{instances[node]}})
		require.NoError(t, err)
	}
}

// kwok starts no container, so nodekeeper runs beside the cluster, with the settings that the chart makes of the page's values.
func TestGettingStartedOnAWS(t *testing.T) {
	s, receiver := simulation.Own(t), functiontest.NewReceiver(t, "127.0.0.1")
	stop := onEC2(t, s)
	s.Volume("db")
	s.Place(build.StatefulSet("db", build.Claim("db")), 1, "worker-2")
	s.AwaitAttached("db")

	cover := filepath.Join(t.TempDir(), "cover.yaml")
	names := strings.NewReplacer("generic+https://hooks.example.com/on-call", receiver.URL, "shop/", "default/", "--filename cover.yaml", "--filename "+cover)
	page := names.Replace(manual.Pages(t)[cluster.Path("docs/get-started.md")])
	files := manual.Blocks(page, "yaml")
	require.NoError(t, os.WriteFile(cover, []byte(files[2]), 0o600))
	run := func(command string) string {
		require.Contains(t, page, command+"\n")
		words := strings.Fields(command)
		if words[0] == "kubectl" {
			return s.Kubectl(t, words[1:]...)
		}
		out, err := s.Command(t, cluster.Binary(t), words[1:]...).CombinedOutput()
		require.NoError(t, err, string(out))
		return string(out)
	}

	m := chart(t, cluster.Namespace, files[1])
	assert.Contains(t, m.of("ServiceAccount").named("nodekeeper")[0].GetAnnotations(), "eks.amazonaws.com/role-arn")
	apply(t, s.Cluster, m.named(settings.ConfigMap))
	for name, value := range at[corev1.ConfigMap](t, m.named(settings.ConfigMap)[0]).Data {
		s.Settings = append(s.Settings, name+"="+value)
	}
	for name, value := range at[corev1.Secret](t, m.of("Secret").named("nodekeeper-notify")[0]).Data {
		s.Settings = append(s.Settings, name+"="+string(value))
	}
	s.Run()
	s.Guard()

	run("kubectl apply --filename " + cover)
	assert.Contains(t, run("nodekeeper check --wait 2m"), "1 stateful workload would move after a power cut")
	assert.Contains(t, run("nodekeeper drain worker-3 --then Reboot"), "worker-3: Completed")
	assert.Contains(t, run("nodekeeper why pod/default/db-0"), "it moves as soon as its machine is proven off")

	stop("worker-2")
	moved := s.AwaitAttached("db", "worker-2")
	cluster.Eventually(t, "word that the outage has ended", func() bool { return receiver.Count("recovered: Outage of worker-2") > 0 })
	assert.Regexp(t, `db-0: down for \S+; moved to `+moved, run("nodekeeper history worker-2"))
	assert.Zero(t, receiver.Count("needs a person"))
}
