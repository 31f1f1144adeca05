package settings

import (
	"log/slog"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodekeeper/nodekeeper/internal/engine"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// variables is every setting, but for those of a cloud function's host. envconfig fills it in, and docs/reference/settings.md is generated from its tags.
type variables struct {
	Namespace         namespaceName   `envconfig:"NODEKEEPER_NAMESPACE" default:"nodekeeper" desc:"The namespace of the inventory, the ledgers, the Lease and the PodTemplates."`
	NamespaceFile     filePath        `envconfig:"NODEKEEPER_NAMESPACE_FILE" desc:"A file that names that namespace, if the variable is not set. The manifests give the one in which Kubernetes tells a pod its own."`
	DryRun            boolean         `envconfig:"NODEKEEPER_DRY_RUN" default:"false" desc:"Log each step once, and touch no Node, pod or machine. The guard warns where it would deny."`
	Provider          providerName    `envconfig:"NODEKEEPER_PROVIDER" default:"none" desc:"One of the [providers](../providers.md), such as 'aws'. With 'none', nothing is reaped or repaired."`
	MaxUnavailable    numberOrPercent `envconfig:"NODEKEEPER_MAX_UNAVAILABLE" default:"10%" desc:"The node budget: how many nodes may be unavailable at once. A number, or a percentage, rounded up. With '0', only urgent drains start."`
	Surge             surgeMode       `envconfig:"NODEKEEPER_SURGE" default:"auto" desc:"How a drain that does not set 'spec.surge' surges: 'auto', 'true' or 'false'. With 'auto' a surge changes how a pod leaves, and never whether."`
	AssistTimeout     timeout         `envconfig:"NODEKEEPER_ASSIST_TIMEOUT" default:"100s" desc:"How long another tool's eviction is refused while a replacement starts. The cluster autoscaler gives up at two minutes."`
	ReapAfter         delay           `envconfig:"NODEKEEPER_REAP_AFTER" default:"1m" desc:"How long a Node must be not Ready, with its machine gone, before it is deleted. '0s' means at once."`
	AutoFence         boolean         `envconfig:"NODEKEEPER_AUTO_FENCE" default:"true" desc:"Taint a node out-of-service on any proof of power-off. When off, only 'nodekeeper fence' does."`
	SuspectAfter      delay           `envconfig:"NODEKEEPER_SUSPECT_AFTER" default:"0s" desc:"Early failover: look a machine up once its kubelet's Lease is this old. '15s' suits a kubelet's defaults, and '0s' turns it off."`
	Repair            boolean         `envconfig:"NODEKEEPER_REPAIR" default:"false" desc:"Restart, and then power off, a running machine whose node stays not Ready."`
	RepairAfter       timeout         `envconfig:"NODEKEEPER_REPAIR_AFTER" default:"5m" desc:"The wait before the restart, and again before the power-off."`
	RepairMaxAtOnce   repairCount     `envconfig:"NODEKEEPER_REPAIR_MAX_AT_ONCE" default:"1" desc:"How many repairs and reapplies may be under way."`
	RepairMaxPerHour  repairCount     `envconfig:"NODEKEEPER_REPAIR_MAX_PER_HOUR" default:"3" desc:"How many repairs and reapplies may start in any hour."`
	FinishTimeout     timeout         `envconfig:"NODEKEEPER_FINISH_TIMEOUT" default:"30m" desc:"How long a post-drain action may take before it fails."`
	JoinTimeout       timeout         `envconfig:"NODEKEEPER_JOIN_TIMEOUT" default:"15m" desc:"How long a group waits for a new machine to join."`
	TrustPlatform     intakeAuth      `envconfig:"NODEKEEPER_INTAKE_AUTH" default:"kubernetes" desc:"Who checks outside callers: 'kubernetes', by their bearer token, or 'platform', which trusts whoever can reach the function."`
	IntakeThen        actions         `envconfig:"NODEKEEPER_INTAKE_THEN" default:"Hold" desc:"The post-drain actions that outside requests may ask for, with commas between."`
	IntakeMaxAge      timeout         `envconfig:"NODEKEEPER_INTAKE_MAX_AGE" default:"10m" desc:"The age past which an outside event is refused as stale."`
	RequireAudience   boolean         `envconfig:"NODEKEEPER_INTAKE_REQUIRE_AUDIENCE" default:"false" desc:"Accept only tokens for the audience 'nodekeeper.io' from outside callers, and none that is good at the API server."`
	SQSURL            httpURL         `envconfig:"NODEKEEPER_SQS_URL" desc:"The SQS queue from which 'run' reads AWS's notices. It needs the provider 'aws'."`
	LifecycleHooks    hookNames       `envconfig:"NODEKEEPER_LIFECYCLE_HOOKS" desc:"The Auto Scaling lifecycle hooks that are nodekeeper's to complete, with commas between. Without it, any that a notice names."`
	DrainAhead        timeout         `envconfig:"NODEKEEPER_DRAIN_AHEAD" default:"4h" desc:"How long before a cloud's scheduled maintenance the node's drain is queued."`
	OrphansOnly       guardScope      `envconfig:"NODEKEEPER_GUARD_SCOPE" default:"all" desc:"'all' denies the deletion of any live node that is not drained. 'orphans' denies only for orphans, or if the provider cannot say, and warns of the rest."`
	GuardAllow        names           `envconfig:"NODEKEEPER_GUARD_ALLOW" desc:"Users and groups that may delete any Node, with commas between."`
	PrometheusURL     httpURL         `envconfig:"NODEKEEPER_PROMETHEUS_URL" desc:"The Prometheus that answers a Freeze's 'whileQuery'."`
	PrometheusToken   string          `envconfig:"NODEKEEPER_PROMETHEUS_TOKEN" desc:"Its bearer token. It is a secret, so put it in the Secret 'nodekeeper-prometheus'."`
	PrometheusFile    filePath        `envconfig:"NODEKEEPER_PROMETHEUS_TOKEN_FILE" desc:"A file with its bearer token, read for each query."`
	PrometheusCAFile  filePath        `envconfig:"NODEKEEPER_PROMETHEUS_CA_FILE" desc:"A file with the certificates that its server is checked against."`
	NotifyURL         string          `envconfig:"NODEKEEPER_NOTIFY_URL" desc:"Where notifications go, as a shoutrrr URL. It is a secret, so put it in the Secret 'nodekeeper-notify'."`
	CertDir           filePath        `envconfig:"NODEKEEPER_CERT_DIR" desc:"A folder with the guard's 'tls.crt' and 'tls.key'. Without it, the guard issues and rotates its own."`
	Cluster           clusterName     `envconfig:"NODEKEEPER_CLUSTER" desc:"Look after a remote cluster: serve the NodeDrains whose 'spec.cluster' is this."`
	ClusterKubeconfig filePath        `envconfig:"NODEKEEPER_CLUSTER_KUBECONFIG" desc:"The kubeconfig file of that cluster."`
	HTTPURL           httpURL         `envconfig:"NODEKEEPER_HTTP_URL" desc:"The 'http' provider's base URL."`
	HTTPToken         string          `envconfig:"NODEKEEPER_HTTP_TOKEN" desc:"Its bearer token."`
	HTTPTokenFile     filePath        `envconfig:"NODEKEEPER_HTTP_TOKEN_FILE" desc:"A file with its bearer token, read for each call."`
	HTTPCAFile        filePath        `envconfig:"NODEKEEPER_HTTP_CA_FILE" desc:"A file with the certificates that its server is checked against."`
	RedfishMachines   string          `envconfig:"NODEKEEPER_REDFISH_MACHINES" desc:"The 'redfish' provider's machines, as YAML. It contains passwords, so put it in the Secret 'nodekeeper-provider'."`
	RedfishFile       filePath        `envconfig:"NODEKEEPER_REDFISH_MACHINES_FILE" desc:"A file with that YAML, read again when it changes."`
	FenceMachines     string          `envconfig:"NODEKEEPER_FENCE_MACHINES" desc:"The 'fence-agents' provider's machines, as YAML. It contains passwords, so put it in the Secret 'nodekeeper-provider'."`
	FenceFile         filePath        `envconfig:"NODEKEEPER_FENCE_MACHINES_FILE" desc:"A file with that YAML, read again when it changes."`
	APIRate           requestRate     `envconfig:"NODEKEEPER_API_RATE" default:"1000" desc:"The most requests a second that one process makes to the API server."`
	ProviderRate      requestRate     `envconfig:"NODEKEEPER_PROVIDER_RATE" default:"20" desc:"The most look-ups a second that the functions make at the provider, all together."`
	LeaseDuration     leaseDuration   `envconfig:"NODEKEEPER_LEASE_DURATION" default:"15s" desc:"How long a standby waits for a leader that has died."`
	InstalledBy       installer       `envconfig:"NODEKEEPER_INSTALLED_BY" default:"kustomize" desc:"'kustomize' or 'helm', so that a message names the right fix. The chart sets it."`
	LogLevel          logLevel        `envconfig:"NODEKEEPER_LOG_LEVEL" default:"info" desc:"'debug' also logs why no step was taken; or 'info', 'warn', 'error'."`
	Address           string          `envconfig:"NODEKEEPER_ADDRESS" desc:"The interface to listen on. Without it, all."`
	MetricsPort       optionalPort    `envconfig:"NODEKEEPER_METRICS_PORT" default:"0" desc:"The port of '/metrics'. With '0', there is none."`
	Port              port            `envconfig:"PORT" default:"8080" desc:"The port for events, '/healthz' and '/readyz'."`
	Sink              httpURL         `envconfig:"K_SINK" desc:"Where the source sends events. A SinkBinding sets this and the next two."`
	SinkExtensions    overrides       `envconfig:"K_CE_OVERRIDES" desc:"JSON whose 'extensions' are added to each event."`
	SinkCACerts       string          `envconfig:"K_CA_CERTS" desc:"PEM certificates that the sink is checked against."`
	SinkTokenFile     filePath        `envconfig:"NODEKEEPER_SINK_TOKEN_FILE" default:"/oidc/token" desc:"If this file exists, it is read for each event and sent as the bearer token."`
}

// Variable is one setting, as the reference describes it.
type Variable struct {
	Name, Help string
	unset      string
}

// Default returns the value that the variable has when it is unset or empty.
func (v Variable) Default() string { return v.unset }

// Variables lists every setting.
func Variables() (all []Variable) {
	for field := range reflect.TypeFor[variables]().Fields() {
		all = append(all, Variable{field.Tag.Get("envconfig"), field.Tag.Get("desc"), field.Tag.Get("default")})
	}
	return all
}

// settings converts the decoded values to the types that the rest of the code uses.
func (v variables) settings() Settings {
	return Settings{
		Settings: function.Settings{
			Namespace: string(v.Namespace), Cluster: string(v.Cluster), ProviderName: string(v.Provider),
			MaxUnavailable: intstr.IntOrString(v.MaxUnavailable), ReapAfter: time.Duration(v.ReapAfter), AutoFence: bool(v.AutoFence),
			Repair: bool(v.Repair), RepairAfter: time.Duration(v.RepairAfter), RepairMaxAtOnce: int(v.RepairMaxAtOnce), RepairMaxPerHour: int(v.RepairMaxPerHour),
			FinishTimeout: time.Duration(v.FinishTimeout), JoinTimeout: time.Duration(v.JoinTimeout),
			TrustPlatform: bool(v.TrustPlatform), IntakeThen: v.IntakeThen, IntakeMaxAge: time.Duration(v.IntakeMaxAge),
			IntakeRequireAudience: bool(v.RequireAudience), ProviderRate: int(v.ProviderRate), Surge: function.SurgeMode(v.Surge), AssistTimeout: time.Duration(v.AssistTimeout),
			DryRun: bool(v.DryRun), PrometheusURL: string(v.PrometheusURL), NotifyURL: v.NotifyURL,
			PrometheusToken: v.PrometheusToken, PrometheusTokenFile: string(v.PrometheusFile), PrometheusCAFile: string(v.PrometheusCAFile),
			SuspectAfter: time.Duration(v.SuspectAfter), LifecycleHooks: v.LifecycleHooks, DrainAhead: time.Duration(v.DrainAhead),
			InstalledByHelm: bool(v.InstalledBy),
		},
		ClusterKubeconfig: string(v.ClusterKubeconfig), APIRate: int(v.APIRate), LeaseDuration: time.Duration(v.LeaseDuration),
		Address: v.Address, Port: int(v.Port), MetricsPort: int(v.MetricsPort), LogLevel: slog.Level(v.LogLevel),
		HTTPURL: string(v.HTTPURL), HTTPToken: v.HTTPToken, HTTPTokenFile: string(v.HTTPTokenFile), HTTPCAFile: string(v.HTTPCAFile),
		SQSURL: string(v.SQSURL), RedfishMachines: v.RedfishMachines, RedfishFile: string(v.RedfishFile),
		FenceMachines: v.FenceMachines, FenceFile: string(v.FenceFile),
		CertDir: string(v.CertDir), GuardAllow: v.GuardAllow, OrphansOnly: bool(v.OrphansOnly),
		SinkBinding: engine.SinkBinding{Sink: string(v.Sink), SinkCACerts: v.SinkCACerts, SinkTokenFile: string(v.SinkTokenFile), SinkExtensions: v.SinkExtensions},
	}
}
