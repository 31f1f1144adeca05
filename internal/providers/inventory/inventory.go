// Package inventory reads an administrator's list of machines. It takes nothing from a Node but its name, and a reason for doubt.
package inventory

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"

	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// Source returns a list as it is now.
type Source func() ([]byte, error)

// FromSettings returns the source that the named variable gives, either itself or as a file.
func FromSettings(variable, content, file string) (Source, error) {
	switch {
	case (content == "") == (file == ""):
		return nil, fmt.Errorf("set %s or %[1]s_FILE, and not both", variable)
	case file != "":
		return func() ([]byte, error) { return os.ReadFile(file) }, nil
	}
	return func() ([]byte, error) { return []byte(content), nil }, nil
}

// Identity says which machine an entry is for.
type Identity struct {
	Node string `yaml:"node"`
	UUID string `yaml:"uuid"`

	id uuid.UUID
}

// ErrBadUUID is for a UUID that is missing or cannot be a machine's.
var ErrBadUUID = errors.New("its uuid must be the machine's own, as in its Node's status.nodeInfo.systemUUID")

// Identify returns the identity of the entry that embeds it.
func (i *Identity) Identify() *Identity { return i }

func (i *Identity) complete() error {
	i.Node, i.UUID = strings.ToLower(strings.TrimSpace(i.Node)), strings.TrimSpace(i.UUID)
	if i.Node == "" {
		return errors.New("it has no node")
	}
	if i.UUID == "" {
		return nil
	}
	id, err := uuid.Parse(i.UUID)
	if err != nil || id == uuid.Nil || id == uuid.Max {
		return ErrBadUUID
	}
	i.id, i.UUID = id, id.String()
	return nil
}

// Is reports whether a UUID, as a BMC or a kubelet gives it, is the machine's.
func (i *Identity) Is(reported string) bool {
	id, err := uuid.Parse(strings.TrimSpace(reported))
	return err == nil && (id == i.id || id == swapped(i.id))
}

// swapped reverses the bytes of the first three fields. SMBIOS stores those little-endian, and not every BMC allows for that.
func swapped(id uuid.UUID) uuid.UUID {
	slices.Reverse(id[0:4])
	slices.Reverse(id[4:6])
	slices.Reverse(id[6:8])
	return id
}

// Entry is one machine of a list.
type Entry interface {
	Identify() *Identity
	// Complete checks the rest of the entry. It returns the switches that the machine has, which no other may share.
	Complete() (switches []string, err error)
}

// List is a list of machines that is parsed again whenever its source changes.
type List[E Entry] struct {
	name   string
	source Source
	decode func([]byte) ([]E, error)

	mu       sync.Mutex
	content  []byte
	machines map[string]E
}

// Open checks the list that source has now. Name is what errors call the list.
func Open[E Entry](name string, source Source, decode func([]byte) ([]E, error)) (*List[E], error) {
	l := &List[E]{name: name, source: source, decode: decode}
	_, err := l.read()
	return l, err
}

// Find returns the node's entry, unless the list and the kubelet disagree on which machine it is.
func (l *List[E]) Find(node provider.Node) (none E, _ error) {
	machines, err := l.read()
	m, listed := machines[node.Name]
	switch {
	case err != nil:
		return none, err
	case !listed:
		return none, provider.ErrNotMine
	case node.SystemUUID != "" && m.Identify().UUID != "" && !m.Identify().Is(node.SystemUUID):
		return none, fmt.Errorf("the kubelet of %s reports the UUID %q, but %s has %s: correct the list", node.Name, text.Cut(node.SystemUUID, 40), l.name, m.Identify().UUID)
	}
	return m, nil
}

func (l *List[E]) read() (map[string]E, error) {
	content, err := l.source()
	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil && (l.machines == nil || !bytes.Equal(content, l.content)) {
		l.content = content
		l.machines, err = l.parse(content)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", l.name, err)
	}
	return l.machines, nil
}

func (l *List[E]) parse(content []byte) (map[string]E, error) {
	entries, err := l.decode(content)
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, errors.New("it lists no machines")
	}
	machines, taken := map[string]E{}, owners{}
	for n, m := range entries {
		if err := taken.add(m); err != nil {
			return nil, fmt.Errorf("machine %d (%.80q): %w", n+1, m.Identify().Node, err)
		}
		machines[m.Identify().Node] = m
	}
	return machines, nil
}

// owners has the node that each name, UUID and switch belongs to. A line that was copied and not changed would fence the wrong machine.
type owners map[[2]string]string

func (o owners) add(m Entry) error {
	i := m.Identify()
	err := i.complete()
	if o[[2]string{"node", i.Node}] != "" {
		return errors.New("it is listed twice")
	}
	switches, restErr := m.Complete()
	err = cmp.Or(err, restErr)
	if err != nil {
		return err
	}
	keys := [][2]string{{"node", i.Node}}
	if i.UUID != "" {
		keys = append(keys, [2]string{"uuid", min(i.id.String(), swapped(i.id).String())})
	}
	for _, s := range switches {
		keys = append(keys, [2]string{"BMC, outlet or VM", s})
	}
	for _, key := range keys {
		if o[key] == i.Node {
			return errors.New("it lists one " + key[0] + " twice")
		}
		if other := o[key]; other != "" {
			return fmt.Errorf("%s has the same %s", other, key[0])
		}
		o[key] = i.Node
	}
	return nil
}
