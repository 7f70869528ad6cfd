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
func (a *app) addState(ctx context.Context, job *runner.Job, request runner.Request) error {
	job.Methods = state.Methods(job.Pipeline, request.State)
	if !request.Defer {
		return nil
	}
	quiet := *job
	quiet.Observer = nil // The run itself gives the warnings.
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
