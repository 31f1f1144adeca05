package text

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const (
	// minSecret keeps a value such as "1" from being hidden wherever it occurs.
	minSecret = 4
	// minToken tells a token in a URL's path from a word such as "default".
	minToken = 12
)

var (
	// anyURL has the scheme, and the host with the path. What is left is the user and the query.
	anyURL = regexp.MustCompile(`(\w://)(?:[^\s"?]*@)?([^\s"?]*)(?:\?[^\s"]*)?`)
	// client-go's errors about a kubeconfig can quote any part of it, and even list every user with their tokens.
	badKubeconfig = regexp.MustCompile(`(?s)(error loading config file "[^"]*": (?:yaml: line \d+: )?).*`)
)

// Redact returns a message without the given secrets, without the user and query of any URL, and without what it quotes of a kubeconfig.
// Of a secret that is a URL, it hides each part that can contain a token, because a server may repeat one. Call it before [Cut].
func Redact(message string, secrets ...string) string {
	var parts []string
	for _, secret := range secrets {
		parts = append(parts, secretParts(secret)...)
	}
	// One part may contain another, so the longest goes first.
	slices.SortFunc(parts, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, part := range parts {
		if len(part) >= minSecret {
			message = strings.ReplaceAll(message, part, "(hidden)")
		}
	}
	message = badKubeconfig.ReplaceAllString(message, "${1}it cannot be parsed as a kubeconfig")
	return anyURL.ReplaceAllString(message, "$1$2")
}

func secretParts(secret string) []string {
	u, err := url.Parse(secret)
	if err != nil || u.Host == "" {
		return []string{secret}
	}
	parts := []string{strings.Trim(u.Path, "/"), strings.Trim(u.EscapedPath(), "/")}
	for segment := range strings.SplitSeq(u.Path+"/"+u.EscapedPath(), "/") {
		if len(segment) >= minToken {
			parts = append(parts, segment)
		}
	}
	// The host is shown, and often has the path's word in it, as in http://prometheus/prometheus.
	parts = slices.DeleteFunc(parts, func(part string) bool { return strings.Contains(u.Host, part) })
	if u.User != nil {
		password, _ := u.User.Password()
		parts = append(parts, u.User.Username(), password, base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password)))
	}
	for _, values := range u.Query() {
		for _, value := range values {
			parts = append(parts, value, url.QueryEscape(value))
		}
	}
	// Some of shoutrrr's services have their token in the place of the host.
	if !strings.Contains(u.Scheme, "http") {
		parts = append(parts, u.Hostname())
	}
	return parts
}
