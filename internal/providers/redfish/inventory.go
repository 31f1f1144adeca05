package redfish

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/nodekeeper/nodekeeper/internal/providers/fenceagents"
	"github.com/nodekeeper/nodekeeper/internal/providers/inventory"
)

// access is how to reach a BMC. The file's own is the default for each machine.
type access struct {
	Username string           `yaml:"username"`
	Password inventory.Secret `yaml:"password"`
	CA       string           `yaml:"ca"`
}

type machine struct {
	inventory.Identity `yaml:",inline"`
	URL                string `yaml:"url"`
	// Fingerprint is for the self-signed certificate that most BMCs have, which names no address.
	Fingerprint string `yaml:"fingerprint"`
	access      `yaml:",inline"`
	Fallback    fenceagents.Fallback `yaml:"fallback"`

	tls *tls.Config
}

type file struct {
	access   `yaml:",inline"`
	Machines []machine `yaml:"machines"`
}

func decode(content []byte) (machines []*machine, _ error) {
	f, err := inventory.Decode[file](content, "username, password, ca and machines, and a machine's also node, url, uuid, fingerprint and fallback")
	for _, m := range f.Machines {
		m.access = access{cmp.Or(m.Username, f.Username), cmp.Or(m.Password, f.Password), cmp.Or(m.CA, f.CA)}
		machines = append(machines, &m)
	}
	return machines, err
}

// Complete implements [inventory.Entry].
func (m *machine) Complete() ([]string, error) {
	address, err := url.Parse(strings.TrimSpace(m.URL))
	switch {
	case m.UUID == "":
		return nil, inventory.ErrBadUUID
	case err != nil || address.Scheme != "https" || address.Host == "" || strings.Contains(m.URL, "@"):
		return nil, errors.New("its url must be like https://10.0.0.11, with no credentials in it")
	case m.Username == "" || m.Password == "":
		return nil, errors.New("it needs a username and a password")
	}
	// The service is always at /redfish/v1, and the uuid picks the system.
	m.URL = "https://" + address.Host
	m.tls, err = m.trust()
	if err != nil {
		return nil, err
	}
	return m.Fallback.Complete()
}

func (m *machine) trust() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if m.Fingerprint != "" {
		// openssl prints a label, and colons between the bytes.
		digits := m.Fingerprint[strings.LastIndex(m.Fingerprint, "=")+1:]
		want, err := hex.DecodeString(strings.ReplaceAll(strings.TrimSpace(digits), ":", ""))
		if err != nil || len(want) != sha256.Size {
			return nil, errors.New("its fingerprint must be a SHA-256 in hexadecimal")
		}
		config.InsecureSkipVerify = true // The fingerprint takes the place of the chain and the name.
		config.VerifyConnection = func(state tls.ConnectionState) error {
			if got := sha256.Sum256(state.PeerCertificates[0].Raw); !bytes.Equal(got[:], want) {
				return fmt.Errorf("the certificate has another fingerprint, %x", got)
			}
			return nil
		}
	} else if m.CA != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(m.CA)) {
			return nil, errors.New("its ca has no certificate in PEM")
		}
	}
	return config, nil
}
