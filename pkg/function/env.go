package function

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// Env is what a function is constructed with.
type Env struct {
	Settings
	// Provider may be nil where no function that uses it takes steps, as in the source.
	Provider provider.Provider
	// ServerVersion returns the API server's version, such as "v1.34.3". Without it, kubelet updates wait.
	ServerVersion func(context.Context) (string, error)
	// Now is the clock of the limits on calls to the provider. Nil means [time.Now].
	Now func() time.Time
}

// HasProvider reports whether the installation has a provider, in this process or another.
func (e Env) HasProvider() bool { return e.Provider != nil || e.ProviderName != "" }

// Settings are the choices that functions decide by. Start from [DefaultSettings].
// The reference describes each under the name of its NODEKEEPER_* variable.
type Settings struct {
	Namespace        string
	Cluster          string
	ProviderName     string
	MaxUnavailable   intstr.IntOrString
	ReapAfter        time.Duration
	AutoFence        bool
	Repair           bool
	RepairAfter      time.Duration
	RepairMaxAtOnce  int
	RepairMaxPerHour int
	FinishTimeout    time.Duration
	JoinTimeout      time.Duration
	TrustPlatform    bool
	IntakeThen       []v1alpha1.Then
	IntakeMaxAge     time.Duration

	IntakeRequireAudience bool
	// ProviderRate is the most look-ups a second. With zero there is no limit.
	ProviderRate int
	// Surge is the default for NodeDrains that do not set spec.surge.
	Surge SurgeMode
	// AssistTimeout is how long another tool's eviction is refused while a replacement starts.
	AssistTimeout time.Duration
	// DryRun tells a function that only its actions marked InDryRun are taken. The [Runner] is what leaves the others out.
	DryRun        bool
	PrometheusURL string
	// PrometheusToken is a bearer token. PrometheusTokenFile has one instead, and is read for each query so that it can rotate.
	PrometheusToken, PrometheusTokenFile string
	PrometheusCAFile                     string
	NotifyURL                            string
	// SuspectAfter is how late a kubelet's Lease must be for its machine to be looked up. With zero there is no early failover.
	SuspectAfter time.Duration
	// LifecycleHooks names the hooks that are nodekeeper's, with none meaning any hook that a notice names.
	LifecycleHooks []string
	DrainAhead     time.Duration
	// InstalledByHelm makes a message name a Helm value as its fix, and not a Kustomize component.
	InstalledByHelm bool
}

// SurgeMode says when a drain starts a pod's replacement first.
type SurgeMode string

const (
	// SurgeAuto changes how a pod leaves, and never whether it does.
	SurgeAuto SurgeMode = "auto"
	// SurgeOn would rather wait than cause an outage, and also frees a pod from a PDB that can never open.
	SurgeOn SurgeMode = "true"
	// SurgeOff never surges.
	SurgeOff SurgeMode = "false"
)

// DefaultSettings returns the settings of an installation that has set none.
func DefaultSettings() Settings {
	return Settings{
		Namespace:        "nodekeeper",
		MaxUnavailable:   intstr.FromString("10%"),
		ReapAfter:        time.Minute,
		AutoFence:        true,
		RepairAfter:      5 * time.Minute,
		RepairMaxAtOnce:  1,
		RepairMaxPerHour: 3,
		FinishTimeout:    30 * time.Minute,
		JoinTimeout:      15 * time.Minute,
		IntakeThen:       []v1alpha1.Then{v1alpha1.ThenHold},
		IntakeMaxAge:     10 * time.Minute,
		ProviderRate:     20,
		DrainAhead:       4 * time.Hour,
		Surge:            SurgeAuto,
		AssistTimeout:    100 * time.Second,
	}
}
