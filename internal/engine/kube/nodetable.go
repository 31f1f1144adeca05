package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// listNodeStates lists Nodes from the table that `kubectl get nodes` prints, which is a thirtieth of their size.
// The table has no labels but the roles, so each other label that [StateOf] looks at takes a request of its own.
func (c *Client) listNodeStates(ctx context.Context, into *corev1.NodeList, selector labels.Selector) error {
	hidden := []string{microK8sControlPlane}
	for key, value := range virtualLabels {
		hidden = append(hidden, key+"="+value)
	}
	having := make([][]corev1.Node, len(hidden))
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		into.Items, err = c.readNodeTable(ctx, selector.String())
		return err
	})
	for i, label := range hidden {
		group.Go(func() (err error) {
			having[i], err = c.readNodeTable(ctx, label)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	more := map[string]labels.Set{}
	for i, label := range hidden {
		key, value, _ := strings.Cut(label, "=")
		for _, node := range having[i] {
			more[node.Name] = labels.Merge(more[node.Name], labels.Set{key: value})
		}
	}
	for i, node := range into.Items {
		into.Items[i].Labels = labels.Merge(node.Labels, more[node.Name])
	}
	return nil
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
