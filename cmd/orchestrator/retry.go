package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"orchestrator/dag/load"
	"orchestrator/runner"
	"orchestrator/runner/history"
)

func (a *app) retryCommand() *cobra.Command {
	f := &requestFlags{}
	var id int64
	c := a.folderCommand("retry", "Build what failed or was skipped in a run, with that run's time, windows and vars",
		"  orchestrator retry\n  orchestrator retry shop --run 41", func(ctx context.Context, dir string) error {
			run, err := findRun(ctx, dir, id)
			if err != nil {
				return err
			}
			if run.Status == history.Success {
				fmt.Fprintf(a.stdout, "Run %d succeeded, so there is nothing to retry.\n", run.ID)
				return nil
			}
			given := f.request
			if f.request, err = runner.RetryRequest(run); err != nil {
				return err
			}
			f.request.Threads, f.request.FailFast = cmp.Or(given.Threads, f.request.Threads), given.FailFast
			f.request.Target = cmp.Or(given.Target, f.request.Target)
			return a.execute(ctx, dir, f)
		})
	f.addLoad(c)
	c.Flags().Int64Var(&id, "run", 0, "the run's `ID` (default: the last run)")
	c.Flags().BoolVarP(&f.request.FailFast, "fail-fast", "x", false, "stop at the first failure")
	return c
}

// findRun reads the run with this ID or, if that is zero, the last one that did any work.
func findRun(ctx context.Context, dir string, id int64) (history.Run, error) {
	dir, err := load.Single(dir)
	if err != nil {
		return history.Run{}, err
	}
	store, err := existingHistory(ctx, dir)
	if err != nil || store == nil {
		return history.Run{}, cmp.Or(err, errNoRuns)
	}
	defer store.Close()
	if id != 0 {
		return store.Run(ctx, id)
	}
	for filter := (history.Filter{Limit: 1}); ; {
		runs, err := store.Runs(ctx, filter)
		if err != nil || len(runs) == 0 {
			return history.Run{}, cmp.Or(err, errNoRuns)
		}
		if filter.Before = runs[0].ID; runs[0].Status != history.Skipped && runs[0].Status != history.Queued && runs[0].Command != string(runner.Verify) {
			return runs[0], nil
		}
	}
}

var errNoRuns = errors.New("this pipeline has no runs yet")
