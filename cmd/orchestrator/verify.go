package main

import (
	"context"

	"github.com/spf13/cobra"

	"orchestrator/runner"
)

func (a *app) verifyCommand() *cobra.Command {
	f := &requestFlags{request: runner.Request{Command: runner.Verify}}
	c := a.folderCommand("verify", "Compare incremental tables with a rebuild from scratch",
		`  orchestrator verify
  orchestrator verify -s orders --ignore-columns loaded_at`,
		func(ctx context.Context, dir string) error { return a.execute(ctx, dir, f) })
	f.addLoad(c)
	f.addSelect(a, c)
	f.addRun(c)
	c.Flags().StringSliceVar(&f.request.IgnoreColumns, "ignore-columns", nil, "`columns` to leave out of the comparison, such as load times")
	return c
}
