package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"orchestrator/runner"
)

func (a *app) planCommand() *cobra.Command {
	f := &requestFlags{request: runner.Request{Command: runner.Build}}
	c := a.folderCommand("plan", "Print the statements that a build would run, and run none",
		"  orchestrator plan -s orders\n  orchestrator plan --full-refresh", func(ctx context.Context, dir string) error { return a.plan(ctx, dir, f) })
	f.addLoad(c)
	f.addSelect(a, c)
	f.addBuild(c)
	return c
}

func (a *app) plan(ctx context.Context, dir string, f *requestFlags) error {
	job, err := a.loadJob(ctx, dir, f)
	if err != nil {
		return err
	}
	return withHistory(ctx, job, func(job runner.Job) error {
		plans, err := a.runner.Plan(ctx, job)
		if err != nil {
			return err
		}
		out := bufio.NewWriter(a.stdout)
		for _, plan := range plans {
			if printPlan(out, plan); plan.Err != nil {
				err = exitFailed
			}
		}
		return cmp.Or(out.Flush(), err)
	})
}

// printPlan writes a plan as an SQL script, with all that is not a statement in comments.
func printPlan(out io.Writer, plan runner.Planned) {
	comment := func(text string) { fmt.Fprintln(out, "-- "+strings.ReplaceAll(printable(text), "\n", "\n-- ")) }
	head := fmt.Sprintf("== %s (%s): %s", plan.Model.Label(), plan.Model.Kind, cmp.Or(plan.Mode, "refused"))
	if plan.Reason != "" {
		head += ", because " + plan.Reason
	}
	comment(head)
	for _, note := range append(plan.Notices, plan.Notes...) {
		comment("note: " + note)
	}
	if len(plan.Windows) > 1 {
		comment(fmt.Sprintf("note: these are the statements of the first of %d windows, %s", len(plan.Windows), plan.Windows[0]))
	}
	for _, step := range plan.Steps {
		purpose := step.Purpose
		if step.When != "" {
			purpose += ", " + step.When
		}
		if step.Destroys {
			purpose += " [DESTROYS ROWS]"
		}
		if !strings.HasPrefix(step.SQL, purpose) {
			comment(purpose)
		}
		end := ";"
		if strings.Contains(step.SQL[strings.LastIndex(step.SQL, "\n")+1:], "--") {
			end = "\n;"
		}
		fmt.Fprintln(out, printable(step.SQL)+end)
	}
	if plan.Err != nil {
		comment("ERROR: " + plan.Err.Error())
	}
	fmt.Fprintln(out)
}
