//go:build nodes

package nodes_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// server makes a workload's pods serve HTTP, and run a script five times a second.
func server(script string) build.Option {
	return build.Spec(func(s *corev1.PodSpec) {
		s.Containers = []corev1.Container{{
			Name: "main", Image: "busybox:1.37.0",
			Command: []string{"sh", "-c", "trap exit TERM; echo ok >/tmp/index.html; httpd -p 8080 -h /tmp; while :; do " + script + " sleep 0.2; done"},
			Env:     []corev1.EnvVar{{Name: "NODE", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "spec.nodeName"}}}},
			// Without a request, the pod gets no CPU while others start, and requests to it time out.
			Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("250m")}},
			ReadinessProbe: &corev1.Probe{
				ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Port: intstr.FromInt32(8080)}}, PeriodSeconds: 1, TimeoutSeconds: 5,
			},
		}}
	})
}

// web returns a Deployment of one replica.
func web(app string) *appsv1.Deployment { return build.Deployment(namespace+"/"+app, 1, server("")) }

// single returns one replica that takes 5 s to start. It keeps serving for 3 s after it is told to stop, until kube-proxy has stopped sending to it.
func single(app string) *appsv1.Deployment {
	return build.Deployment(namespace+"/"+app, 1, server(""), build.Spec(func(s *corev1.PodSpec) {
		s.Containers[0].Command[2] = "sleep 5; " + s.Containers[0].Command[2]
		s.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 3}}}
	}))
}

// nodeOf returns the node of an app's one replica.
func (env environment) nodeOf(app string) string {
	env.AwaitServing(app, 1)
	return slices.DeleteFunc(env.Pods(env.T, client.MatchingLabels{"app": app}), func(p corev1.Pod) bool { return !simulation.IsServing(p) })[0].Spec.NodeName
}

// shop returns two replicas that keep serving until kube-proxy has stopped sending to them, even on a busy machine.
func shop() *appsv1.Deployment {
	return build.Deployment(namespace+"/shop", 2, server(""), build.Spec(func(s *corev1.PodSpec) {
		s.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 8}}}
	}))
}

// db returns a StatefulSet whose pod keeps appending its node's name to a file on the disk that all nodes share.
func db(app string) *appsv1.StatefulSet {
	return build.StatefulSet(namespace+"/"+app, server("echo $NODE >>/disk/"+app+";"), build.Spec(func(s *corev1.PodSpec) {
		s.Volumes = []corev1.Volume{{Name: "disk", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/disk"}}}}
		s.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "disk", MountPath: "/disk"}}
	}))
}

// writers returns the nodes that have written to an app's file, in order, with each run of writes given once.
func (env environment) writers(app string) []string {
	content, err := os.ReadFile(filepath.Join(env.dir, "disk", app))
	require.NoError(env.T, err)
	return slices.Compact(strings.Fields(string(content)))
}

// place starts a workload of one pod on a node, with consent to its failover, and removes it when the test ends.
func (env environment) place(workload client.Object, node string) {
	env.T.Helper()
	policy := build.Policy(namespace+"/"+workload.GetName(), 0, "")
	env.Add(env.T, policy)
	env.Place(workload, 1, node)
	env.T.Cleanup(func() {
		for _, obj := range []client.Object{workload, policy} {
			_ = env.Delete(context.WithoutCancel(env.T.Context()), obj) // it may have been uninstalled
		}
	})
}

// requestEvery is the pace of the traffic. It stays above 50 a second even if a busy machine misses some turns.
const requestEvery = 16 * time.Millisecond

// traffic is a steady stream of requests to a Service, each on a connection of its own.
type traffic struct {
	stop     func()
	inFlight sync.WaitGroup
	mu       sync.Mutex
	// sent and failed hold the times at which requests were sent.
	sent, failed []time.Time
	firstError   error
}

const (
	// listenQueue is how many connections busybox's httpd lets wait. On a busy machine, any more can time out.
	listenQueue = 9
	// unlimited is for traffic that has to keep its pace during an outage.
	unlimited = math.MaxInt32
)

// send starts traffic to an app, once that answers. It pauses while maxInFlight requests are unanswered.
func (env environment) send(app string, maxInFlight int) *traffic {
	env.T.Helper()
	// Each gets a new address. After an outage, conntrack would send a request from a reused port to the dead pod.
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: app + "-"},
		Spec:       corev1.ServiceSpec{Selector: map[string]string{"app": app}, Ports: []corev1.ServicePort{{Port: 8080}}},
	}
	env.Add(env.T, service)
	url, caller := "http://"+service.Spec.ClusterIP+":8080", &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	if env.dir == "" {
		// Another cluster's Services can be reached from here only through its API server.
		var err error
		caller, err = rest.HTTPClientFor(env.Config)
		require.NoError(env.T, err)
		url = env.Clientset.CoreV1().RESTClient().Get().Namespace(namespace).Resource("services").Name(service.Name+":8080").SubResource("proxy", "index.html").URL().String()
	}
	caller.Timeout = 10 * time.Second
	request := func() error {
		resp, err := caller.Get(url)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if resp.StatusCode != http.StatusOK {
			return errors.New(resp.Status)
		}
		_, err = io.Copy(io.Discard, resp.Body)
		return err
	}
	// One answer shows only that one replica can be reached, and another may be on a node that has just come back.
	cluster.Eventually(env.T, app+" to answer twenty times in a row", func() bool {
		for range 20 {
			if request() != nil {
				return false
			}
		}
		return true
	})

	ctx, cancel := context.WithCancel(env.T.Context())
	t, slots := &traffic{stop: cancel}, make(chan struct{}, maxInFlight)
	t.inFlight.Go(func() {
		for tick := time.Tick(requestEvery); ctx.Err() == nil; {
			slots <- struct{}{}
			at := <-tick
			t.inFlight.Go(func() {
				t.note(at, request())
				<-slots
			})
		}
	})
	return t
}

func (t *traffic) note(sent time.Time, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sent = append(t.sent, sent)
	if err != nil {
		t.failed, t.firstError = append(t.failed, sent), cmp.Or(t.firstError, err)
	}
}

// outage is what a workload's users felt.
type outage struct {
	sent, failed int
	// span runs from the first request that failed to the last.
	span time.Duration
}

func (o outage) String() string {
	return fmt.Sprintf("%d of %d requests failed, over %.1f s", o.failed, o.sent, o.span.Seconds())
}

// end waits until a second's worth of requests in a row has been answered, stops the traffic, and sums it up.
func (t *traffic) end(test cluster.T) outage {
	test.Helper()
	since := time.Now()
	cluster.Eventually(test, "requests to be answered", func() bool {
		t.mu.Lock()
		defer t.mu.Unlock()
		since = slices.MaxFunc(append([]time.Time{since}, t.failed...), time.Time.Compare)
		return len(slices.DeleteFunc(slices.Clone(t.sent), since.After)) > int(time.Second/requestEvery)
	})
	t.stop()
	t.inFlight.Wait()
	o := outage{sent: len(t.sent), failed: len(t.failed)}
	if o.failed > 0 {
		o.span = slices.MaxFunc(t.failed, time.Time.Compare).Sub(slices.MinFunc(t.failed, time.Time.Compare)) + requestEvery
	}
	return o
}

func (t *traffic) requireNoneFailed(test cluster.T, app string) {
	test.Helper()
	felt := t.end(test)
	test.Logf("%s: %v, at %.1f a second", app, felt, float64(felt.sent)/time.Since(slices.MinFunc(t.sent, time.Time.Compare)).Seconds())
	require.Zero(test, felt.failed, "the first error: %v", t.firstError)
}
