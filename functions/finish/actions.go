package finish

import (
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/writes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// code is what carries out one row of drains.Actions.
type code struct {
	// carryOut sends the action, or waits for it.
	carryOut func(*decision) function.Plan
	// proof says what shows on the Node that it has happened, or is "". A Node that goes needs none.
	proof func(*decision) string
}

var actions = map[v1alpha1.Then]code{
	v1alpha1.ThenReboot:     {(*decision).reboot, (*decision).newBoot},
	v1alpha1.ThenUpdate:     {(*decision).byPod, (*decision).newVersion},
	v1alpha1.ThenDeleteNode: {(*decision).deleteNode, func(*decision) string { return "" }},
	v1alpha1.ThenDestroy:    {(*decision).destroy, (*decision).newMachine},
}

func (d *decision) newBoot() string {
	if bootID := d.node.Status.NodeInfo.BootID; bootID == "" || bootID == d.status.Finish.BootID {
		return ""
	}
	return "the boot ID has changed"
}

func (d *decision) newVersion() string {
	version := d.node.Status.NodeInfo.KubeletVersion
	if !nodes.AtVersion(version, d.status.KubeletVersion) {
		return ""
	}
	return "the kubelet reports " + version
}

func (d *decision) newMachine() string {
	was, is := d.status.Finish.MachineID, d.machineID()
	if was == "" || is == "" || is == was || d.node.Status.NodeInfo.BootID == d.status.Finish.BootID {
		return ""
	}
	return "the cloud has made another machine under the same name"
}

func (d *decision) deleteNode() function.Plan {
	if d.deleting() {
		return d.wait("NodeTerminating", "the Node is being deleted", "check its finalizers: "+text.List(d.node.Finalizers))
	}
	allowed, err := nodes.AddMarks(d.node, drains.MarkOwner(d.drain), d.now, nodes.AllowDelete)
	if err != nil {
		return d.waitForMarks(err)
	}
	remove := writes.DeleteUnchanged("delete", allowed, "it is drained")
	return function.Plan{Actions: append(function.Patch("exempt", d.node, allowed, "the guard must let it be deleted"), d.check.Guard(d.failIfForbidden(remove), nil))}
}
