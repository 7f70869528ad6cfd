package materialize

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"orchestrator/dag"
	"orchestrator/runner/warehouse"
)

// contents is what a table is to hold once it is built from scratch.
type contents struct {
	query string
	// columns is the query's, or nil if nothing has described it yet.
	columns []dag.TypedColumn
	// more adds the steps that bring further rows, and checks those that may refuse them all.
	more, checks func(table dag.Relation)
	// counted says that the rows were counted and checked when they were staged.
	counted bool
}

func (b *build) plainTable(ctx context.Context, query string) error {
	if b.Model.Kind == dag.MaterializedView && b.traits.MaterializedViews {
		b.kind = dag.MaterializedView
	} else if b.Model.Kind == dag.MaterializedView {
		b.note("this warehouse has no materialized views, so the model is a table")
	}
	return b.rebuild(ctx, contents{query: query})
}

// announceRebuild sets the mode and its reason, and clears what the ledger knew of the old rows.
func (b *build) announceRebuild() {
	r := &b.result
	switch {
	case b.table == nil:
		r.Mode, r.Reason = Create, "it does not exist yet"
	case b.table.Kind != b.kind:
		r.Mode, r.Reason = Replace, "it is now a "+warehouse.Keyword(b.table.Kind)
	case b.refresh:
		r.Mode, r.Reason = Replace, "a full refresh was asked for"
	default:
		r.Mode, r.Reason = Replace, cmp.Or(r.Reason, "it is built afresh on every run")
	}
	b.dropAggregateState()
	if !b.record.isEmpty() {
		b.add(b.forget(""))
		b.record = Record{}
	}
}

// rebuild plans a table from scratch. Until the last step the old one stays as it is.
func (b *build) rebuild(ctx context.Context, c contents) (err error) {
	b.announceRebuild()
	config := b.Model.Config
	laidOut := len(config.Layout.Indexes)+len(config.Layout.PartitionBy)+len(config.Layout.ClusterBy) > 0
	if c.columns == nil && (laidOut || config.Contract || config.CommentColumns || b.table != nil && !b.traits.Replaces) {
		if c.columns, err = b.describe(ctx, c.query); err != nil {
			return err
		}
	}
	b.columns = c.columns
	if err := b.checkContract(ctx, c.columns); err != nil {
		return err
	}
	unique := slices.ContainsFunc(config.Layout.Indexes, func(i dag.Index) bool { return i.Unique })
	if !b.traits.Transactions && (c.more != nil || c.checks != nil || unique) {
		whole := b.stage("whole", "stage the rows", c.query, inserted)
		b.complete(c, whole)
		c = contents{query: "select * from " + whole.SQL(), columns: c.columns, counted: true}
	}
	_, carries := b.Conn.(warehouse.Carrier)
	// A table made to a contract is created before it is filled, and its constraints are named after it.
	constrained := config.Contract && b.traits.Constraints
	switch {
	case b.canRefill():
		b.refill(c)
	case b.table == nil && (!carries || !constrained):
		b.createTable(b.target, c, false)
		b.createIndexes(b.target, "")
	case b.table != nil && b.traits.Replaces && b.table.Kind == b.kind && !constrained:
		b.createTable(b.target, c, true)
	default:
		err = b.swap(ctx, c, func(next dag.Relation) { b.createTable(next, c, false) })
	}
	b.afterCommit = append(b.afterCommit, Step{Purpose: "gather statistics", SQL: b.dialect.Analyze(b.target), When: manyRows})
	return err
}

func (b *build) complete(c contents, table dag.Relation) {
	if c.more != nil {
		c.more(table)
	}
	if c.checks != nil {
		c.checks(table)
	}
	b.checkUniqueIndexes(table)
}

func (b *build) createTable(at dag.Relation, c contents, replace bool) {
	spec := b.layOut(warehouse.TableSpec{Relation: at, Query: c.query, Replace: replace})
	step := Step{Purpose: "create the table", SQL: b.dialect.CreateTable(spec), counts: []counter{inserted}}
	if replace {
		step.Purpose, step.Destroys = "replace the table", DropsTable
	}
	switch {
	case b.kind == dag.MaterializedView:
		step.SQL = "create materialized view " + at.SQL() + " as (\n" + spec.Query + "\n)"
	case b.Model.Config.Contract && b.traits.Constraints:
		query, names := spec.Query, list(b.columns, func(c dag.TypedColumn) string { return dag.Quote(c.Name) })
		spec.Query, spec.Definitions = "", b.contractDefinitions()
		b.add(Step{Purpose: "create the table to its contract", SQL: b.dialect.CreateTable(spec)})
		step.Purpose, step.SQL = "fill it", fmt.Sprintf("insert into %s (%s)\n%s", at.SQL(), names, selectFrom(names, query))
	}
	if c.counted {
		step.counts = nil
	}
	b.write(step)
	if !c.counted { // Staged rows have been checked.
		b.complete(c, at)
	}
}

// canRefill reports whether replacing the rows gives exactly the table that a new one would be. Hooks
// rule that out, as they may expect a bare table to put their indexes on.
func (b *build) canRefill() bool {
	c := b.Model.Config
	return b.table != nil && b.table.Refillable && b.kind == dag.Table && slices.Equal(b.table.Columns, b.columns) &&
		!b.Slow && !b.Again && !c.Contract && len(b.Model.Post) == 0 && b.table.Unlogged == c.Layout.Unlogged
}

func (b *build) refill(c contents) {
	carrier, _ := b.Conn.(warehouse.Carrier)
	b.note("the table is small and its columns are unchanged, so its rows are replaced in place")
	b.add(Step{Purpose: "replace the rows", SQL: carrier.Refill(b.table, c.query), Destroys: DropsRows, counts: []counter{inserted}})
	b.complete(c, b.target)
	b.syncIndexes()
}
