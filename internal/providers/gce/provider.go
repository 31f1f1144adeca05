// Package gce answers for Compute Engine instances and their managed instance groups. Of Google's two libraries,
// it uses the one that is a third less to compile.
package gce

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/api/compute/v1"
	"google.golang.org/api/option"

	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// Provider talks to Compute Engine. Each Node's providerID names its project.
type Provider struct {
	// service is a function, so that the linker can still drop the library's thousands of other calls.
	service func() *compute.Service
}

var _ interface {
	provider.Provider
	provider.Resetter
	provider.Stopper
	provider.Deleter
	provider.Scaler
} = (*Provider)(nil)

// New uses Application Default Credentials, unless the options give others.
func New(ctx context.Context, options ...option.ClientOption) (*Provider, error) {
	// The credentials keep the context, to renew their token with.
	service, err := compute.NewService(context.WithoutCancel(ctx), append(options, option.WithScopes(compute.ComputeScope))...)
	if err != nil {
		// The variable names a file, but people also put the key itself in it.
		return nil, fmt.Errorf("find Google credentials: %s", oneLine(text.Redact(err.Error(), os.Getenv("GOOGLE_APPLICATION_CREDENTIALS"))))
	}
	return &Provider{func() *compute.Service { return service }}, nil
}

// A project's ID may begin with a domain and a colon.
const projectPattern, namePattern = `([a-z0-9][a-z0-9.:-]*)`, `([a-z][a-z0-9-]*)`

var providerIDPattern = regexp.MustCompile(`^gce://` + projectPattern + `/` + namePattern + `/` + namePattern + `$`)

// instance is what a providerID says.
type instance struct{ project, zone, name string }

func (i instance) providerID() string { return "gce://" + i.project + "/" + i.zone + "/" + i.name }

func (i instance) path() string { return "zones/" + i.zone + "/instances/" + i.name }

func instanceOf(node provider.Node) (instance, error) {
	if !strings.HasPrefix(node.ProviderID, "gce://") {
		return instance{}, provider.ErrNotMine
	}
	match := providerIDPattern.FindStringSubmatch(node.ProviderID)
	if match == nil {
		return instance{}, fmt.Errorf("providerID %.200q names no instance", node.ProviderID)
	}
	return instance{match[1], match[2], match[3]}, nil
}

// Lookup implements [provider.Provider].
func (p *Provider) Lookup(ctx context.Context, node provider.Node) (provider.Machine, error) {
	i, err := instanceOf(node)
	if err != nil {
		return provider.Machine{}, err
	}
	found, err := p.service().Instances.Get(i.project, i.zone, i.name).Fields("id,name,status,deletionProtection,disks/type").Context(ctx).Do()
	switch {
	case i.isGone(err):
		return provider.Machine{State: provider.Gone, Detail: reasonNotFound}, nil
	case err == nil && (found.Name != i.name || found.Status == ""):
		err = errors.New("the answer describes no instance")
	}
	if err != nil {
		return provider.Machine{}, explain("look up "+i.name, err)
	}
	machine := provider.Machine{State: state(found.Status), ID: strconv.FormatUint(found.Id, 10), Detail: found.Status}
	if found.DeletionProtection {
		machine.Cannot = append(machine.Cannot, provider.Delete)
	}
	// Such an instance is stopped only if the request says what is to become of the data on its Local SSDs.
	if slices.ContainsFunc(found.Disks, func(d *compute.AttachedDisk) bool { return d != nil && d.Type == "SCRATCH" }) {
		machine.Cannot = append(machine.Cannot, provider.PowerOff)
	}
	return machine, nil
}

// state does not take SUSPENDED for stopped: the instance keeps its memory, and its pods would go on when it resumes.
func state(status string) provider.State {
	switch status {
	case "RUNNING":
		return provider.Running
	case "TERMINATED", "STOPPED":
		return provider.Stopped
	}
	return provider.Changing
}

// Reset implements [provider.Resetter]. Compute Engine has no graceful restart, so this is no [provider.Restarter].
func (p *Provider) Reset(ctx context.Context, node provider.Node) error {
	i, err := instanceOf(node)
	if err != nil {
		return err
	}
	return explain("reset "+i.name, started(p.service().Instances.Reset(i.project, i.zone, i.name).Context(ctx).Do()))
}

// PowerOff implements [provider.Stopper]. It skips the graceful shutdown, as the guest has stopped answering.
func (p *Provider) PowerOff(ctx context.Context, node provider.Node) error {
	i, err := instanceOf(node)
	if err != nil {
		return err
	}
	return explain("stop "+i.name, started(p.service().Instances.Stop(i.project, i.zone, i.name).NoGracefulShutdown(true).Context(ctx).Do()))
}

// Delete implements [provider.Deleter]. A managed instance group recreates an instance that is deleted this way.
func (p *Provider) Delete(ctx context.Context, node provider.Node) error {
	i, err := instanceOf(node)
	if err != nil {
		return err
	}
	if err := started(p.service().Instances.Delete(i.project, i.zone, i.name).Context(ctx).Do()); !i.isGone(err) {
		return explain("delete "+i.name, err)
	}
	return nil
}
