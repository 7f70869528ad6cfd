package materialize

import (
	"context"
	"slices"

	"orchestrator/dag"
)

func (b *build) view(ctx context.Context, query string) (err error) {
	b.kind = dag.View
	b.announceRebuild()
	c := b.Model.Config
	if c.Contract || c.CommentColumns || b.table != nil && !b.traits.Replaces {
		if b.columns, err = b.describe(ctx, query); err != nil {
			return err
		}
	}
	if err := b.checkContract(ctx, b.columns); err != nil {
		return err
	}
	if len(c.Layout.Indexes)+len(c.Layout.PartitionBy)+len(c.Layout.ClusterBy) > 0 {
		b.note("indexes, partitioning and clustering have no effect on a view")
	}
	options := ""
	if b.table != nil && b.table.ViewOptions != "" {
		options = " with (" + b.table.ViewOptions + ")"
	}
	create := func(verb string, at dag.Relation) {
		b.write(Step{Purpose: verb + " the view", SQL: verb + " view " + at.SQL() + options + " as\n" + query, exclusive: verb != "create"})
	}
	switch {
	case b.table == nil:
		create("create", b.target)
	case b.table.Kind == dag.View && (b.traits.Replaces || !b.Again && startsWith(b.columns, b.table.Columns)):
		create("create or replace", b.target)
	default:
		return b.swap(ctx, contents{}, func(next dag.Relation) { create("create", next) })
	}
	return nil
}

// startsWith is when an engine without Traits.Replaces can still replace a view: columns are only added.
func startsWith(columns, old []dag.TypedColumn) bool {
	return len(columns) >= len(old) && slices.Equal(columns[:len(old)], old)
}
