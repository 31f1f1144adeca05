package cluster

import (
	"bytes"
	"encoding/json"
	"net/http"
	"path"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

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
