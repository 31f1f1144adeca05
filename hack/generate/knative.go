package main

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodekeeper/nodekeeper/functions"
	"github.com/nodekeeper/nodekeeper/internal/app/access"
	"github.com/nodekeeper/nodekeeper/internal/app/settings"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	image = "ko://github.com/nodekeeper/nodekeeper/cmd/nodekeeper"
	// providerSecret has the provider's credentials, as environment variables.
	providerSecret = "nodekeeper-provider"
	// notifySecret has NODEKEEPER_NOTIFY_URL.
	notifySecret = "nodekeeper-notify"
	// prometheusSecret has NODEKEEPER_PROMETHEUS_TOKEN.
	prometheusSecret = "nodekeeper-prometheus"
)

// fields is part of a Knative object. Knative's Go types would bring all of its dependencies with them.
type fields = map[string]any

// ref names an object in nodekeeper's namespace.
type ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
}

var broker = ref{"eventing.knative.dev/v1", "Broker", "nodekeeper"}

func serviceRef(name string) ref {
	return ref{"serving.knative.dev/v1", "Service", "nodekeeper-" + name}
}

func (r ref) object(spec fields) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: fields{
		"apiVersion": r.APIVersion, "kind": r.Kind, "metadata": fields{"namespace": namespace, "name": r.Name}, "spec": spec,
	}}
}

func knativeBroker() ([]byte, error) {
	log := service{name: "deadletter", account: deadLetterAccount, args: []string{"deadletter"}}
	// Retries are few, because an in-memory Broker keeps the sender waiting, and the source sends again anyway.
	return manifest(log.object(), broker.object(fields{"delivery": fields{
		"retry": 3, "backoffPolicy": "exponential", "backoffDelay": "PT0.5S", "deadLetterSink": fields{"ref": serviceRef(log.name)},
	}}))
}

func knativeFunctions() ([]byte, error) {
	var objects []runtime.Object
	for _, f := range functions.All(function.Env{}) {
		s := service{name: f.Name, account: "nodekeeper-" + f.Name, args: []string{"serve", f.Name}}
		switch {
		case f.UsesProvider:
			s.secret = providerSecret
		case f.Name == "notify":
			s.secret = notifySecret
		case f.Name == "query":
			s.secret = prometheusSecret
		}
		objects = append(objects, s.object())
		if f.About != function.Outside {
			objects = append(objects, triggers(f)...)
		}
	}
	return manifest(objects...)
}

// knativeIntakeTriggers are apart from the rest, because a Broker does not say who is asking.
func knativeIntakeTriggers() ([]byte, error) {
	var objects []runtime.Object
	for _, f := range functions.All(function.Env{}) {
		if f.About == function.Outside {
			objects = append(objects, triggers(f)...)
		}
	}
	return manifest(objects...)
}

func knativeSourceBinding() ([]byte, error) {
	return manifest(sinkBinding(ref{"apps/v1", "Deployment", "nodekeeper"}))
}

func knativeClassify() ([]byte, error) {
	s := service{name: "classify", account: access.Source, args: []string{"classify"}, single: true, secret: notifySecret}
	return manifest(s.object(), sinkBinding(serviceRef(s.name)))
}

func sinkBinding(subject ref) runtime.Object {
	return ref{"sources.knative.dev/v1", "SinkBinding", subject.Name}.object(fields{"subject": subject, "sink": fields{"ref": broker}})
}

// triggers set no delivery, since it would replace the Broker's whole.
func triggers(f function.Function) []runtime.Object {
	var objects []runtime.Object
	for _, t := range f.Takes {
		name := "nodekeeper-" + f.Name
		if len(f.Takes) > 1 {
			name += "-" + strings.TrimPrefix(string(t), "io.nodekeeper.")
		}
		objects = append(objects, ref{broker.APIVersion, "Trigger", name}.object(fields{
			"broker": broker.Name, "filter": fields{"attributes": fields{"type": t}}, "subscriber": fields{"ref": serviceRef(f.Name)},
		}))
	}
	return objects
}

// service is a Knative Service that needs no feature flag.
type service struct {
	name, account string
	args          []string
	// secret names the optional Secret that it takes environment variables from, if any.
	secret string
	// single keeps just one replica up, for a process that remembers what it has sent.
	single bool
}

func (s service) object() runtime.Object {
	// More replicas than this would only crowd the API server.
	least, most := "0", "3"
	if s.single {
		least, most = "1", "1"
	}
	obj := serviceRef(s.name).object(fields{"template": fields{
		"metadata": fields{
			"labels":      fields{"app.kubernetes.io/name": "nodekeeper-function"},
			"annotations": fields{"autoscaling.knative.dev/min-scale": least, "autoscaling.knative.dev/max-scale": most},
		},
		// The time-out is also the pod's grace period, so it outlasts a step and one that waits behind it.
		"spec": fields{"serviceAccountName": s.account, "enableServiceLinks": false, "timeoutSeconds": 60, "containers": []corev1.Container{s.container()}},
	}})
	obj.SetLabels(map[string]string{"networking.knative.dev/visibility": "cluster-local"})
	return obj
}

func (s service) container() corev1.Container {
	c := corev1.Container{
		Name: "nodekeeper", Image: image, Args: s.args,
		EnvFrom: []corev1.EnvFromSource{{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: settings.ConfigMap}}}},
		// A fieldRef would need one of Knative's feature flags.
		Env: []corev1.EnvVar{{Name: "NODEKEEPER_NAMESPACE_FILE", Value: "/var/run/secrets/kubernetes.io/serviceaccount/namespace"}},
		Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse("50m"), corev1.ResourceMemory: resource.MustParse("64Mi"),
		}},
		SecurityContext: &corev1.SecurityContext{
			RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
			Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
	}
	if s.secret != "" {
		c.EnvFrom = append(c.EnvFrom, corev1.EnvFromSource{
			SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: s.secret}, Optional: new(true)},
		})
	}
	return c
}
