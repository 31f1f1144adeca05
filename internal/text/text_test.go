package text

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestCutKeepsWholeCharactersWithinTheLimit(t *testing.T) {
	assert.Equal(t, "éé...", Cut("éééééé", 8))
	assert.Equal(t, "a b\ufffd", Cut(" a\r\n\tb\x1b", 8))
}

func TestAListIsTheSameForTheSameSet(t *testing.T) {
	assert.Equal(t, "a, b", List([]string{"b", "a", "b"}))
	assert.Equal(t, "a, b, c, d, e, and 2 more", List([]string{"g", "f", "e", "d", "c", "b", "a"}))
}

func TestDurationsAreWrittenAsPeopleWould(t *testing.T) {
	for want, d := range map[string]time.Duration{"0s": 0, "30s": 30 * time.Second, "10m": 10 * time.Minute, "2h": 2 * time.Hour, "1h10m": 70 * time.Minute} {
		assert.Equal(t, want, Duration(d))
	}
}

func TestOnlyANearNameIsSuggested(t *testing.T) {
	names := []string{"worker-10", "worker-1", "db-1"}
	assert.Equal(t, `; did you mean "worker-1"?`, Suggest("Worker1", names))
	assert.Empty(t, Suggest("gateway", names))
}

func TestACauseHasNoURLsUserOrQuery(t *testing.T) {
	assert.Equal(t, `Get "https://host/a": refused`, Cause(errors.New(`Get "https://token@host/a?key=b": refused`)))
}

func TestRedactHidesSecretsAndKeepsTheCause(t *testing.T) {
	for _, c := range []struct{ message, secret, want string }{
		{`Get "https://me:p@ss@host/a?key=b@c": refused`, "", `Get "https://host/a": refused`},
		{`Post "http://host/t/abc/api": refused`, "http://host/t/abc/", `Post "http://host/(hidden)/api": refused`},
		{"no token 0123456789ab in default", "http://host/default/0123456789ab", "no token (hidden) in default"},
		{"bad key a%2Fb%2Bc, or a/b+c, on 127.0.0.1", "http://host?key=a%2Fb%2Bc&v=1", "bad key (hidden), or (hidden), on 127.0.0.1"},
		{"bad header Basic bWU6cGFzcw==", "http://me:pass@host", "bad header Basic (hidden)"},
		{"lookup prometheus: no such host", "http://prometheus/prometheus", "lookup prometheus: no such host"},
		{"unknown key abcdef", "ifttt://abcdef/", "unknown key (hidden)"},
		{"parse http://me:p ss@host: invalid", "http://me:p ss@host", "parse (hidden): invalid"},
		{"write http:// or https://HOST[:PORT][/PATH]", "", "write http:// or https://HOST[:PORT][/PATH]"},
	} {
		assert.Equal(t, c.want, Redact(c.message, c.secret))
	}
}
