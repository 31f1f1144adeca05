// Package version names this build.
package version

import "runtime/debug"

// version is set by the linker, for builds that Go cannot name by itself.
var version string

// Get returns the version, such as v1.2.0.
func Get() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
