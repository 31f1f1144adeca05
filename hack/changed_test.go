package hack_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// testChanged runs the script in a small repository, after adding to one of its files.
func testChanged(t *testing.T, base, file, added string) (string, error) {
	script, err := filepath.Abs("test-changed.sh")
	require.NoError(t, err)
	dir := t.TempDir()
	run := func(name string, args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), name, args...)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	write := func(name, content string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	files := map[string]string{
		"go.mod":             "module m\n",
		"untested/a.go":      "package untested\n",
		"tested/a.go":        "package tested\nimport _ \"m/untested\"\n",
		"tested/a_test.go":   "package tested\n",
		"test/e2e/a_test.go": "package e2e\n",
	}
	for name, content := range files {
		write(name, content)
	}
	out, err := run("sh", "-c", "git init && git add . && git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -m first")
	require.NoError(t, err, out)
	write(file, files[file]+added)
	return run(script, base, "go", "test")
}

func TestTheQuickCheckFailsOrSaysWhatItLeftOut(t *testing.T) {
	const bug = `func init() { panic("a bug") }`
	for name, c := range map[string]struct {
		base, file, added, want string
		fails                   bool
	}{
		"a sound change":            {"HEAD", "tested/a.go", "// More.", "ok  \tm/tested", false},
		"a bug":                     {"HEAD", "tested/a.go", bug, "a bug", true},
		"a bug in a new file":       {"HEAD", "tested/b.go", "package tested\n" + bug, "a bug", true},
		"a bug where no test is":    {"HEAD", "untested/a.go", bug, "a bug", true},
		"a bug in a quick suite":    {"HEAD", "test/quick/a_test.go", "package quick\n" + bug, "a bug", true},
		"a slow suite":              {"HEAD", "test/e2e/a_test.go", bug, "not tested, so run make presubmit: m/test/e2e", false},
		"a slow suite's bad syntax": {"HEAD", "test/e2e/a_test.go", "func", "a_test.go", true},
		"a manifest":                {"HEAD", "deploy/a.yaml", "a: b", "not tested, so run make presubmit: deploy/a.yaml", false},
		"a doc":                     {"HEAD", "README.md", "More.", "no test was run", false},
		"a misspelt base":           {"mian", "tested/a.go", "// More.", "mian", true},
	} {
		t.Run(name, func(t *testing.T) {
			out, err := testChanged(t, c.base, c.file, c.added)
			assert.Equal(t, c.fails, err != nil, out)
			assert.Contains(t, out, c.want)
		})
	}
}
