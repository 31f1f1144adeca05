package cluster

import (
	"os"
	"path/filepath"

	"github.com/stretchr/testify/require"
)

// Prometheus starts one on the address. It scrapes the target every second, and has the rules, which are a YAML list.
func Prometheus(t T, address, target, rules string) *Process {
	t.Helper()
	dir := t.TempDir()
	for name, content := range map[string]string{
		"rules.yml": `{groups: [{name: test, rules: ` + rules + `}]}`,
		"prometheus.yml": `{global: {scrape_interval: 1s, evaluation_interval: 200ms}, rule_files: [rules.yml], ` +
			`scrape_configs: [{job_name: nodekeeper, static_configs: [{targets: ["` + target + `"]}]}]}`,
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return Run(t, dir, nil, Program(t, "prometheus"), "--config.file", filepath.Join(dir, "prometheus.yml"), "--storage.tsdb.path", dir, "--web.listen-address", address)
}
