package main

import (
	"context"
	"maps"
	"os"
	"strconv"

	"orchestrator/dag"
	"orchestrator/runner"
	"orchestrator/runner/state"
)

// addState gives the job what --state and --defer ask for.
func (a *app) addState(ctx context.Context, job *runner.Job, request runner.Request) (err error) {
	job.Methods = state.Methods(job.Pipeline, request.State)
	if !request.Defer {
		return nil
	}
	// This only asks which tables exist: the run itself chooses the nodes and gives the warnings.
	quiet := runner.Job{Pipeline: job.Pipeline, Methods: job.Methods}
	if quiet.Run, err = (runner.Request{}).NewRun(job.Run.LogicalTime); err != nil {
		return err
	}
	favorState, _ := strconv.ParseBool(os.Getenv("DBT_FAVOR_STATE"))
	return a.runner.Use(ctx, quiet, true, func(scope *dag.Scope) error {
		deferrable, err := state.Deferrable(ctx, scope.Graph, request.State, favorState, scope.Session)
		job.Deferred = func(selected []*dag.Model) map[string]dag.Relation {
			deferred := maps.Clone(deferrable)
			for _, m := range selected {
				delete(deferred, m.ID)
			}
			return deferred
		}
		return err
	})
}

// deferAll is what --defer means for a command that builds nothing.
func deferAll(job runner.Job) map[string]dag.Relation {
	if job.Deferred == nil {
		return nil
	}
	return job.Deferred(nil)
}
