package inventory

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodekeeper/nodekeeper/internal/text"
)

// maxSize is the most that a Secret can store.
const maxSize = 1 << 20

// Secret is a value just as it was typed, such as the password 0123.
type Secret string

// UnmarshalYAML refuses a value that begins with "!" and has no quotes, which YAML would take for a tag and drop.
func (s *Secret) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode || node.Style&yaml.TaggedStyle != 0 {
		return fmt.Errorf("line %d: put the password, or other value, in quotes", node.Line)
	}
	*s = Secret(node.Value)
	return nil
}

// Decode reads one YAML document. Its errors quote nothing of it, so keys says which ones it may have.
func Decode[File any](content []byte, keys string) (file File, _ error) {
	if len(content) > maxSize {
		return file, errors.New("it is larger than 1 MiB")
	}
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	decoder.KnownFields(true)
	if err := decoder.Decode(&file); err != nil && !errors.Is(err, io.EOF) {
		return file, withoutContent(err, keys)
	}
	for {
		var more *File
		err := decoder.Decode(&more)
		if errors.Is(err, io.EOF) {
			return file, nil
		}
		if err != nil || more != nil {
			return file, errors.New("it has more than one YAML document: put every machine in one list")
		}
	}
}

// withoutContent rewords the errors that quote the file, since what they quote may be part of a password.
func withoutContent(err error, keys string) error {
	if typeErr, ok := errors.AsType[*yaml.TypeError](err); ok {
		line, _, _ := strings.Cut(typeErr.Errors[0], ":")
		return fmt.Errorf("%s has a key that is unknown or repeated, or a value of the wrong kind: the keys are %s", line, keys)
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
