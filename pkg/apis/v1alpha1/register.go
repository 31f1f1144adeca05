// Package v1alpha1 has nodekeeper's kinds and every label, annotation and taint key that it writes.
//
// +kubebuilder:object:generate=true
// +groupName=nodekeeper.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of the kinds.
var GroupVersion = schema.GroupVersion{Group: "nodekeeper.io", Version: "v1alpha1"}

// AddToScheme registers the kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion,
		&NodeDrain{}, &NodeDrainList{},
		&NodeMachine{}, &NodeMachineList{},
		&FailoverPolicy{}, &FailoverPolicyList{},
		&NodeGroup{}, &NodeGroupList{},
		&ClusterFailoverPolicy{}, &ClusterFailoverPolicyList{},
		&NodeHealthPolicy{}, &NodeHealthPolicyList{},
		&Freeze{}, &FreezeList{},
		&DrainHook{}, &DrainHookList{},
		&NodeDisruption{}, &NodeDisruptionList{},
	)
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
