// Package ledger keeps a list in a ConfigMap, so that stateless steps can share a limit by compare-and-swap.
package ledger

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/kube"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	key     = "ledger"
	version = 1
)

type stored[E any] struct {
	Version int `json:"version"`
	Entries []E `json:"entries"`
}

// Ledger is a list of entries as it was read.
type Ledger[E any] struct {
	Entries []E
	// Damage says why the ledger cannot be used, if it cannot. Nobody enters it then.
	Damage string

	configMap *corev1.ConfigMap
}

// Read returns the named ledger. One that does not exist yet is empty.
func Read[E any](ctx context.Context, r client.Reader, namespace, name string) (Ledger[E], error) {
	cm, err := kube.Find[corev1.ConfigMap](ctx, r, namespace, name)
	if cm == nil {
		return Ledger[E]{configMap: &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}}, err
	}
	content := stored[E]{Version: version}
	if raw := cm.Data[key]; raw != "" {
		err = json.Unmarshal([]byte(raw), &content)
	}
	l := Ledger[E]{Entries: content.Entries, configMap: cm}
	switch {
	case content.Version != version:
		l.Damage = fmt.Sprintf("%s has format %d, and this nodekeeper knows only %d", text.Object(cm), content.Version, version)
	case err != nil:
		l.Damage = fmt.Sprintf("%s cannot be read (%v)", text.Object(cm), err)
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
		cm.Data = map[string]string{key: string(raw)}
		if cm.UID == "" {
			return c.Create(ctx, cm)
		}
		return c.Update(ctx, cm)
	})
	action.Basis = l.configMap.ResourceVersion
	return action
}
