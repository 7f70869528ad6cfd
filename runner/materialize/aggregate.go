package materialize

import (
	"context"

	"orchestrator/dag"
)

func (b *build) aggregate(context.Context, string) error {
	return dag.Errorf(b.Model.Pos, "aggregate models cannot be built yet")
}
