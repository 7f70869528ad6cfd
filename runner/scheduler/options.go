package scheduler

import (
	"cmp"
	"slices"

	"orchestrator/dag"
	"orchestrator/dag/load"
	"orchestrator/runner"
)

// withOptions puts the server's profile, target and vars into a request, so that a retry from the command line,
// or by another server, builds the same tables. A var that holds a secret is only named, as is every
// one until a load has said what the secrets are.
func withOptions(request runner.Request, options load.Options, secrets *dag.Secrets) runner.Request {
	if request.RetryOf != 0 {
		return request
	}
	served := runner.Request{Vars: options.Vars}
	if secrets != nil {
		served = served.Withholding(secrets)
	} else {
		for _, field := range options.Vars {
			served.Vars, served.Withheld = nil, append(served.Withheld, field.Key)
		}
	}
	options.Vars, request.Withheld = served.Vars, served.Withheld
	o := request.LoadOptions(options)
	request.Target, request.Vars, request.SchemaSuffix, request.TablePrefix = o.Target, o.Vars, o.SchemaSuffix, o.TablePrefix
	request.Profile, request.ProfilesDir = o.Profile, o.ProfilesDir
	return request
}

// loadOptions gives a stored request what it could not store: it has its own target, and the vars that are
// not withheld. The server's folder of profiles comes first, as a deployment may have moved it.
func (s *Scheduler) loadOptions(request runner.Request) load.Options {
	o := s.options.Load
	withheld := slices.DeleteFunc(slices.Clone(o.Vars), func(field dag.Field) bool { return !slices.Contains(request.Withheld, field.Key) })
	request.ProfilesDir = cmp.Or(o.ProfilesDir, request.ProfilesDir)
	return request.LoadOptions(load.Options{Vars: withheld, Warehouse: o.Warehouse, Profile: o.Profile, Threads: o.Threads})
}
