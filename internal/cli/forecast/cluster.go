package forecast

import (
	"cmp"
	"context"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	schedulinghelper "k8s.io/component-helpers/scheduling/corev1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/eviction"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/model/surge"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// cluster is the cluster as it is now. No simulation changes it.
type cluster struct {
	nodes  []*corev1.Node
	byName map[string]*corev1.Node
	onNode map[string][]*corev1.Pod
	// running lists, by namespace, the pods that take up room on a node, and repelling those of them that have required anti-affinity.
	running   map[string][]*corev1.Pod
	repelling []*corev1.Pod
	used      map[string]amounts
	pdbs      []policyv1.PodDisruptionBudget
	// replicas counts each workload's pods.
	replicas map[string]int
	// found remembers searches among the pods, which each replica and each simulation would repeat.
	found map[string][]*corev1.Pod

	// zonal lists, by "namespace/claim", the volumes that only some nodes can attach.
	zonal      map[string]*corev1.PersistentVolume
	namespaces map[string]labels.Set
	jobs       map[string]*batchv1.Job
	quotas     []corev1.ResourceQuota
	orphans    sets.Set[string]
	workloads  map[string]surge.Workload
	// toJoin names the nodes that do not exist yet.
	toJoin []string
	// unread lists what the caller may not read.
	unread []string
}

func readCluster(ctx context.Context, r client.Reader, req Request) (*cluster, error) {
	var nodeList corev1.NodeList
	var pdbs policyv1.PodDisruptionBudgetList
	for _, list := range []client.ObjectList{&nodeList, &pdbs} {
		if err := kube.List(ctx, r, list); err != nil {
			return nil, err
		}
	}
	all, err := pods.List(ctx, r)
	if err != nil {
		return nil, err
	}
	c := &cluster{
		byName: map[string]*corev1.Node{}, onNode: map[string][]*corev1.Pod{}, running: map[string][]*corev1.Pod{}, used: map[string]amounts{},
		replicas: map[string]int{}, found: map[string][]*corev1.Pod{}, pdbs: pdbs.Items,
	}
	c.replaceMachines(&nodeList, req)
	for i, node := range nodeList.Items {
		if slices.Contains(req.Returning, node.Name) {
			putInService(&nodeList.Items[i])
		}
		c.nodes, c.byName[node.Name] = append(c.nodes, &nodeList.Items[i]), &nodeList.Items[i]
		if onFargate(&node) {
			node.Name, node.Spec = successorOf(node.Name), corev1.NodeSpec{}
			c.byName[node.Name] = &node
		}
	}
	for _, pod := range all {
		c.add(pod)
	}
	drained := pods.Filter(all, func(p *corev1.Pod) bool { return len(req.Nodes) == 0 || slices.Contains(req.Nodes, p.Spec.NodeName) })
	daemons := eviction.Input{Pods: drained}
	if err := cmp.Or(daemons.ReadOrphans(ctx, r), c.readOptional(ctx, r)); err != nil {
		return nil, err
	}
	c.orphans = daemons.Orphans
	if surge.ModeOf(req.Spec, req.Settings) != function.SurgeOff {
		err = c.readWorkloads(ctx, r, drained, req.CannotSurge)
	}
	return c, err
}

// replacementOf names the Node that a group would order in the place of one. No real Node can have that name.
func replacementOf(node string) string { return "replacement of " + node }

// replaceMachines adds an empty twin of each machine that the rollout replaces. It joins just before that one is drained.
func (c *cluster) replaceMachines(list *corev1.NodeList, req Request) {
	for _, d := range slices.Concat(req.Batches...) {
		i := slices.IndexFunc(list.Items, func(n corev1.Node) bool { return n.Name == d.Spec.NodeName })
		if d.Labels[v1alpha1.LabelCause] != drains.CauseReplace || i < 0 {
			continue
		}
		twin := list.Items[i].DeepCopy()
		twin.Name = replacementOf(twin.Name)
		metav1.SetMetaDataLabel(&twin.ObjectMeta, corev1.LabelHostname, twin.Name)
		putInService(twin)
		list.Items, c.toJoin = append(list.Items, *twin), append(c.toJoin, twin.Name)
	}
}

func putInService(node *corev1.Node) {
	node.Spec.Unschedulable = false
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return strings.HasPrefix(t.Key, "node.kubernetes.io/") })
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
}

func (c *cluster) add(pod *corev1.Pod) {
	node := pod.Spec.NodeName
	c.onNode[node] = append(c.onNode[node], pod)
	if pods.Finished(pod) {
		return
	}
	if pod.DeletionTimestamp == nil {
		c.replicas[pods.Owner(pod)]++
	}
	if c.byName[node] == nil {
		return
	}
	c.used[node], c.running[pod.Namespace] = c.used[node].add(requests(pod), 1), append(c.running[pod.Namespace], pod)
	if len(antiAffinity(pod)) > 0 {
		c.repelling = append(c.repelling, pod)
	}
}

// listIfAllowed notes what goes unchecked if the caller may not read a list.
func (c *cluster) listIfAllowed(ctx context.Context, r client.Reader, list client.ObjectList, what string) error {
	err := kube.List(ctx, r, list)
	if apierrors.IsForbidden(err) {
		c.unread, err = append(c.unread, what+" (you may not list them)"), nil
	}
	return err
}

func (c *cluster) readOptional(ctx context.Context, r client.Reader) error {
	var volumes corev1.PersistentVolumeList
	var namespaces corev1.NamespaceList
	var jobs batchv1.JobList
	var quotas corev1.ResourceQuotaList
	err := cmp.Or(
		c.listIfAllowed(ctx, r, &volumes, "where volumes can be attached"),
		c.listIfAllowed(ctx, r, &namespaces, "the labels of namespaces"),
		c.listIfAllowed(ctx, r, &jobs, "whether Jobs would fail"),
		c.listIfAllowed(ctx, r, &quotas, "whether quotas leave room for replacements"),
	)
	c.quotas = quotas.Items
	c.zonal, c.namespaces, c.jobs = map[string]*corev1.PersistentVolume{}, map[string]labels.Set{}, map[string]*batchv1.Job{}
	for i, v := range volumes.Items {
		if claim := v.Spec.ClaimRef; claim != nil && v.Status.Phase != corev1.VolumeReleased && v.Spec.NodeAffinity != nil && v.Spec.NodeAffinity.Required != nil {
			c.zonal[claim.Namespace+"/"+claim.Name] = &volumes.Items[i]
		}
	}
	for _, namespace := range namespaces.Items {
		c.namespaces[namespace.Name] = namespace.Labels
	}
	for i, job := range jobs.Items {
		c.jobs[job.Namespace+"/"+job.Name] = &jobs.Items[i]
	}
	return err
}

// readWorkloads inspects each Deployment that a drain might surge.
func (c *cluster) readWorkloads(ctx context.Context, r client.Reader, drained []*corev1.Pod, cannotSurge bool) error {
	c.workloads = map[string]surge.Workload{}
	snapshot := kube.NewSnapshot(r)
	for _, pod := range drained {
		if _, seen := c.workloads[surge.Key(pod)]; seen || surge.Key(pod) == "" {
			continue
		}
		w, err := surge.Inspect(ctx, snapshot, pod)
		if err != nil {
			return err
		}
		if w.Unreadable {
			w.Declined = "you may not list its ReplicaSet, Deployment and Services, so this is not known"
		}
		w.Unreadable, w.CannotCreate = cannotSurge, cmp.Or(w.CannotCreate, overQuota(pod, c.quotas, 1))
		c.workloads[surge.Key(pod)] = w
	}
	return nil
}

// unreachableVolume returns a volume of the pod's that the node cannot attach, or nil. An ephemeral one is made afresh.
func (c *cluster) unreachableVolume(pod *corev1.Pod, node *corev1.Node) *corev1.PersistentVolume {
	for _, mounted := range pod.Spec.Volumes {
		if mounted.PersistentVolumeClaim == nil {
			continue
		}
		if v := c.zonal[pod.Namespace+"/"+mounted.PersistentVolumeClaim.ClaimName]; v != nil {
			if matches, _ := schedulinghelper.MatchNodeSelectorTerms(node, v.Spec.NodeAffinity.Required); !matches {
				return v
			}
		}
	}
	return nil
}

// pinningVolume returns a volume of the pod's that no other node can attach, or nil.
func (c *cluster) pinningVolume(pod *corev1.Pod) (volume *corev1.PersistentVolume) {
	for _, node := range c.nodes {
		if node.Name == pod.Spec.NodeName {
			continue
		}
		volume = c.unreachableVolume(pod, node)
		if volume == nil {
			return nil
		}
	}
	return volume
}
