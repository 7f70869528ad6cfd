package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"orchestrator/dag"
	"orchestrator/runner/artifacts"
	"orchestrator/runner/state"
)

func (a *app) parseCommand() *cobra.Command {
	f := &requestFlags{}
	c := a.folderCommand("parse", "Check the files without connecting, and write the state for --state", "  orchestrator parse -t prod",
		func(ctx context.Context, dir string) error {
			job, err := a.loadJob(ctx, dir, f)
			if err != nil {
				return err
			}
			p := job.Pipeline
			if err := a.runner.Use(ctx, job, true, func(*dag.Scope) error { return artifacts.WriteState(p) }); err != nil || a.quiet {
				return err
			}
			fmt.Fprintf(a.stdout, "Read %d nodes; their state is in %s\n", len(p.Graph.Models), filepath.Join(p.TargetDir, state.File))
			return nil
		})
	f.addLoad(c)
	return c
}
