package materialize

import (
	"context"

	"orchestrator/dag"
)

// Verify compares a model's table, after one more incremental run, with a rebuild from scratch.
func Verify(_ context.Context, job Job, _ []string) (Result, error) {
	return Result{}, dag.Errorf(job.Model.Pos, "models cannot be verified yet")
}
