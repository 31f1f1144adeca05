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
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/google/uuid"
	"go.yaml.in/yaml/v3"

	"github.com/nodekeeper/nodekeeper/internal/text"
)

// maxInventory is the most that a Secret can store.
const maxInventory = 1 << 20

// access is how to reach a BMC. The file's own is the default for each machine.
type access struct {
	Username string   `yaml:"username"`
	Password password `yaml:"password"`
	CA       string   `yaml:"ca"`
}

type password string

// UnmarshalYAML refuses a password that begins with "!" and has no quotes, which YAML would take for a tag and drop.
func (p *password) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode || node.Style&yaml.TaggedStyle != 0 {
		return fmt.Errorf("line %d: put the password in quotes", node.Line)
	}
	*p = password(node.Value)
	return nil
}

// withoutContent rewords the errors that quote the file, since what they quote may be part of a password.
func withoutContent(err error) error {
	if typeErr, ok := errors.AsType[*yaml.TypeError](err); ok {
		line, _, _ := strings.Cut(typeErr.Errors[0], ":")
		return fmt.Errorf("%s has a key that is unknown or repeated, or a value of the wrong kind: the keys are username, password, ca and machines, and a machine's also node, url, uuid and fingerprint", line)
	}
	if strings.Contains(err.Error(), "anchor") {
		return errors.New("a value begins with * or &: put it in quotes")
	}
	// Only the errors that name a line are known to quote nothing.
	if strings.HasPrefix(strings.TrimPrefix(err.Error(), "yaml: "), "line ") {
		return errors.New(text.Cause(err))
	}
	return errors.New("it is not valid YAML")
}

type machine struct {
	Node string `yaml:"node"`
	URL  string `yaml:"url"`
	UUID string `yaml:"uuid"`
	// Fingerprint is for the self-signed certificate that most BMCs have, which names no address.
	Fingerprint string `yaml:"fingerprint"`
	access      `yaml:",inline"`

	id  uuid.UUID
	tls *tls.Config
}

type inventory struct {
	access   `yaml:",inline"`
	Machines []machine `yaml:"machines"`
}

// parse returns the machines by node name. It does not go by way of JSON, which would read the password 0123 as a number.
func parse(content []byte) (map[string]machine, error) {
	if len(content) > maxInventory {
		return nil, errors.New("it is larger than 1 MiB")
	}
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	decoder.KnownFields(true)
	var file inventory
	if err := decoder.Decode(&file); err != nil && !errors.Is(err, io.EOF) {
		return nil, withoutContent(err)
	}
	for {
		var more *inventory
		if err := decoder.Decode(&more); errors.Is(err, io.EOF) {
			break
		} else if err != nil || more != nil {
			return nil, errors.New("it has more than one YAML document: put every machine in one list")
		}
	}
	if len(file.Machines) == 0 {
		return nil, errors.New("it lists no machines")
	}
	machines, nodeOf := map[string]machine{}, map[uuid.UUID]string{}
	for i, m := range file.Machines {
		m.access = access{cmp.Or(m.Username, file.Username), cmp.Or(m.Password, file.Password), cmp.Or(m.CA, file.CA)}
		err := m.complete()
		if _, listed := machines[m.Node]; listed {
			err = errors.New("it is listed twice")
		} else if other := cmp.Or(nodeOf[m.id], nodeOf[swapped(m.id)]); err == nil && other != "" {
			err = fmt.Errorf("%s has the same uuid", other)
		}
		if err != nil {
			return nil, fmt.Errorf("machine %d (%.80q): %w", i+1, m.Node, err)
		}
		machines[m.Node], nodeOf[m.id] = m, m.Node
	}
	return machines, nil
}

// complete checks a machine, and works out its unexported fields.
func (m *machine) complete() (err error) {
	m.Node = strings.ToLower(strings.TrimSpace(m.Node))
	m.id, err = uuid.Parse(strings.TrimSpace(m.UUID))
	address, urlErr := url.Parse(strings.TrimSpace(m.URL))
	switch {
	case m.Node == "":
		return errors.New("it has no node")
	case err != nil || m.id == uuid.Nil || m.id == uuid.Max:
		return errors.New("its uuid must be the machine's own, as in its Node's status.nodeInfo.systemUUID")
	case urlErr != nil || address.Scheme != "https" || address.Host == "" || strings.Contains(m.URL, "@"):
		return errors.New("its url must be like https://10.0.0.11, with no credentials in it")
	case m.Username == "" || m.Password == "":
		return errors.New("it needs a username and a password")
	}
	// The service is always at /redfish/v1, and the uuid picks the system.
	m.URL = "https://" + address.Host
	m.tls, err = m.trust()
	return err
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

// is reports whether a UUID, as a BMC or a kubelet gives it, is the machine's.
func (m machine) is(reported string) bool {
	id, err := uuid.Parse(strings.TrimSpace(reported))
	return err == nil && (id == m.id || id == swapped(m.id))
}

// swapped reverses the bytes of the first three fields. SMBIOS stores those little-endian, and not every BMC allows for that.
func swapped(id uuid.UUID) uuid.UUID {
	slices.Reverse(id[0:4])
	slices.Reverse(id[4:6])
	slices.Reverse(id[6:8])
	return id
}
