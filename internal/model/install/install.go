// Package install words a fix for the way that nodekeeper was installed.
package install

import (
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// Enable says how to add an optional part, such as "maintenance".
func Enable(s function.Settings, part string) string {
	if s.InstalledByHelm {
		return "set the Helm value " + part + ".enabled"
	}
	return "add the component deploy/" + part
}

// Again says how to put back something that the installation should have.
func Again(s function.Settings) string {
	if s.InstalledByHelm {
		return "run `helm upgrade` again"
	}
	return "run `make deploy` again"
}

// Set says how to change a setting.
func Set(s function.Settings, name string) string {
	if s.InstalledByHelm {
		return "set the Helm value settings." + name
	}
	return "set " + name + " in the ConfigMap nodekeeper-settings"
}
