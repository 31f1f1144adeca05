package kube

import (
	"encoding/json"
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// Checkpoint is the content of the checkpoint annotation. A backup keeps annotations, and a restore gives the object
// a new UID, a new creation time and no status.
type Checkpoint struct {
	// Name tells a restore from a copy that someone has made under another name.
	Name string `json:"name"`
	// UID is that of the object which the checkpoint was last written to.
	UID      types.UID       `json:"uid"`
	FirstUID types.UID       `json:"firstUID"`
	Created  metav1.Time     `json:"created"`
	Status   json.RawMessage `json:"status"`
}

// CheckpointOf returns the object's checkpoint. Without one that can be read, it describes the object as it is, with no status.
func CheckpointOf(obj client.Object) Checkpoint {
	var stored Checkpoint
	err := json.Unmarshal([]byte(obj.GetAnnotations()[v1alpha1.AnnotationCheckpoint]), &stored)
	if err != nil || stored.Name != obj.GetName() {
		return Checkpoint{Name: obj.GetName(), UID: obj.GetUID(), FirstUID: obj.GetUID(), Created: obj.GetCreationTimestamp()}
	}
	return stored
}

// isOriginal spares most objects the decoding of their checkpoint, since thousands may be listed at once.
func isOriginal(obj client.Object) bool {
	raw := obj.GetAnnotations()[v1alpha1.AnnotationCheckpoint]
	return raw == "" || strings.Contains(raw, `"firstUID":"`+string(obj.GetUID())+`"`)
}

// FirstUID returns the UID that the object had before any restore.
func FirstUID(obj client.Object) types.UID {
	if isOriginal(obj) {
		return obj.GetUID()
	}
	return CheckpointOf(obj).FirstUID
}

// JustRestored reports whether the object has come from a backup, and has yet to get its status back.
func JustRestored(obj client.Object) bool {
	return !isOriginal(obj) && CheckpointOf(obj).UID != obj.GetUID()
}

// recall gives an object that has been read the creation time and the status that a restore has lost, so that no
// decision ever sees it without them.
func recall(obj client.Object) {
	if isOriginal(obj) || KindOf(obj).Group != v1alpha1.GroupVersion.Group {
		return
	}
	checkpoint := CheckpointOf(obj)
	obj.SetCreationTimestamp(checkpoint.Created)
	status := reflect.ValueOf(obj).Elem().FieldByName("Status")
	if checkpoint.UID == obj.GetUID() || !status.IsValid() || !status.IsZero() {
		return
	}
	if json.Unmarshal(checkpoint.Status, status.Addr().Interface()) != nil {
		status.SetZero()
	}
}
