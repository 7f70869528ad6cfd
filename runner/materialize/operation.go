package materialize

import (
	"context"
	"strings"

	"orchestrator/dag"
)

// operation runs a user's statements as they are, in no transaction of ours: they may manage their own.
func (b *build) operation(ctx context.Context) error {
	b.result.Mode, b.result.Reason = Script, "it runs as written"
	b.add(Step{Purpose: "operation", hook: b.Model.Script, publishes: true})
	err := b.run(ctx)
	b.result.Query = strings.Join(each(b.result.Steps, func(s Step) string { return s.SQL }), "\n;\n")
	return err
}

// RunScript runs a script that belongs to no node, such as a hook of the whole run.
func RunScript(ctx context.Context, job Job, script dag.Script, results []dag.Outcome) (Result, error) {
	job.Model = &dag.Model{Script: script}
	b := newBuild(job)
	invocation := *b.scope.Invocation
	invocation.Results = results
	b.scope.Invocation, b.scope.Model = &invocation, nil
	return b.conclude(ctx, b.operation(ctx))
}
