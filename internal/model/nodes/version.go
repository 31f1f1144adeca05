package nodes

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

// SameVersion compares major, minor and patch, so that v1.34.3-eks-1 is v1.34.3.
func SameVersion(a, b string) bool {
	va, errA := version.ParseGeneric(a)
	vb, errB := version.ParseGeneric(b)
	return errA == nil && errB == nil && va.EqualTo(vb)
}

// AtVersion reports whether a kubelet's version is the target. A target with a suffix, such as v1.34.3+k3s2, names one build.
func AtVersion(current, target string) bool {
	suffix := func(v string) string { return strings.TrimLeft(v, "v0123456789.") }
	return SameVersion(current, target) && (suffix(target) == "" || suffix(target) == suffix(current))
}

// CheckUpdate applies Kubernetes' version skew policy to a kubelet's update.
func CheckUpdate(current, target, server string) error {
	var parsed [3]*version.Version
	for i, s := range []string{current, target, server} {
		v, err := version.ParseGeneric(s)
		if err != nil {
			return fmt.Errorf("cannot read the version %q", s)
		}
		parsed[i] = version.MajorMinor(v.Major(), v.Minor())
	}
	switch from, to, api := parsed[0], parsed[1], parsed[2]; {
	case to.LessThan(from):
		return fmt.Errorf("%s to %s is a minor downgrade: replace the node instead", current, target)
	case to.GreaterThan(from.AddMinor(1)):
		return fmt.Errorf("%s to %s skips a minor version: go to v%s first", current, target, from.AddMinor(1))
	case to.GreaterThan(api):
		return fmt.Errorf("kubelet %s would be newer than the API server, %s: update the API server first", target, server)
	}
	return nil
}
