// Package ledger keeps a list in a ConfigMap, so that stateless steps can share a limit by compare-and-swap.
package ledger

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const version = 1

type stored[E any] struct {
	Version int `json:"version"`
	Entries []E `json:"entries"`
}

// Ledger is a list of entries as it was read.
type Ledger[E any] struct {
	Entries []E
	// Damage says why the stored list cannot be read, if it cannot. There are no entries then.
	Damage string

	configMap *corev1.ConfigMap
	key       string
}

// Rule returns the access that it takes to write the named ledgers, and no other ConfigMap.
func Rule(names ...string) rbacv1.PolicyRule {
	return kube.Allow("get create patch update", "configmaps", names...)
}

// Read returns the ledger that has a ConfigMap to itself. One that does not exist yet is empty.
func Read[E any](ctx context.Context, r client.Reader, namespace, name string) (Ledger[E], error) {
	return ReadKey[E](ctx, r, namespace, name, "ledger")
}

// ReadKey returns the ledger under one key of a ConfigMap.
func ReadKey[E any](ctx context.Context, r client.Reader, namespace, name, key string) (Ledger[E], error) {
	cm, err := kube.Find[corev1.ConfigMap](ctx, r, namespace, name)
	if cm == nil {
		return Ledger[E]{configMap: &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}, key: key}, err
	}
	content := stored[E]{Version: version}
	if raw := cm.Data[key]; raw != "" {
		err = json.Unmarshal([]byte(raw), &content)
	}
	l := Ledger[E]{configMap: cm, key: key}
	switch {
	case content.Version != version:
		l.Damage = fmt.Sprintf("%s has format %d, and this nodekeeper knows only %d", text.Object(cm), content.Version, version)
	case err != nil:
		l.Damage = fmt.Sprintf("%s cannot be read (%s)", text.Object(cm), text.Cause(err))
	default:
		l.Entries = content.Entries
	}
	return l, nil
}

// Swap returns the action that replaces the entries, unless someone has changed them since they were read.
func (l Ledger[E]) Swap(entries []E, evidence string) function.Action {
	action := function.NewAction("enter", l.configMap, evidence, func(ctx context.Context, c client.Client) error {
		raw, err := json.Marshal(stored[E]{Version: version, Entries: entries})
		if err != nil {
			return err
		}
		cm := l.configMap.DeepCopy()
		if cm.UID == "" {
			if err := l.create(ctx, c, cm); err != nil {
				return err
			}
		}
		cm.Data = labels.Merge(cm.Data, labels.Set{l.key: string(raw)})
		return c.Update(ctx, cm)
	})
	action.Basis = l.configMap.ResourceVersion
	if l.Damage != "" {
		action.Warning, action.Evidence = "LedgerRebuilt", evidence+"; the ledger is rebuilt, because "+l.Damage
	}
	return action
}

// create makes the empty ConfigMap by server-side apply, because RBAC can limit that to one name, and a plain create it cannot.
func (l Ledger[E]) create(ctx context.Context, c client.Client, cm *corev1.ConfigMap) error {
	empty := fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": %q}}`, cm.Name)
	if err := c.Patch(ctx, cm, client.RawPatch(types.ApplyPatchType, empty), client.FieldOwner("nodekeeper")); err != nil {
		return err
	}
	if cm.Data[l.key] != "" {
		return apierrors.NewAlreadyExists(corev1.Resource("configmaps"), cm.Name)
	}
	return nil
}
