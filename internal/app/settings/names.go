package settings

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/nodekeeper/nodekeeper/internal/text"
)

const product = "NODEKEEPER"

var (
	// hostVariables are read by a cloud function's host.
	hostVariables = []string{"NODEKEEPER_FUNCTIONS", "NODEKEEPER_EKS_CLUSTER", "NODEKEEPER_KUBE_SERVER", "NODEKEEPER_KUBE_CA"}
	// protections are refused even without their prefix, because nodekeeper would do more than was meant. Other bare names, such as LOG_LEVEL, may be another program's.
	protections = []string{"DRYRUN", "MAXUNAVAILABLE", "AUTOFENCE"}

	// serviceLink matches NAME=VALUE of the variables that Kubernetes sets for each Service.
	serviceLink = regexp.MustCompile(`^\w+_(SERVICE_HOST=|SERVICE_PORT(_\w+)?=|PORT_\d+_(TCP|UDP|SCTP)\w*=|PORT=(tcp|udp|sctp)://)`)
	word        = regexp.MustCompile(`[A-Z0-9]+`)
	// afterName is the value on a line that has no "=", such as "NAME: VALUE". It may be a secret.
	afterName = regexp.MustCompile(`(?s)\b[: ].+`)
)

// withoutServiceLinks also keeps a Service named nodekeeper-metrics from setting NODEKEEPER_METRICS_PORT.
func withoutServiceLinks(values map[string]string) map[string]string {
	values = maps.Clone(values)
	maps.DeleteFunc(values, func(name, value string) bool { return serviceLink.MatchString(name + "=" + value) })
	return values
}

// mistypedNames flags only names that resemble a setting, since a program's own provider may have variables with the same prefix.
func mistypedNames(values map[string]string) (problems []error) {
	var known []string
	for _, variable := range Variables() {
		if strings.HasPrefix(variable.Name, product) {
			known = append(known, variable.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if slices.Contains(known, name) || slices.Contains(hostVariables, name) || strings.HasPrefix(name, prefix+"_") {
			continue
		}
		meant := meantBy(unquote(name), known)
		if meant != "" {
			problems = append(problems, fmt.Errorf("%q is not a setting: did you mean %s?", afterName.ReplaceAllString(name, " ..."), meant))
		}
	}
	return problems
}

// meantBy returns the setting that a name is a near miss of, or has with something added or left out. It is "" if there is none.
func meantBy(name string, known []string) string {
	nearMiss := text.Nearest(name, known, 2)
	if nearMiss != "" {
		return nearMiss
	}
	typed := words(name)
	joined := strings.Join(typed, "")
	hasPrefix := strings.Contains(strings.Join(word.FindAllString(strings.ToUpper(name), -1), ""), product)
	if joined == "" || (!hasPrefix && !slices.Contains(protections, joined)) {
		return ""
	}
	alike := slices.DeleteFunc(slices.Clone(known), func(setting string) bool {
		own := words(setting)
		return !within(own, typed) && !within(typed, own) && !strings.Contains(joined, strings.Join(own, ""))
	})
	return text.Nearest(product+"_"+strings.Join(typed, "_"), alike, math.MaxInt)
}

// words splits a name, and leaves out the prefix.
func words(name string) []string {
	return word.FindAllString(strings.ReplaceAll(strings.ToUpper(name), product, ""), -1)
}

func within(some, all []string) bool {
	return !slices.ContainsFunc(some, func(w string) bool { return !slices.Contains(all, w) })
}
