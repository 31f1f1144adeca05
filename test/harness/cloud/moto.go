package cloud

import (
	"bufio"
	"io"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// StartMoto runs moto_server on a free loopback port until the test ends.
func StartMoto(t testing.TB) *url.URL {
	_, err := exec.LookPath("moto_server")
	if err != nil && os.Getenv("TEST_STRICT") == "" {
		t.Skip("moto_server is not on PATH: install moto from conda-forge")
	}
	require.NoError(t, err)

	cmd := exec.CommandContext(t.Context(), "moto_server", "--host", "127.0.0.1", "--port", "0")
	cmd.Env = append(os.Environ(), "MOTO_EC2_LOAD_DEFAULT_AMIS=false", "AWS_EC2_METADATA_DISABLED=true")
	log, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // The test's context has killed it.

	address := regexp.MustCompile(`127\.0\.0\.1:\d+`)
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if host := address.FindString(lines.Text()); host != "" {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return &url.URL{Scheme: "http", Host: host}
		}
		t.Log(lines.Text())
	}
	require.FailNow(t, "moto_server ended before it listened")
	return nil
}
