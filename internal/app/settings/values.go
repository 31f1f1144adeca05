package settings

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	cloudevent "github.com/cloudevents/sdk-go/v2/event"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// These types implement envconfig.Decoder. Each error says what a right value looks like.
type (
	boolean         bool
	intakeAuth      bool
	guardScope      bool
	installer       bool
	logLevel        slog.Level
	providerName    string
	namespaceName   string
	clusterName     string
	httpURL         string
	filePath        string
	port            int
	optionalPort    int
	repairCount     int
	requestRate     int
	delay           time.Duration
	timeout         time.Duration
	leaseDuration   time.Duration
	numberOrPercent intstr.IntOrString
	names           []string
	hookNames       []string
	actions         []v1alpha1.Then
	overrides       map[string]string
	surgeMode       function.SurgeMode
)

func (n *namespaceName) Decode(raw string) error { return dnsLabel(n, raw, 63) }
func (n *clusterName) Decode(raw string) error   { return dnsLabel(n, raw, 40) }
func (p *port) Decode(raw string) error          { return number(p, raw, 1, 65535) }
func (p *optionalPort) Decode(raw string) error  { return number(p, raw, 0, 65535) }
func (c *repairCount) Decode(raw string) error   { return number(c, raw, 1, 1000) }
func (r *requestRate) Decode(raw string) error   { return number(r, raw, 5, 100000) }
func (d *delay) Decode(raw string) error         { return duration(d, raw, 0) }
func (d *timeout) Decode(raw string) error       { return duration(d, raw, time.Second) }
func (d *leaseDuration) Decode(raw string) error { return duration(d, raw, 2*time.Second) }

func (m *surgeMode) Decode(raw string) error {
	var on boolean
	switch {
	case normalize(raw) == string(function.SurgeAuto):
		*m = surgeMode(function.SurgeAuto)
	case on.Decode(raw) == nil:
		*m = surgeMode(strconv.FormatBool(bool(on)))
	default:
		return errors.New("write auto, true or false")
	}
	return nil
}

func (b *boolean) Decode(raw string) error {
	if choice(b, raw, map[string]boolean{"true": true, "yes": true, "on": true, "1": true, "false": false, "no": false, "off": false, "0": false}) != nil {
		return errors.New("write true or false")
	}
	return nil
}

func (a *intakeAuth) Decode(raw string) error {
	return choice(a, raw, map[string]intakeAuth{"kubernetes": false, "platform": true})
}

func (s *guardScope) Decode(raw string) error {
	return choice(s, raw, map[string]guardScope{"all": false, "orphans": true})
}

func (i *installer) Decode(raw string) error {
	return choice(i, raw, map[string]installer{"kustomize": false, "helm": true})
}

func (l *logLevel) Decode(raw string) error {
	return choice((*slog.Level)(l), raw, map[string]slog.Level{"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError})
}

// Decode takes any name, because only the program knows which providers it has.
func (p *providerName) Decode(raw string) error {
	*p = providerName(normalize(raw))
	if *p == "none" {
		*p = ""
	}
	return nil
}

func (n *numberOrPercent) Decode(raw string) error {
	digits, percent := strings.CutSuffix(raw, "%")
	switch count, err := strconv.ParseInt(strings.TrimSpace(digits), 10, 32); {
	case err != nil || count < 0 || (percent && count > 100):
		return errors.New("write a whole number of nodes, such as 3, or a whole percentage of up to 100%, such as 10%")
	case percent:
		*n = numberOrPercent(intstr.FromString(fmt.Sprintf("%d%%", count)))
	default:
		*n = numberOrPercent(intstr.FromInt32(int32(count)))
	}
	return nil
}

var errOnlyNames = errors.New("write only names, with commas between")

func (n *names) Decode(raw string) error {
	if strings.Contains(raw, " #") || strings.ContainsAny(raw, "[];") || strings.HasPrefix(raw, "- ") {
		return errOnlyNames
	}
	*n = items(raw)
	return nil
}

// Decode refuses a space within a name, which a user's may have, and a lifecycle hook's may not.
func (h *hookNames) Decode(raw string) error {
	if slices.ContainsFunc(items(raw), func(name string) bool { return strings.Contains(name, " ") }) {
		return errOnlyNames
	}
	return (*names)(h).Decode(raw)
}

// Decode always allows Hold.
func (a *actions) Decode(raw string) error {
	*a = actions{v1alpha1.ThenHold}
	for _, item := range items(raw) {
		then, err := drains.ParseThen(item)
		if err != nil {
			return fmt.Errorf("write any of %s, with commas between", strings.Join(drains.ActionNames(), ", "))
		}
		if !slices.Contains(*a, then) {
			*a = append(*a, then)
		}
	}
	return nil
}

func (u *httpURL) Decode(raw string) error {
	parsed, err := url.Parse(raw)
	valid := err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Hostname() != "" && !strings.Contains(raw, " ")
	if raw != "" && !valid {
		return errors.New("write a URL that begins with http:// or https:// and has no spaces")
	}
	*u = httpURL(raw)
	return nil
}

// Decode refuses what looks like a file's content, because the error from opening that would quote it.
func (p *filePath) Decode(raw string) error {
	if len(raw) > 255 || strings.ContainsAny(raw, "{\n") {
		return errors.New("write the path of a file, not its content")
	}
	*p = filePath(raw)
	return nil
}

func (o *overrides) Decode(raw string) error {
	var parsed struct {
		Extensions overrides `json:"extensions"`
	}
	if err := json.Unmarshal([]byte(cmp.Or(raw, "{}")), &parsed); err != nil {
		return fmt.Errorf(`write JSON such as {"extensions": {"team": "sre"}}: %w`, err)
	}
	for name := range parsed.Extensions {
		if !cloudevent.IsExtensionNameValid(name) {
			return fmt.Errorf("the extension name %q may have only letters and digits", name)
		}
	}
	*o = parsed.Extensions
	return nil
}

// normalize accepts capitals and spaces, as in "1H 30M".
func normalize(raw string) string { return strings.ToLower(strings.Join(strings.Fields(raw), "")) }

func choice[T any](field *T, raw string, options map[string]T) error {
	value, known := options[normalize(raw)]
	if !known {
		return fmt.Errorf("write one of %s", strings.Join(slices.Sorted(maps.Keys(options)), ", "))
	}
	*field = value
	return nil
}

func dnsLabel[T ~string](field *T, raw string, limit int) error {
	name := strings.ToLower(raw)
	if len(name) > limit || (name != "" && len(validation.IsDNS1123Label(name)) > 0) {
		return fmt.Errorf("write up to %d letters, digits and '-'", limit)
	}
	*field = T(name)
	return nil
}

func number[T ~int](field *T, raw string, least, most int) error {
	n, err := strconv.Atoi(raw)
	if err != nil || n < least || n > most {
		return fmt.Errorf("write a whole number from %d to %d", least, most)
	}
	*field = T(n)
	return nil
}

// splitNumber finds "1 5m", which would be read as 15m.
var splitNumber = regexp.MustCompile(`\d\s+\d`)

func duration[T ~int64](field *T, raw string, least time.Duration) error {
	d, err := time.ParseDuration(normalize(raw))
	if err != nil || splitNumber.MatchString(raw) || d < least || d > 365*24*time.Hour {
		return fmt.Errorf("write a duration with its unit, such as 90s, 5m or 2h, from %s to a year", least)
	}
	*field = T(d)
	return nil
}

func items(raw string) (found []string) {
	for item := range strings.FieldsFuncSeq(raw, func(r rune) bool { return r == ',' || r == '\n' }) {
		item = unquote(item)
		if item != "" {
			found = append(found, item)
		}
	}
	return found
}
