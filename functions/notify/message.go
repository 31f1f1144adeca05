package notify

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// maxLines is how many disruptions a message lists one by one. Past that it counts them.
const maxLines = 8

// headlines has what a person should know of, with what is worst first.
var headlines = []string{"needs a person", "failed", "stuck", "fenced", "failed over", "repair sent", "deleted", "started", "finished", "recovered", "dry run"}

var (
	byOutcome = map[v1alpha1.Outcome]string{
		v1alpha1.OutcomeNeedsPerson: "needs a person", "Failed": "failed", "TimedOut": "stuck", v1alpha1.OutcomeStuck: "stuck",
		"Draining": "started", "Finishing": "started", "Drained": "finished", "Completed": "finished", v1alpha1.OutcomeDryRun: "dry run",
		v1alpha1.OutcomeRecovered: "recovered", v1alpha1.OutcomeNotRecovered: "failed",
	}
	byWhat = map[string]string{"Fence": "fenced", "Failover": "failed over", "Restart": "repair sent", "PowerOff": "repair sent", "Reapply": "repair sent", "Reap": "deleted"}
)

// item is one thing to tell.
type item struct {
	v1alpha1.NodeDisruptionSpec
	headline string
	// key is the same for as long as there is nothing new to say of the disruption.
	key string
}

func itemOf(e v1alpha1.NodeDisruption) (item, bool) {
	headline := cmp.Or(byOutcome[e.Spec.Outcome], byWhat[e.Spec.What])
	return item{e.Spec, headline, fmt.Sprintf("%.6x", sha256.Sum256([]byte(e.Name+headline)))}, headline != ""
}

func (i item) node() string { return strings.TrimPrefix(i.Cluster+"/"+i.NodeName, "/") }

func (i item) String() string {
	line := fmt.Sprintf("%s: %s of %s", i.headline, i.What, i.node())
	if i.RequestedBy != "nodekeeper" && i.RequestedBy != "" {
		line += ", for " + i.RequestedBy
		if !i.Verified {
			line += " (claimed)"
		}
	}
	for _, detail := range []string{i.Reason, i.Message} {
		if detail != "" {
			line += "; " + detail
		}
	}
	return line
}

// plain replaces what chat services read as a link, a mention or HTML. Reasons and names come from users and from nodes.
var plain = strings.NewReplacer("<", "‹", ">", "›", "[", "(", "]", ")", "@", " at ", "&", " and ")

func compose(news []item) string {
	var lines []string
	for _, headline := range headlines {
		var nodes []string
		for _, i := range news {
			if i.headline != headline {
				continue
			}
			nodes = append(nodes, i.node())
			// A call for a person has the command to run, so the first few are given whole however much else is new.
			if len(news) <= maxLines || (i.Outcome == v1alpha1.OutcomeNeedsPerson && len(lines) < maxLines/2) {
				lines = append(lines, text.Cut(plain.Replace(i.String()), 480))
			}
		}
		nodes = slices.Compact(slices.Sorted(slices.Values(nodes)))
		if len(news) > maxLines && len(nodes) > 0 {
			lines = append(lines, text.Cut(plain.Replace(headline+": "+text.Count(len(nodes), "node")+": "+text.List(nodes)), 380))
		}
	}
	if len(news) > maxLines {
		lines = append(lines, "`nodekeeper history` has the details.")
	}
	return "nodekeeper:\n" + strings.Join(lines, "\n")
}
