package gce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/api/compute/v1"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// Both take a path or a whole URL.
var (
	groupPattern    = regexp.MustCompile(`(?:^|/)projects/` + projectPattern + `/(zones|regions)/` + namePattern + `/instanceGroupManagers/` + namePattern + `$`)
	instancePattern = regexp.MustCompile(`(?:^|/)projects/` + projectPattern + `/zones/` + namePattern + `/instances/` + namePattern + `$`)
)

// group is a managed instance group, zonal or regional, as it has just been read.
type group struct {
	*compute.InstanceGroupManager
	project, location, name string
	regional                bool
	// members and leaving list providerIDs. The instances that are being deleted or abandoned are not members.
	members, leaving []string
	// absent lists the instances that can run no Node: those on standby, and those that could not be made.
	absent []string
	// provisioningError is the first reason why one could not be made.
	provisioningError string
}

// size leaves out the instances on standby, as the target size does.
func (g *group) size() int { return max(int(g.TargetSize), len(g.members)) }

// Pool implements [provider.Scaler]. A pool's name is a group's path, such as projects/P/zones/Z/instanceGroupManagers/NAME.
func (p *Provider) Pool(ctx context.Context, name string) (provider.Pool, error) {
	g, err := p.group(ctx, name)
	if err != nil {
		return provider.Pool{}, err
	}
	pool := provider.Pool{Size: g.size(), ProviderIDs: g.members, ProvisioningError: g.provisioningError}
	if len(g.AutoHealingPolicies) > 0 {
		pool.Warnings = append(pool.Warnings, "the instance group's health check may recreate an instance while it reboots: give the check time for a reboot")
	}
	if g.regional && (g.UpdatePolicy == nil || g.UpdatePolicy.InstanceRedistributionType != "NONE") {
		pool.Warnings = append(pool.Warnings, "after a removal, instance redistribution may delete an instance that is not drained: turn it off, or use a group for each zone")
	}
	if g.UpdatePolicy != nil && g.UpdatePolicy.Type == "PROACTIVE" {
		pool.Warnings = append(pool.Warnings, "after a change of template, a proactive update replaces instances that are not drained: set the update type to OPPORTUNISTIC")
	}
	if g.Status != nil && g.Status.Autoscaler != "" {
		pool.Warnings = append(pool.Warnings, "the instance group's autoscaler may delete an instance that is not drained: delete the autoscaler, or remove spec.size")
	}
	return pool, nil
}

// Grow implements [provider.Scaler].
func (p *Provider) Grow(ctx context.Context, pool string, size int) error {
	g, err := p.group(ctx, pool)
	if err != nil || g.size() >= size {
		return err
	}
	if g.regional {
		err = started(p.service().RegionInstanceGroupManagers.Resize(g.project, g.location, g.name, int64(size)).Context(ctx).Do())
	} else {
		err = started(p.service().InstanceGroupManagers.Resize(g.project, g.location, g.name, int64(size)).Context(ctx).Do())
	}
	return explain("grow group "+g.name, err)
}

// Remove implements [provider.Scaler].
func (p *Provider) Remove(ctx context.Context, pool string, node provider.Node) error {
	i, err := instanceOf(node)
	if err != nil {
		return err
	}
	g, err := p.group(ctx, pool)
	switch {
	case err != nil:
		return err
	case slices.Contains(g.leaving, node.ProviderID):
		return nil
	case slices.Contains(g.members, node.ProviderID), slices.Contains(g.absent, node.ProviderID):
		return explain("remove "+i.name+" from group "+g.name, p.deleteMember(ctx, g, i))
	}
	machine, err := p.Lookup(ctx, node)
	if err != nil || machine.State == provider.Gone {
		return err
	}
	return fmt.Errorf("%s is not in group %s: %w", i.name, g.name, provider.ErrNotMine)
}

// deleteMember skips an instance that is already being deleted, as after a concurrent Remove.
func (p *Provider) deleteMember(ctx context.Context, g *group, i instance) error {
	if g.regional {
		request := &compute.RegionInstanceGroupManagersDeleteInstancesRequest{Instances: []string{i.path()}, SkipInstancesOnValidationError: true}
		return started(p.service().RegionInstanceGroupManagers.DeleteInstances(g.project, g.location, g.name, request).Context(ctx).Do())
	}
	request := &compute.InstanceGroupManagersDeleteInstancesRequest{Instances: []string{i.path()}, SkipInstancesOnValidationError: true}
	return started(p.service().InstanceGroupManagers.DeleteInstances(g.project, g.location, g.name, request).Context(ctx).Do())
}

func (p *Provider) group(ctx context.Context, path string) (g *group, err error) {
	match := groupPattern.FindStringSubmatch(strings.TrimSpace(path))
	if match == nil {
		return nil, fmt.Errorf("%w: set the group's spec.pool to projects/PROJECT/zones/ZONE/instanceGroupManagers/NAME, or the same with regions/REGION, and not %.80q", provider.ErrRefused, path)
	}
	g = &group{project: match[1], regional: match[2] == "regions", location: match[3], name: match[4]}
	if g.regional {
		g.InstanceGroupManager, err = p.service().RegionInstanceGroupManagers.Get(g.project, g.location, g.name).Context(ctx).Do()
	} else {
		g.InstanceGroupManager, err = p.service().InstanceGroupManagers.Get(g.project, g.location, g.name).Context(ctx).Do()
	}
	switch {
	case err != nil:
	case g.Name != g.name:
		err = errors.New("the answer describes no group")
	case g.regional:
		err = p.service().RegionInstanceGroupManagers.ListManagedInstances(g.project, g.location, g.name).
			Pages(ctx, func(page *compute.RegionInstanceGroupManagersListInstancesResponse) error {
				return g.add(page.ManagedInstances)
			})
	default:
		err = p.service().InstanceGroupManagers.ListManagedInstances(g.project, g.location, g.name).
			Pages(ctx, func(page *compute.InstanceGroupManagersListManagedInstancesResponse) error {
				return g.add(page.ManagedInstances)
			})
	}
	slices.Sort(g.members)
	return g, explain("read group "+g.name, err)
}

// add passes over an instance that has no URL yet, because a regional group has still to choose its zone. The target size counts it.
func (g *group) add(instances []*compute.ManagedInstance) error {
	for _, managed := range instances {
		list, failure := &g.members, creationError(managed)
		switch {
		case managed.CurrentAction == "DELETING", managed.CurrentAction == "ABANDONING":
			list = &g.leaving
		case managed.TargetStatus == "STOPPED", managed.TargetStatus == "SUSPENDED":
			list = &g.absent
		case failure != "":
			list = &g.absent
			g.provisioningError = cmp.Or(g.provisioningError, failure)
		}
		if managed.Instance == "" {
			continue
		}
		match := instancePattern.FindStringSubmatch(managed.Instance)
		if match == nil {
			return fmt.Errorf("%.200q is not the URL of an instance", managed.Instance)
		}
		*list = append(*list, instance{match[1], match[2], match[3]}.providerID())
	}
	return nil
}

// creationError says why the group could not make an instance, or is "". An instance has no status until it exists.
func creationError(managed *compute.ManagedInstance) string {
	attempt := managed.LastAttempt
	if managed.InstanceStatus != "" || attempt == nil || attempt.Errors == nil || len(attempt.Errors.Errors) == 0 {
		return ""
	}
	return oneLine(attempt.Errors.Errors[0].Code + ": " + attempt.Errors.Errors[0].Message)
}
