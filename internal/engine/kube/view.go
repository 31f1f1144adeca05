package kube

import (
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// View is an option of a list whose caller looks at only a part of each object. The scheduler then wakes the plan
// only when that part changes. Every other reader ignores it.
type View struct {
	// Same reports whether two versions of an object look alike.
	Same func(before, after client.Object) bool
}

// NewView returns the view that sees what part returns. Make it once. It is not for Pods, of whose changes the cache tells too little.
func NewView[T client.Object, P comparable](part func(T) P) *View {
	return &View{Same: func(before, after client.Object) bool { return part(before.(T)) == part(after.(T)) }}
}

// ApplyToList implements client.ListOption.
func (*View) ApplyToList(*client.ListOptions) {}

// ViewIn returns the view among a list's options, or nil.
func ViewIn(opts []client.ListOption) *View {
	for _, opt := range opts {
		if view, ok := opt.(*View); ok {
			return view
		}
	}
	return nil
}
