//go:build nodes

package nodes_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

const primary, replica, password = "pg-primary", "pg-replica", "it's a secret"

// database is examples/postgres, with a client that keeps adding rows.
type database struct {
	address map[string]string
	// mostPrimaries is the most servers that have run on the primary's volume at one time.
	mostPrimaries atomic.Int32

	mu           sync.Mutex
	acknowledged []string
}

// startDatabase follows docs/databases.md. The disk that all nodes share stands in for a StorageClass.
func (env environment) startDatabase() *database {
	env.Kubectl(env.T, "create", "namespace", "db")
	env.Kubectl(env.T, "create", "secret", "generic", "pg", "--namespace", "db", "--from-literal", "password="+password)
	for _, name := range []string{primary, replica} {
		folder := filepath.Join(env.dir, "disk", name)
		require.NoError(env.T, os.Mkdir(folder, 0o700))
		require.NoError(env.T, os.Chown(folder, 999, 999))
		env.Add(env.T, &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PersistentVolumeSpec{
			Capacity:               corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("5Gi")},
			AccessModes:            []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			ClaimRef:               &corev1.ObjectReference{Namespace: "db", Name: "data-" + name + "-0"},
			PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/disk/" + name}},
		}})
	}
	env.Kubectl(env.T, "apply", "--filename", cluster.Path("examples/postgres"))
	db := &database{address: map[string]string{}}
	for _, name := range []string{primary, replica} {
		env.AwaitServing(name, 1)
		db.address[name] = env.Kubectl(env.T, "get", "service", name, "--namespace", "db", "--output", "jsonpath={.spec.clusterIP}")
	}
	db.must(env.T, primary, "create table if not exists rows (id int primary key)")
	db.must(env.T, primary, "create role monitor login password 'watch' in role pg_monitor")
	env.Kubectl(env.T, "create", "secret", "generic", "pg-monitor", "--namespace", cluster.Namespace, "--from-literal", "password=watch")

	go db.write(env.T.Context())
	go db.countPrimaries(env.T.Context(), filepath.Join(env.dir, "disk", primary, "pg"))
	return db
}

func (db *database) query(ctx context.Context, server, sql string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, "psql", "--no-psqlrc", "--no-align", "--tuples-only", "--host", db.address[server], "--command", sql)
	cmd.Env = []string{"PGUSER=postgres", "PGPASSWORD=" + password}
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return string(out), nil
}

func (db *database) must(t cluster.T, server, sql string) (out string) {
	t.Helper()
	cluster.Eventually(t, server+" to answer "+sql, func() bool {
		var err error
		out, err = db.query(t.Context(), server, sql)
		return err == nil
	})
	return out
}

func (db *database) write(ctx context.Context) {
	for id, tick := 1, time.Tick(100*time.Millisecond); ctx.Err() == nil; id++ {
		<-tick
		_, err := db.query(ctx, primary, fmt.Sprintf("insert into rows values (%d)", id))
		if err == nil {
			db.mu.Lock()
			db.acknowledged = append(db.acknowledged, strconv.Itoa(id))
			db.mu.Unlock()
		}
	}
}

func (db *database) rows() []string {
	db.mu.Lock()
	defer db.mu.Unlock()
	return slices.Clone(db.acknowledged)
}

// countPrimaries asks the kernel, and not Kubernetes. Each server works in its data folder, and has a PID namespace of its own.
func (db *database) countPrimaries(ctx context.Context, folder string) {
	data, _ := os.Stat(folder)
	for tick := time.Tick(100 * time.Millisecond); ctx.Err() == nil; <-tick {
		servers := sets.New[string]()
		processes, _ := filepath.Glob("/proc/[0-9]*")
		for _, process := range processes {
			cwd, _ := os.Stat(process + "/cwd")
			space, err := os.Readlink(process + "/ns/pid")
			if err == nil && os.SameFile(cwd, data) {
				servers.Insert(space)
			}
		}
		db.mostPrimaries.Store(max(db.mostPrimaries.Load(), int32(servers.Len())))
	}
}

// requireWhole waits until the primary takes rows again. Both servers must then have every row that it ever acknowledged.
func (db *database) requireWhole(t cluster.T) {
	t.Helper()
	before := len(db.rows())
	cluster.Eventually(t, "the primary to take rows", func() bool { return len(db.rows()) > before+10 })
	acknowledged := sets.New(db.rows()...)
	missing := func(server string) []string {
		return sets.List(acknowledged.Difference(sets.New(strings.Fields(db.must(t, server, "select id from rows"))...)))
	}
	require.Empty(t, missing(primary), "acknowledged rows were lost")
	cluster.Eventually(t, "the replica to have every row", func() bool { return len(missing(replica)) == 0 })
	require.EqualValues(t, 1, db.mostPrimaries.Load(), "the most primaries at one time")
	t.Logf("both servers have all %d acknowledged rows", acknowledged.Len())
}
