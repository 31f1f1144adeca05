// Package fact has the three answers to a question about the cluster. An operation that does harm needs Yes or No.
package fact

import (
	"fmt"
	"slices"
	"strings"
)

// Answer is what is known of a fact. The zero Answer is Unknown.
type Answer int

// The answers.
const (
	Unknown Answer = iota
	No
	Yes
)

var noWords = []string{"false", "no", "n", "off", "0", "disabled"}

// Word returns a label's or an annotation's value without its case and its spaces.
func Word(value string) string { return strings.ToLower(strings.TrimSpace(value)) }

// Of reads a label or an annotation. Only "true" is Yes. One that is absent, or says no in any of the usual ways, is No.
func Of(values map[string]string, key string) Answer {
	value, set := values[key]
	switch {
	case !set, slices.Contains(noWords, Word(value)):
		return No
	case Word(value) == "true":
		return Yes
	}
	return Unknown
}

// Requests reports whether a request to disrupt stands. One that cannot be read does not.
func Requests(values map[string]string, key string) bool { return Of(values, key) == Yes }

// Protects reports whether a protection is on. One that cannot be read is.
func Protects(values map[string]string, key string) bool { return Of(values, key) != No }

// Withholds reports whether a consent that is given by default has been taken back, as with safe-to-evict=false.
// A value that cannot be read takes it back.
func Withholds(values map[string]string, key string) bool {
	_, set := values[key]
	return set && Of(values, key) != Yes
}

// Quote returns key=value for a message, and says so if the value cannot be read.
func Quote(values map[string]string, key string) string {
	if Of(values, key) == Unknown {
		return fmt.Sprintf("%s=%.40q, which is neither true nor false", key, Word(values[key]))
	}
	return key + "=" + Word(values[key])
}

// FalseFirst compares two facts, for sorting.
func FalseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}
