package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// listNodeStates lists Nodes from the table that `kubectl get nodes` prints, which is a thirtieth of their size.
func (c *Client) listNodeStates(ctx context.Context, into *corev1.NodeList, selector labels.Selector) error {
	unlisted, err := Recent(ctx, c, "node labels", MaxAge, c.readUnlistedLabels)
	if err != nil {
		return err
	}
	into.Items, err = c.readNodeTable(ctx, selector.String())
	for i, node := range into.Items {
		into.Items[i].Labels = labels.Merge(node.Labels, unlisted[node.Name])
	}
	return err
}

// readUnlistedLabels returns, by node, the labels that [StateOf] looks at and the table leaves out. Each takes a request.
func (c *Client) readUnlistedLabels(ctx context.Context, _ client.Reader) (map[string]labels.Set, error) {
	selectors := []string{microK8sControlPlane}
	for key, value := range virtualLabels {
		selectors = append(selectors, key+"="+value)
	}
	found := map[string]labels.Set{}
	for _, selector := range selectors {
		having, err := c.readNodeTable(ctx, selector)
		if err != nil {
			return nil, err
		}
		key, value, _ := strings.Cut(selector, "=")
		for _, node := range having {
			found[node.Name] = labels.Merge(found[node.Name], labels.Set{key: value})
		}
	}
	return found, nil
}

func (c *Client) readNodeTable(ctx context.Context, selector string) ([]corev1.Node, error) {
	req := c.raw.Get().AbsPath("/api/v1/nodes").
		SetHeader("Accept", "application/json;as=Table;v=v1;g=meta.k8s.io").
		Param("includeObject", "None").Param("labelSelector", selector)
	var table metav1.Table
	if err := getJSON(ctx, req, &table); err != nil {
		return nil, err
	}
	column := func(name string) int {
		return slices.IndexFunc(table.ColumnDefinitions, func(c metav1.TableColumnDefinition) bool { return c.Name == name })
	}
	name, status, roles := column("Name"), column("Status"), column("Roles")
	if min(name, status, roles) < 0 {
		return nil, errors.New("the API server's table lacks the column Name, Status or Roles")
	}
	found := make([]corev1.Node, len(table.Rows))
	for i, row := range table.Rows {
		if len(row.Cells) != len(table.ColumnDefinitions) {
			return nil, errors.New("the API server's table has a short row")
		}
		words := func(column int) []string { return strings.Split(fmt.Sprint(row.Cells[column]), ",") }
		node := &found[i]
		node.Name = fmt.Sprint(row.Cells[name])
		node.Spec.Unschedulable = slices.Contains(words(status), "SchedulingDisabled")
		if slices.Contains(words(status), "Ready") {
			node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		}
		for _, role := range words(roles) {
			metav1.SetMetaDataLabel(&node.ObjectMeta, rolePrefix+role, "")
		}
	}
	return found, nil
}
