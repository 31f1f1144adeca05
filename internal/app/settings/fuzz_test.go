package settings

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

func FuzzSettings(f *testing.F) {
	all := Variables()
	for i := range all {
		for _, value := range []string{"10%", `"1H 30M"`, "\ufeffYes", "reboot, Delete-Node", `{"extensions": {"a": "b"}}`, "https://example.invalid", "\x00"} {
			f.Add(uint(i), value)
		}
	}
	f.Fuzz(func(t *testing.T, i uint, value string) {
		s, err := Load(map[string]string{all[i%uint(len(all))].Name: value})
		if err != nil {
			require.Regexp(t, "NODEKEEPER_|PORT|K_", err.Error(), "an error names its setting")
		}
		// Whatever was given, the settings that come back can be used.
		_, err = intstr.GetScaledValueFromIntOrPercent(&s.MaxUnavailable, 10, true)
		require.NoError(t, err)
		require.NotEmpty(t, s.Namespace)
		require.Positive(t, min(s.RepairAfter, s.FinishTimeout, s.LeaseDuration))
		require.Positive(t, min(s.Port, s.APIRate, s.ProviderRate, s.RepairMaxAtOnce))
		require.Contains(t, s.IntakeThen, v1alpha1.ThenHold)
	})
}
