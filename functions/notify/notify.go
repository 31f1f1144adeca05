// Package notify tells a person what is new in the history.
package notify

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nicholas-fedor/shoutrrr"
	"github.com/nicholas-fedor/shoutrrr/pkg/router"
	shoutrrrtypes "github.com/nicholas-fedor/shoutrrr/pkg/types"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/history"
	"github.com/nodekeeper/nodekeeper/internal/model/ledger"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	ledgerName = "nodekeeper-notifications"
	// newsLasts is how long a receiver can be down before it misses something.
	newsLasts = 6 * time.Hour
	// The pause after a message doubles with each other one of the last busyFor, from minPause up to maxPause.
	// A call for a person waits only for minPause.
	minPause, maxPause, busyFor = 5 * time.Second, time.Minute, 10 * time.Minute
	// sendLimit is longer than shoutrrr takes to give up.
	sendLimit = 15 * time.Second
)

// New returns the function.
func New(env function.Env) function.Function {
	n := notifier{env}
	return function.Function{
		Name:           "notify",
		Summary:        "Sends what is new in the history to NODEKEEPER_NOTIFY_URL, as one message.",
		Takes:          []event.Type{event.NotificationDue},
		About:          function.Cluster,
		ClusterRules:   []rbacv1.PolicyRule{kube.Allow("list", "nodedisruptions")},
		NamespaceRules: []rbacv1.PolicyRule{ledger.Rule(ledgerName)},
		Plan:           function.Steps(n.read, n.decide),
	}
}

type notifier struct{ function.Env }

// attempt is one message in the ledger. It is entered before it is sent, so that steps which race send it once.
type attempt struct {
	At metav1.Time `json:"at"`
	// Told has the keys of what the message said. It is empty until the receiver has taken the message.
	Told []string `json:"told,omitempty"`
}

type state struct {
	attempts ledger.Ledger[attempt]
	entries  []v1alpha1.NodeDisruption
}

func (n notifier) read(ctx context.Context, r client.Reader, _ event.Data) (s state, err error) {
	if n.NotifyURL == "" {
		return s, nil
	}
	s.attempts, err = ledger.Read[attempt](ctx, r, n.Namespace, ledgerName)
	if err == nil {
		s.entries, err = history.List(ctx, r)
	}
	return s, err
}

func (n notifier) decide(s state, now time.Time) function.Plan {
	if n.NotifyURL == "" {
		return function.Idle("NODEKEEPER_NOTIFY_URL is not set")
	}
	kept := slices.DeleteFunc(slices.Clone(s.attempts.Entries), func(a attempt) bool {
		return now.Sub(a.At.Time) > newsLasts+time.Hour || (a.Told == nil && now.Sub(a.At.Time) > busyFor)
	})
	told := sets.New[string]()
	for _, a := range kept {
		told.Insert(a.Told...)
	}
	var news []item
	for _, e := range s.entries {
		if i, worthTelling := itemOf(e); worthTelling && !told.Has(i.key) && now.Sub(e.Spec.ChangedAt.Time) < newsLasts {
			news = append(news, i)
		}
	}
	if len(news) == 0 {
		return function.Idle("nothing is new")
	}
	longest := maxPause
	if slices.ContainsFunc(news, func(i item) bool { return i.Outcome == v1alpha1.OutcomeNeedsPerson }) {
		longest = minPause
	}
	if next := nextAttempt(kept, longest, now); now.Before(next) {
		return function.Wait(next, "the next message goes at %s", text.Time(next))
	}
	this := attempt{At: metav1.NewTime(now).Rfc3339Copy()}
	enter := s.attempts.Swap(append(kept, this), "a message is about to be sent")
	send := function.Action{
		Action: event.Action{Verb: "send", Object: "a notification", Evidence: "it tells of " + text.Count(len(news), "disruption")},
		Do: func(ctx context.Context, c client.Client) error {
			if err := n.send(compose(news)); err != nil {
				return err
			}
			return n.noteTold(ctx, c, this, news)
		},
	}
	// A dry run tells of what it would have done, which also tries the receiver.
	enter.InDryRun, send.InDryRun = true, true
	return function.Plan{Actions: []function.Action{enter, send}}
}

// nextAttempt spaces messages out, so that a storm gives a few summaries, and a receiver that is down is not flooded.
func nextAttempt(attempts []attempt, longest time.Duration, now time.Time) (next time.Time) {
	pause := minPause
	for _, a := range attempts {
		if now.Sub(a.At.Time) < busyFor {
			next = a.At.Add(min(pause, longest))
			if a.Told == nil {
				next = a.At.Add(max(pause, sendLimit))
			}
			pause = min(2*pause, maxPause)
		}
	}
	return next
}

var errBadURL = errors.New("NODEKEEPER_NOTIFY_URL is not a URL that shoutrrr can use, such as generic+https://HOST/PATH")

// CheckURL looks only at the scheme, because some services sign in when they are given the whole URL.
func CheckURL(url string) error {
	var services router.ServiceRouter
	if name, _, err := services.ExtractServiceName(url); url != "" && (err != nil || !slices.Contains(services.ListServices(), strings.ToLower(name))) {
		return errBadURL
	}
	return nil
}

// anyURL finds the addresses that shoutrrr makes out of the setting. They contain its token in a form that text.Redact cannot know.
var anyURL = regexp.MustCompile(`\S*://\S*`)

func (n notifier) send(message string) error {
	sender, err := shoutrrr.CreateSenderWithOptions(shoutrrrtypes.SenderOptions{}, n.NotifyURL)
	if err != nil {
		return errBadURL
	}
	if err := errors.Join(sender.Send(message, nil)...); err != nil {
		return fmt.Errorf("the receiver did not take it: %s", text.Redact(anyURL.ReplaceAllString(err.Error(), "(URL)"), n.NotifyURL))
	}
	return nil
}

func (n notifier) noteTold(ctx context.Context, c client.Client, this attempt, news []item) error {
	attempts, err := ledger.Read[attempt](ctx, c, n.Namespace, ledgerName)
	if err != nil {
		return err
	}
	for _, i := range news {
		this.Told = append(this.Told, i.key)
	}
	others := slices.DeleteFunc(attempts.Entries, func(a attempt) bool { return a.At.Equal(&this.At) })
	return attempts.Swap(append(others, this), "").Do(ctx, c)
}
