package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nodekeeper/nodekeeper/internal/app"
	"github.com/nodekeeper/nodekeeper/internal/app/access"
	"github.com/nodekeeper/nodekeeper/internal/app/settings"
	"github.com/nodekeeper/nodekeeper/internal/cli/screen"
	"github.com/nodekeeper/nodekeeper/internal/engine"
	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/text"
)

// newScreen and clock are variables so that golden files can be made at a fixed width and time.
var (
	newScreen = screen.New
	clock     = time.Now
)

// operator is what the operator's commands share: the cluster, and how to print.
type operator struct {
	flags      *clusterFlags
	extensions app.Extensions
	namespace  string
	format     string

	client *kube.Client
	// out takes the result. notes takes what is said on the way, and is stderr if the result is data.
	out, notes *screen.Screen
}

func operatorCommands(flags *clusterFlags, extensions app.Extensions) []*cobra.Command {
	o := &operator{flags: flags, extensions: extensions}
	commands := []*cobra.Command{o.planCommand(), o.drainCommand(), o.approveCommand(), o.releaseCommand(), o.fenceCommand(), o.freezeCommand(), o.unfreezeCommand(), o.statusCommand(), o.whyCommand(), o.historyCommand(), o.checkCommand()}
	for _, cmd := range commands {
		cmd.Flags().StringVarP(&o.format, "output", "o", "", "print data instead of text: json or yaml")
		cmd.Flags().StringVarP(&o.namespace, "namespace", "n", "", "nodekeeper's own namespace (by default it is looked up)")
		offer(cmd, "output", "json", "yaml")
		cmd.PreRunE = o.connect
		if cmd.ValidArgsFunction == nil {
			cmd.ValidArgsFunction = o.completeNodes
		}
	}
	return commands
}

func offer(cmd *cobra.Command, flag string, values ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

func (o *operator) connect(cmd *cobra.Command, _ []string) error {
	o.format = strings.ToLower(o.format)
	if !slices.Contains([]string{"", "json", "yaml"}, o.format) {
		return fmt.Errorf("--output %q: write json or yaml", o.format)
	}
	o.out = newScreen(cmd.OutOrStdout())
	o.notes = o.out
	if o.format != "" {
		o.notes = newScreen(cmd.ErrOrStderr())
	}
	cfg, err := o.flags.config()
	if err != nil {
		return fmt.Errorf("finding the cluster: %w", err)
	}
	cfg.Timeout = cmp.Or(cfg.Timeout, time.Minute)
	o.client, err = kube.Connect(cfg, nil, 200)
	if err != nil {
		return err
	}
	o.namespace = cmp.Or(o.namespace, os.Getenv("NODEKEEPER_NAMESPACE"))
	if o.namespace == "" {
		o.namespace = o.findNamespace(cmd.Context())
	}
	return nil
}

// findNamespace goes by a binding that every installation has. Without it, or the right to read it, the default is the best guess.
func (o *operator) findNamespace(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	if binding, _ := kube.Find[rbacv1.ClusterRoleBinding](ctx, o.client, "", access.Source); binding != nil && len(binding.Subjects) > 0 {
		return cmp.Or(binding.Subjects[0].Namespace, "nodekeeper")
	}
	return "nodekeeper"
}

// settings returns those that the leader runs with, or else the ConfigMap's. There is a caveat if the two differ, or neither is known.
func (o *operator) settings(ctx context.Context) (s settings.Settings, caveat string) {
	s, caveat = o.configured(ctx)
	leader, _ := engine.FindLeader(ctx, o.client, s.Settings, clock())
	switch {
	case leader == nil, leader.RunsWith(s.Settings) && caveat == "":
	case leader.Settings != nil:
		running := *leader.Settings
		running.NotifyURL, running.PrometheusURL = s.NotifyURL, s.PrometheusURL
		s.Settings, caveat = running, cmp.Or(caveat, staleSettings+".")+" This goes by those that it runs with."
	case caveat == "":
		caveat = staleSettings + ", which this shows: restart it."
	}
	return s, caveat
}

// configured returns the settings in the ConfigMap, and a caveat if it has had to assume any.
func (o *operator) configured(ctx context.Context) (s settings.Settings, caveat string) {
	values := map[string]string{}
	cm, err := kube.Find[corev1.ConfigMap](ctx, o.client, o.namespace, settings.ConfigMap)
	assumed := "Default settings are assumed: ConfigMap " + o.namespace + "/" + settings.ConfigMap
	switch {
	case err != nil:
		caveat = assumed + " cannot be read."
	case cm == nil:
		caveat = assumed + " does not exist."
	default:
		maps.Copy(values, cm.Data)
	}
	values["NODEKEEPER_NAMESPACE"] = o.namespace
	// The cluster may run the standard build, even if this program leaves out the clouds.
	s, err = settings.Load(values)
	if err == nil && !slices.Contains(shippedProviders, s.ProviderName) {
		err = o.extensions.CheckProvider(s.ProviderName)
	}
	if err != nil {
		caveat = fmt.Sprintf("ConfigMap %s/%s has a mistake: %v", o.namespace, settings.ConfigMap, err)
	}
	return s, caveat
}

// self returns who the API server takes the user for, which is nobody if it does not say.
func (o *operator) self(ctx context.Context) authenticationv1.UserInfo {
	self := &authenticationv1.SelfSubjectReview{}
	_ = o.client.Create(ctx, self)
	return self.Status.UserInfo
}

// show prints result as data if that was asked for, and otherwise calls describe.
func show[T any](o *operator, result T, describe func(*screen.Screen, T)) error {
	if o.format == "" {
		describe(o.out, result)
		return nil
	}
	data, err := json.MarshalIndent(result, "", "  ")
	// Both formats let through some characters that terminals obey, such as the one-byte CSI.
	data = bytes.Map(func(r rune) rune {
		if r != '\n' && !unicode.IsPrint(r) {
			return unicode.ReplacementChar
		}
		return r
	}, append(data, '\n'))
	if err == nil && o.format == "yaml" {
		data, err = yaml.JSONToYAML(data)
	}
	if err == nil {
		_, err = o.out.Out.Write(data)
	}
	return err
}

func (o *operator) nodeNames(ctx context.Context) ([]string, error) {
	states, err := nodes.ReadStates(ctx, o.client, labels.Everything(), kube.Live)
	return slices.Sorted(maps.Keys(states)), err
}

func (o *operator) completeNodes(cmd *cobra.Command, given []string, prefix string) ([]string, cobra.ShellCompDirective) {
	return o.complete(cmd, given, prefix, o.nodeNames)
}

func (o *operator) complete(cmd *cobra.Command, given []string, prefix string, list func(context.Context) ([]string, error)) ([]string, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), 3*time.Second)
	defer cancel()
	var names []string
	if o.connect(cmd, nil) == nil {
		names, _ = list(ctx)
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return !strings.HasPrefix(name, prefix) || slices.Contains(given, name)
	}), cobra.ShellCompDirectiveNoFileComp
}

// nodeName takes a name as people paste it, such as "node/Worker-1".
func nodeName(arg string) string {
	name := strings.ToLower(strings.TrimSpace(arg))
	for _, kind := range []string{"node/", "nodes/", "no/"} {
		name = strings.TrimPrefix(name, kind)
	}
	return name
}

// node returns the named Node, or an error that offers the nearest name.
func (o *operator) node(ctx context.Context, arg string) (*corev1.Node, error) {
	name := nodeName(arg)
	if len(validation.IsDNS1123Subdomain(name)) == 0 {
		if node, err := kube.Find[corev1.Node](ctx, o.client, "", name); node != nil || err != nil {
			return node, err
		}
	}
	names, _ := o.nodeNames(ctx)
	// A short host name is nearer to its own full name than any number of edits would say.
	if i := slices.IndexFunc(names, func(full string) bool { return strings.HasPrefix(full, name+".") }); i >= 0 {
		return nil, fmt.Errorf("there is no Node %q; did you mean %q?", arg, names[i])
	}
	return nil, fmt.Errorf("there is no Node %q%s", arg, text.Suggest(name, names))
}

// nodes returns the Nodes that are named or selected, in the order of their names.
func (o *operator) nodes(ctx context.Context, args []string, selector string) ([]*corev1.Node, error) {
	if selector != "" && len(args) > 0 {
		return nil, errors.New("name nodes or give --selector, not both")
	}
	byName := map[string]*corev1.Node{}
	for _, arg := range args {
		node, err := o.node(ctx, arg)
		if err != nil {
			return nil, err
		}
		byName[node.Name] = node
	}
	if selector != "" {
		parsed, err := labels.Parse(selector)
		if err != nil || parsed.Empty() {
			return nil, errors.Join(fmt.Errorf("--selector %q is not a selector such as pool=web", selector), err)
		}
		var list corev1.NodeList
		if err := kube.List(ctx, o.client, &list, client.MatchingLabelsSelector{Selector: parsed}); err != nil {
			return nil, err
		}
		if len(list.Items) == 0 {
			return nil, fmt.Errorf("no Node matches %q", selector)
		}
		for i := range list.Items {
			byName[list.Items[i].Name] = &list.Items[i]
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *corev1.Node) int { return cmp.Compare(a.Name, b.Name) }), nil
}

func oneNode(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return errors.New("name one node")
	}
	return nil
}
