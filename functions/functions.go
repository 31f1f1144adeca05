// Package functions is the table of nodekeeper's functions. Services, Triggers, roles and the
// reference are generated from it.
package functions

import (
	"github.com/nodekeeper/nodekeeper/functions/announce"
	"github.com/nodekeeper/nodekeeper/functions/assist"
	"github.com/nodekeeper/nodekeeper/functions/audit"
	"github.com/nodekeeper/nodekeeper/functions/brake"
	"github.com/nodekeeper/nodekeeper/functions/cleanup"
	"github.com/nodekeeper/nodekeeper/functions/conform"
	"github.com/nodekeeper/nodekeeper/functions/drain"
	"github.com/nodekeeper/nodekeeper/functions/failover"
	"github.com/nodekeeper/nodekeeper/functions/fence"
	"github.com/nodekeeper/nodekeeper/functions/finish"
	"github.com/nodekeeper/nodekeeper/functions/health"
	"github.com/nodekeeper/nodekeeper/functions/history"
	"github.com/nodekeeper/nodekeeper/functions/hook"
	"github.com/nodekeeper/nodekeeper/functions/intake"
	"github.com/nodekeeper/nodekeeper/functions/notice"
	"github.com/nodekeeper/nodekeeper/functions/notify"
	"github.com/nodekeeper/nodekeeper/functions/outage"
	"github.com/nodekeeper/nodekeeper/functions/query"
	"github.com/nodekeeper/nodekeeper/functions/reap"
	"github.com/nodekeeper/nodekeeper/functions/record"
	"github.com/nodekeeper/nodekeeper/functions/release"
	"github.com/nodekeeper/nodekeeper/functions/remedy"
	"github.com/nodekeeper/nodekeeper/functions/scale"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// All returns every function.
func All(env function.Env) []function.Function {
	return []function.Function{
		failover.New(env),
		fence.New(env),
		reap.New(env),
		drain.New(env),
		finish.New(env),
		hook.New(env),
		assist.New(env),
		release.New(env),
		record.New(env),
		conform.New(env),
		announce.New(env),
		cleanup.New(env),
		remedy.New(env),
		scale.New(env),
		health.New(env),
		brake.New(env),
		query.New(env),
		audit.New(env),
		outage.New(env),
		history.New(env),
		notify.New(env),
		intake.New(env),
		notice.New(env),
	}
}
