// Package settings reads and checks the environment variables that configure nodekeeper.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/kelseyhightower/envconfig"

	"github.com/nodekeeper/nodekeeper/internal/engine"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// ConfigMap is where every part takes its settings from, in a cluster.
const ConfigMap = "nodekeeper-settings"

// Settings has every setting.
type Settings struct {
	function.Settings

	ClusterKubeconfig string
	Address           string
	Port, MetricsPort int
	LogLevel          slog.Level
	APIRate           int
	LeaseDuration     time.Duration

	HTTPURL, HTTPToken, HTTPTokenFile, HTTPCAFile string
	SQSURL, RedfishMachines, RedfishFile          string

	FenceMachines, FenceFile string

	CertDir     string
	GuardAllow  []string
	OrphansOnly bool

	engine.SinkBinding
}

// Environ turns a list such as os.Environ returns into a map.
func Environ(environ []string) map[string]string {
	values := map[string]string{}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	return values
}

// Load returns the settings in an environment or in the ConfigMap's data, and every problem with them.
func Load(values map[string]string) (Settings, error) {
	values = withoutServiceLinks(values)
	v, problems := process(values)
	if v.NamespaceFile != "" && unquote(values["NODEKEEPER_NAMESPACE"]) == "" {
		content, err := os.ReadFile(string(v.NamespaceFile))
		if err == nil {
			err = v.Namespace.Decode(unquote(string(content)))
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("NODEKEEPER_NAMESPACE_FILE: %w", err))
		}
	}
	problems = append(problems, mistypedNames(values)...)
	s := v.settings()
	return s, errors.Join(append(problems, s.check())...)
}

// envconfig reads only the process's environment, so values are put there under this prefix while it runs.
const prefix = "LOADING"

var loading sync.Mutex

// process runs envconfig on values. An empty value means the default. envconfig stops at the first
// bad value, so that one is then replaced with its default, and envconfig is run again.
func process(values map[string]string) (v variables, problems []error) {
	loading.Lock()
	defer loading.Unlock()
	byKey := map[string]Variable{}
	for _, variable := range Variables() {
		key := prefix + "_" + variable.Name
		byKey[key] = variable
		defer os.Unsetenv(key)
		if err := os.Setenv(key, cmp.Or(unquote(values[variable.Name]), variable.Default())); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", variable.Name, errors.Join(err, os.Setenv(key, variable.Default()))))
		}
	}
	for {
		err := envconfig.Process(prefix, &v)
		bad, ok := errors.AsType[*envconfig.ParseError](err)
		if !ok {
			return v, append(problems, err)
		}
		variable := byKey[bad.KeyName]
		problems = append(problems, fmt.Errorf("%s: %w", describe(variable.Name, bad.Value), bad.Err), os.Setenv(bad.KeyName, variable.Default()))
	}
}

// plainValue matches no URL, no JSON, and no value that has run into the next variable.
var plainValue = regexp.MustCompile(`^[^=:/@{\n]{0,80}$`)

// describe names a bad setting, and quotes its value unless that may contain a secret.
func describe(name, value string) string {
	if strings.HasSuffix(name, "_URL") || strings.HasPrefix(name, "K_") || !plainValue.MatchString(value) {
		return name
	}
	return fmt.Sprintf("%s=%q", name, value)
}

// unquote removes the quotes, spaces and byte order mark that editors and env files leave around a value.
func unquote(raw string) string {
	raw = strings.TrimSpace(strings.TrimPrefix(raw, "\ufeff"))
	if len(raw) >= 2 && strings.ContainsRune(`"'`, rune(raw[0])) && strings.IndexByte(raw[1:], raw[0]) == len(raw)-2 {
		return strings.TrimSpace(raw[1 : len(raw)-1])
	}
	return raw
}

func (s *Settings) check() error {
	switch {
	case (s.Cluster == "") != (s.ClusterKubeconfig == ""):
		return errors.New("set both NODEKEEPER_CLUSTER and NODEKEEPER_CLUSTER_KUBECONFIG, or neither")
	case s.ProviderName == "http" && s.HTTPURL == "":
		return errors.New("NODEKEEPER_PROVIDER=http needs NODEKEEPER_HTTP_URL")
	case s.Repair && s.ProviderName == "":
		return errors.New("NODEKEEPER_REPAIR needs NODEKEEPER_PROVIDER")
	case s.SuspectAfter > 0 && (s.ProviderName == "" || s.ProviderName == "static"):
		return errors.New("NODEKEEPER_SUSPECT_AFTER needs a NODEKEEPER_PROVIDER that can tell that a machine is off, which static cannot")
	case s.SQSURL != "" && s.ProviderName != "aws":
		return errors.New("NODEKEEPER_SQS_URL needs NODEKEEPER_PROVIDER=aws")
	case s.MetricsPort == s.Port:
		return errors.New("NODEKEEPER_METRICS_PORT must differ from PORT")
	}
	return nil
}
