// Package text makes short, safe sentences out of what the cluster and its users have written.
package text

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/agnivade/levenshtein"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Line returns s as one line of printable text, so that it cannot drive a terminal or split a header.
func Line(s string) string {
	printable := strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsPrint(r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
	return strings.Join(strings.Fields(printable), " ")
}

// Cut returns Line(s), shortened to at most limit bytes.
func Cut(s string, limit int) string {
	s = Line(s)
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit-3], "") + "..."
}

// Cause returns an error's text at a length that suits a status field, without what [Redact] always hides.
func Cause(err error) string { return Cut(Redact(err.Error()), 300) }

// Count returns "1 pod" or "2 pods".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if strings.HasSuffix(noun, "ch") {
		noun += "e"
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Cap keeps a list to limit items, of which the last then says how many are missing.
func Cap(items []string, limit int) []string {
	if len(items) <= limit {
		return items
	}
	return append(slices.Clone(items[:limit-1]), fmt.Sprintf("and %d more", len(items)-limit+1))
}

// List names a few items in sorted order, so that the same set gives the same text.
func List(items []string) string {
	return strings.Join(Cap(slices.Compact(slices.Sorted(slices.Values(items))), 6), ", ")
}

// Duration returns d as people write it: "2m", not "2m0s".
func Duration(d time.Duration) string {
	s := d.String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}

// Time returns t in UTC, to the second.
func Time(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// Nearest returns the candidate that is fewest edits from s, ignoring case, or "" if none is within limit edits.
func Nearest(s string, candidates []string, limit int) string {
	nearest := ""
	for _, c := range slices.Sorted(slices.Values(candidates)) {
		if d := levenshtein.ComputeDistance(strings.ToLower(s), strings.ToLower(c)); d <= limit {
			nearest, limit = c, d-1
		}
	}
	return nearest
}

// Suggest returns `; did you mean "x"?` for a likely misspelling of a candidate, or else "".
func Suggest(s string, candidates []string) string {
	if nearest := Nearest(s, candidates, max(2, len(s)/3)); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

// Object returns how messages name a Kubernetes object: "Node worker-1" or "Pod shop/web-0".
func Object(obj metav1.Object) string {
	return reflect.TypeOf(obj).Elem().Name() + " " + strings.TrimPrefix(obj.GetNamespace()+"/"+obj.GetName(), "/")
}
