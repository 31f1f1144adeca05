package settings

import (
	"os"
	"path/filepath"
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
		"K_SINK=broker.local":               `K_SINK="broker.local": write a URL that begins with http:// or https://`,
	} {
		_, err := Load(Environ([]string{setting}))
		assert.EqualError(t, err, want)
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
