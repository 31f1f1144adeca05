package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"path"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// Store writes an object straight into etcd. Unlike the API server, that keeps its UID, its times and its status.
func (c *Cluster) Store(t T, obj client.Object) {
	t.Helper()
	kind, err := c.GroupVersionKindFor(obj)
	require.NoError(t, err)
	obj.GetObjectKind().SetGroupVersionKind(kind)
	obj.SetResourceVersion("")
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	prefix := resource.Resource
	switch {
	case kind.Kind == "Node":
		prefix = "minions"
	case kind.Group == v1alpha1.GroupVersion.Group:
		prefix = kind.Group + "/" + prefix
	}
	value, err := json.Marshal(obj)
	require.NoError(t, err)
	put, err := json.Marshal(map[string][]byte{"key": []byte(path.Join("/registry", prefix, obj.GetNamespace(), obj.GetName())), "value": value})
	require.NoError(t, err)
	c.reads.mu.Lock()
	defer c.reads.mu.Unlock()
	c.reads.forget(resource.Resource, obj.GetName())
	resp, err := http.Post(c.etcd+"/v3/kv/put", "application/json", bytes.NewReader(put))
	require.NoError(t, err)
	require.NoError(t, resp.Body.Close())
	require.Equal(t, http.StatusOK, resp.StatusCode)
}

// StoreYAML is Store for an object that no Go type could hold, or that today's schema would refuse.
func (c *Cluster) StoreYAML(t T, manifest string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(manifest), obj))
	obj.SetUID(uuid.NewUUID())
	obj.SetCreationTimestamp(metav1.Now())
	obj.SetGeneration(1)
	c.Store(t, obj)
	t.Cleanup(func() { _ = c.Delete(context.Background(), obj) })
	return obj
}

// Corrupt stores a text in one field of one of nodekeeper's objects, whatever the field's type is.
func (c *Cluster) Corrupt(t T, kind, name, text string, field ...string) {
	t.Helper()
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
	obj.SetName(name)
	c.Load(t, obj)
	require.NoError(t, unstructured.SetNestedField(obj.Object, text, field...))
	obj.SetFinalizers(nil)
	c.Store(t, obj)
	t.Cleanup(func() { _ = c.Delete(context.Background(), obj) })
}
