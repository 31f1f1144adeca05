package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"path"
	"slices"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// Store writes objects straight into etcd. Unlike the API server, that keeps their UIDs, their times and their status, and is fast.
func (c *Cluster) Store(t T, objects ...client.Object) {
	t.Helper()
	const maxOperations = 128 // etcd allows no more in a transaction
	type operation struct {
		Put map[string][]byte `json:"requestPut"`
	}
	c.reads.mu.Lock()
	defer c.reads.mu.Unlock()
	// The API server takes its cache to be up to date at the first object of the latest revision, so that must have only one.
	last := max(0, len(objects)-1)
	for _, batch := range append(slices.Collect(slices.Chunk(objects[:last], maxOperations)), objects[last:]) {
		var puts []operation
		for _, obj := range batch {
			resource, key, value := c.encode(t, obj)
			puts = append(puts, operation{map[string][]byte{"key": []byte(key), "value": value}})
			c.reads.forget(resource, obj.GetName())
		}
		transaction, err := json.Marshal(map[string][]operation{"success": puts})
		require.NoError(t, err)
		resp, err := http.Post(c.etcd+"/v3/kv/txn", "application/json", bytes.NewReader(transaction))
		require.NoError(t, err)
		require.NoError(t, resp.Body.Close())
		require.Equal(t, http.StatusOK, resp.StatusCode)
	}
}

// encode returns the key and the value under which the API server would store an object.
func (c *Cluster) encode(t T, obj client.Object) (resource, key string, value []byte) {
	kind, err := c.GroupVersionKindFor(obj)
	require.NoError(t, err)
	obj.GetObjectKind().SetGroupVersionKind(kind)
	obj.SetResourceVersion("")
	plural, _ := meta.UnsafeGuessKindToResource(kind)
	prefix := plural.Resource
	switch {
	case kind.Kind == "Node":
		prefix = "minions"
	case kind.Group == v1alpha1.GroupVersion.Group:
		prefix = kind.Group + "/" + prefix
	}
	var encoder runtime.Encoder = protobuf.NewSerializer(nil, nil)
	if _, untyped := obj.(runtime.Unstructured); untyped || kind.Group == v1alpha1.GroupVersion.Group {
		encoder = unstructured.UnstructuredJSONScheme
	}
	value, err = runtime.Encode(encoder, obj)
	require.NoError(t, err)
	return plural.Resource, path.Join("/registry", prefix, obj.GetNamespace(), obj.GetName()), value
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
