package cli

import (
	"errors"
	"slices"

	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Unlike kubectl, nodekeeper never falls back on localhost:8080.
func init() { clientcmd.ClusterDefaults.Server = "" }

// clusterFlags are kubectl's own flags for choosing a cluster.
type clusterFlags struct{ *genericclioptions.ConfigFlags }

// newClusterFlags leaves out --namespace, which names nodekeeper's own here. The help lists only the flags that people type.
func newClusterFlags(set *pflag.FlagSet) *clusterFlags {
	f := genericclioptions.NewConfigFlags(false)
	f.Namespace = nil
	f.AddFlags(set)
	set.VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = !slices.Contains([]string{"kubeconfig", "context", "as", "as-group", "request-timeout"}, flag.Name)
	})
	return &clusterFlags{f}
}

func (f *clusterFlags) config() (*rest.Config, error) {
	cfg, err := f.ToRESTConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("there is none: set KUBECONFIG, or run in a pod")
	}
	return cfg, err
}
