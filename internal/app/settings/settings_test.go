package settings

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

func TestSettingsAreReadAsPeopleWriteThem(t *testing.T) {
	got, err := Load(Environ([]string{
		"NODEKEEPER_MAX_UNAVAILABLE=\ufeff 25 %\r", "NODEKEEPER_PROVIDER=Static\r\n", "NODEKEEPER_DRY_RUN='Yes'", "NODEKEEPER_REAP_AFTER=1H 30M",
		"NODEKEEPER_GUARD_ALLOW='Alice' ,\n'system:serviceaccount:a:b'", "NODEKEEPER_INTAKE_THEN=reboot, delete-node", "NODEKEEPER_REPAIR_AFTER=",
		"NODEKEEPER_GUARD_SERVICE_PORT=443", "NODEKEEPER_PORT=tcp://10.96.0.9:80", // Kubernetes sets these for Services
	}))
	require.NoError(t, err)

	want, _ := Load(nil)
	want.MaxUnavailable, want.ProviderName, want.DryRun, want.ReapAfter = intstr.FromString("25%"), "static", true, 90*time.Minute
	want.GuardAllow = []string{"Alice", "system:serviceaccount:a:b"}
	want.IntakeThen = []v1alpha1.Then{v1alpha1.ThenHold, v1alpha1.ThenReboot, v1alpha1.ThenDeleteNode}
	assert.Equal(t, want, got)
}

func TestABadSettingIsNamedWithItsFix(t *testing.T) {
	const count = "write a whole number of nodes, such as 3, or a whole percentage of up to 100%, such as 10%"
	const url = "write a URL that begins with http:// or https:// and has no spaces"
	for setting, want := range map[string]string{
		"NODEKEEPER_MAX_UNAVAILABLE=110%":   `NODEKEEPER_MAX_UNAVAILABLE="110%": ` + count,
		"NODEKEEPER_MAX_UNAVAILABLE=0.1":    `NODEKEEPER_MAX_UNAVAILABLE="0.1": ` + count,
		"NODEKEEPER_MAX_UNAVAILABLE=1 0":    `NODEKEEPER_MAX_UNAVAILABLE="1 0": ` + count,
		"NODEKEEPER_REAP_AFTER=60":          `NODEKEEPER_REAP_AFTER="60": write a duration with its unit, such as 90s, 5m or 2h, from 0s to a year`,
		"NODEKEEPER_DRY_RUN=true # for now": `NODEKEEPER_DRY_RUN="true # for now": write true or false`,
		"NODEKEEPER_GUARD_SCOPE=some":       `NODEKEEPER_GUARD_SCOPE="some": write one of all, orphans`,
		"NODEKEEPER_PROVIDER=http":          "NODEKEEPER_PROVIDER=http needs NODEKEEPER_HTTP_URL",
		"NODEKEEPER_CLUSTER=edge":           "set both NODEKEEPER_CLUSTER and NODEKEEPER_CLUSTER_KUBECONFIG, or neither",
		"NODEKEEPER_DRYRUN=true":            `"NODEKEEPER_DRYRUN" is not a setting: did you mean NODEKEEPER_DRY_RUN?`,
		"nodekeeper_dry_run=true":           `"nodekeeper_dry_run" is not a setting: did you mean NODEKEEPER_DRY_RUN?`,
		"\ufeffNODEKEEPER_DRY_RUN=true":     `"\ufeffNODEKEEPER_DRY_RUN" is not a setting: did you mean NODEKEEPER_DRY_RUN?`,
		"NODEKEEPER_GUARD_ALLOW=al # ops":   `NODEKEEPER_GUARD_ALLOW="al # ops": write only names, with commas between`,
		"PORT=http":                         `PORT="http": write a whole number from 1 to 65535`,
		"K_SINK=broker.local":               `K_SINK: ` + url,
		"K_SINK=http://:8080":               `K_SINK: ` + url,
		"K_SINK=http://broker/ # default":   `K_SINK: ` + url,
		"NODEKEEPER_REPAIR_AFTER=1 5m":      `NODEKEEPER_REPAIR_AFTER="1 5m": write a duration with its unit, such as 90s, 5m or 2h, from 1s to a year`,
		"NODEKEEPER_GUARD_ALLOW=- al":       `NODEKEEPER_GUARD_ALLOW="- al": write only names, with commas between`,
		"NODEKEEPER_GUARD_ALLOW=al;bo":      `NODEKEEPER_GUARD_ALLOW="al;bo": write only names, with commas between`,
		"NODEKEEPER_LIFECYCLE_HOOKS=a b":    `NODEKEEPER_LIFECYCLE_HOOKS="a b": write only names, with commas between`,
	} {
		_, err := Load(Environ([]string{setting}))
		assert.EqualError(t, err, want)
	}
}

func TestAKnownNameWithSomethingAddedOrLeftOutIsRefused(t *testing.T) {
	for name, meant := range map[string]string{
		"NODEKEEPER_DRY_RUN_MODE":          "NODEKEEPER_DRY_RUN",
		"NODEKEEPER_ENABLE_DRYRUN":         "NODEKEEPER_DRY_RUN",
		"NODEKEEPER_DRY":                   "NODEKEEPER_DRY_RUN",
		"NODE_KEEPER_DRY_RUN_ONLY":         "NODEKEEPER_DRY_RUN",
		"MY_NODEKEEPER_DRY_RUN":            "NODEKEEPER_DRY_RUN",
		"nodekeeper.dry-run.enabled":       "NODEKEEPER_DRY_RUN",
		"DRY_RUN":                          "NODEKEEPER_DRY_RUN",
		"dryRun":                           "NODEKEEPER_DRY_RUN",
		"MAX_UNAVAILABLE":                  "NODEKEEPER_MAX_UNAVAILABLE",
		"NODEKEEPER_MAX_NODES_UNAVAILABLE": "NODEKEEPER_MAX_UNAVAILABLE",
		"NODEKEEPER_FENCE":                 "NODEKEEPER_AUTO_FENCE",
		"NODEKEEPER_REPAIR_AFTER_SECONDS":  "NODEKEEPER_REPAIR_AFTER",
		"NODEKEEPER_REPAIR_PER_HOUR":       "NODEKEEPER_REPAIR_MAX_PER_HOUR",
	} {
		_, err := Load(map[string]string{name: "true"})
		assert.EqualError(t, err, `"`+name+`" is not a setting: did you mean `+meant+"?")
	}
}

func TestOtherProgramsVariablesAreLeftAlone(t *testing.T) {
	environ := []string{
		"NODEKEEPER_EKS_CLUSTER=a", "NODEKEEPER_FUNCTIONS=a", "NODEKEEPER_KUBE_SERVER=a", "NODEKEEPER_KUBE_CA=a",
		"NODEKEEPER_RACK_URL=a", "NODEKEEPER_VERSION=a", "NODEKEEPER=a", "NAMESPACE=a", "LOG_LEVEL=a", "PROMETHEUS_URL=a",
	}
	// Kubernetes sets these for each Service in the namespace.
	for _, service := range []string{"NODEKEEPER", "NODEKEEPER_GUARD", "NODEKEEPER_METRICS", "NODEKEEPER_DRY_RUN", "NODEKEEPER_PROVIDER_00001_PRIVATE"} {
		for _, link := range []string{
			"_SERVICE_HOST=10.96.0.9", "_SERVICE_PORT=80", "_SERVICE_PORT_HTTP=80", "_PORT=tcp://10.96.0.9:80",
			"_PORT_80_TCP=tcp://10.96.0.9:80", "_PORT_80_TCP_PROTO=tcp", "_PORT_80_TCP_PORT=80", "_PORT_53_UDP_ADDR=10.96.0.9",
		} {
			environ = append(environ, service+link)
		}
	}
	_, err := Load(Environ(environ))
	assert.NoError(t, err)
}

func TestNoErrorQuotesASecret(t *testing.T) {
	const secret = "hunter2"
	for _, setting := range []string{
		"NODEKEEPER_PROMETHEUS_URL=me:hunter2@prometheus:9090", "NODEKEEPER_HTTP_URL=https://me:hunter2%@bmc", "NODEKEEPER_SQS_URL=sqs/hunter2",
		"K_SINK=htp://broker?key=hunter2", `K_CE_OVERRIDES={"extensions": {"key": "hunter2"}`,
		"NODEKEEPER_DRY_RUN=true NODEKEEPER_HTTP_TOKEN=hunter2", "NODEKEEPER_INTAKE_THEN=Hold\nNODEKEEPER_HTTP_TOKEN=hunter2",
		"NODEKEEPER_CLUSTER=https://me:hunter2@edge", "NODEKEEPER_HTTP_TOKEN: hunter2",
		"NODEKEEPER_REDFISH_MACHINES_FILE=username: me\npassword: hunter2", `NODEKEEPER_CLUSTER_KUBECONFIG={"token": "hunter2"}`,
		"NODEKEEPER_SINK_TOKEN_FILE=" + strings.Repeat(secret, 100),
	} {
		_, err := Load(Environ([]string{setting}))
		if assert.Error(t, err, setting) {
			assert.NotContains(t, err.Error(), secret)
		}
	}
}

func TestTheDefaultsAreThoseThatFunctionsStartFrom(t *testing.T) {
	got, err := Load(nil)
	require.NoError(t, err)
	assert.Equal(t, function.DefaultSettings(), got.Settings)
}

func TestEveryProblemIsReportedAndTheOtherValuesAreKept(t *testing.T) {
	t.Setenv("NODEKEEPER_REPAIR_AFTER", "1h")
	environment := os.Environ()
	got, err := Load(map[string]string{"NODEKEEPER_DRY_RUN": "maybe", "NODEKEEPER_MAX_UNAVAILABLE": "2", "PORT": "0"})
	require.EqualError(t, err, "NODEKEEPER_DRY_RUN=\"maybe\": write true or false\nPORT=\"0\": write a whole number from 1 to 65535")
	assert.Equal(t, intstr.FromInt32(2), got.MaxUnavailable)
	assert.Equal(t, 5*time.Minute, got.RepairAfter, "a ConfigMap's settings are not mixed with the reader's own environment")
	assert.Equal(t, environment, os.Environ())
}

func TestAPodLearnsItsNamespaceUnlessOneIsSet(t *testing.T) {
	file := filepath.Join(t.TempDir(), "namespace")
	values := map[string]string{"NODEKEEPER_NAMESPACE_FILE": file}
	_, err := Load(values)
	require.ErrorContains(t, err, "NODEKEEPER_NAMESPACE_FILE: open ")

	require.NoError(t, os.WriteFile(file, []byte("platform\n"), 0o600))
	for set, want := range map[string]string{"": "platform", "other": "other"} {
		values["NODEKEEPER_NAMESPACE"] = set
		s, err := Load(values)
		require.NoError(t, err)
		assert.Equal(t, want, s.Namespace)
	}
}
