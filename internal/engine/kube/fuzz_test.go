package kube

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

func FuzzUndecodable(f *testing.F) {
	for _, parts := range [][2]string{
		{`{"maxUnavailable": 9999999999}`, `{"joining": [{"since": "2030-01-02t03:04:05z"}]}`}, {`{"timeout": "soon", "after": 1}`, `{"podsLeft": 1e30}`},
		{`{"selector": {"matchLabels": {"a": 1}}}`, `null`}, {`[]`, `"text"`}, {`{"nodeName": "n1"}`, `{}`},
	} {
		f.Add(parts[0], parts[1])
	}
	f.Fuzz(func(t *testing.T, spec, status string) {
		object := json.RawMessage(`{"metadata": {"name": "a"}, "spec": ` + spec + `, "status": ` + status + `}`)
		list := json.RawMessage(`{"items": [` + string(object) + `, {"metadata": {"name": "b"}}]}`)
		if !json.Valid([]byte(spec)) || !json.Valid([]byte(status)) || !json.Valid(list) {
			return
		}
		for _, k := range Kinds {
			if k.Group != v1alpha1.GroupVersion.Group {
				continue
			}
			obj, items := k.New(), k.NewList()
			require.NoError(t, kjson.Unmarshal(k.decodableObject(object), obj))
			require.Equal(t, "a", obj.GetName())
			require.Equal(t, kjson.Unmarshal(object, k.New()) != nil, DecodeError(obj) != nil)
			require.NoError(t, kjson.Unmarshal(k.decodableList(list), items))
			require.Equal(t, 2, meta.LenList(items))
		}
	})
}
