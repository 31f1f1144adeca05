package httpprovider

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"

	"github.com/nodekeeper/nodekeeper/internal/text"
)

// Config says where the server is, and how each side knows the other.
type Config struct {
	// URL is the base of the contract's paths.
	URL string
	// Token is a bearer token. TokenFile has one instead, and is read for each request so that it can rotate.
	Token, TokenFile string
	// CAFile has the PEM certificates to trust in place of the system's.
	CAFile string
}

// baseURL checks the URL, and returns it with no trailing slash. No error repeats it, as it may contain a password.
func (c Config) baseURL() (string, error) {
	u, err := url.Parse(c.URL)
	switch {
	case err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https"):
		return "", errors.New("the URL must have the form https://HOST[:PORT][/PATH]")
	case strings.ContainsAny(c.URL, "@?#"):
		return "", errors.New("the URL must have no user, query or fragment")
	case u.Scheme == "http" && c.CAFile != "":
		return "", errors.New("a CA file needs an https URL")
	case u.Scheme == "http" && (c.Token != "" || c.TokenFile != "") && !isLoopback(u.Hostname()):
		return "", fmt.Errorf("will not send a token to %s over plain http: use https", u.Host)
	}
	return strings.TrimRight(u.String(), "/"), nil
}

func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return host == "localhost" || (err == nil && addr.IsLoopback())
}

// token returns the current bearer token, or "" if none is configured.
func (c Config) token() (string, error) {
	if c.TokenFile == "" {
		return strings.TrimSpace(c.Token), nil
	}
	if c.Token != "" {
		return "", errors.New("set a token or a token file, not both")
	}
	data, err := os.ReadFile(c.TokenFile)
	if err != nil {
		// The path is hidden, because someone may have given the token itself.
		return "", fmt.Errorf("read the token file: %s", text.Redact(err.Error(), c.TokenFile))
	}
	token := strings.TrimSpace(string(data))
	if token == "" {
		return "", fmt.Errorf("the token file %s is empty", c.TokenFile)
	}
	return token, nil
}

func (c Config) client() (*http.Client, error) {
	roots, err := c.roots()
	if err != nil {
		return nil, err
	}
	return &http.Client{
		Transport: &http.Transport{
			Proxy:           http.ProxyFromEnvironment,
			TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
			IdleConnTimeout: idleTimeout,
		},
		// A redirect would let some other server, such as a login page, speak for the machines.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}

// roots returns the authorities to trust. Nil means the system's.
func (c Config) roots() (*x509.CertPool, error) {
	if c.CAFile == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(c.CAFile)
	if err != nil {
		return nil, fmt.Errorf("read the CA file: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("the CA file %s has no PEM certificate", c.CAFile)
	}
	return roots, nil
}
