package materialize

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"orchestrator/dag"
	"orchestrator/dag/sqltext"
)

// incremental plans what append, merge and delete+insert share: the first build, and a staged, checked
// batch for the strategy to apply.
func (b *build) incremental(ctx context.Context, query string) error {
	c := b.Model.Config
	columns, err := b.describe(ctx, query)
	if err != nil {
		return err
	}
	var k key
	if c.Strategy != dag.Append {
		if k, err = b.key(columns); err != nil {
			return err
		}
	}
	if !b.continues() {
		whole := contents{query: query, columns: columns}
		if c.Strategy == dag.Merge {
			whole.checks = func(table dag.Relation) { b.refuseRepeats(k, table, qualified("s")) }
		}
		return b.rebuild(ctx, whole)
	}
	b.result.Mode, b.result.Reason = Mode(c.Strategy), "the table exists"
	if err := b.checkContract(ctx, columns); err != nil {
		return err
	}
	s, err := b.reconcile(columns, c.SchemaChange)
	if err != nil {
		return err
	}
	if err := b.needInTable(k.columns()); err != nil {
		return err
	}
	k = k.landed(s)
	fallback, err := b.firstBuildQuery(ctx, query)
	if err != nil {
		return err
	}
	if c.Strategy == dag.Append && fallback == "" && !s.doubtful() && len(s.alter) == 0 && !b.Slow {
		b.write(b.insertQuery(s, query, ""))
		return b.reshape(ctx, s)
	}
	batch := b.stage("batch", "stage the batch", query, staged)
	if fallback != "" {
		names := list(s.columns, func(c landing) string { return dag.Quote(c.from.Name) })
		b.add(Step{Purpose: "stage all rows, as the table is empty", When: emptyBatch, counts: []counter{staged},
			SQL: fmt.Sprintf("insert into %s (%s)\n%s", batch.SQL(), names, selectFrom(names, fallback))})
	}
	b.refuseLoss(s, batch)
	if c.Strategy == dag.Merge {
		b.refuseRepeats(k, batch, s.source("s"))
	}
	if err := b.reshape(ctx, s); err != nil {
		return err
	}
	switch c.Strategy {
	case dag.Merge:
		return b.merge(ctx, s, k, batch)
	case dag.DeleteInsert:
		return b.deleteInsert(ctx, s, k, batch)
	default:
		b.apply(change{source: batch, columns: s.names(), values: s.values("s"), counts: true})
	}
	return nil
}

// needInTable refuses to match on a column that the table lacks. Were it added now, it would be NULL in
// every row, so that no row would match and each would come in a second time.
func (b *build) needInTable(names []string) error {
	for _, name := range names {
		if _, found := findColumn(b.table.Columns, name); !found {
			return dag.Errorf(b.Model.Pos, "rows of %s are matched on %s, which its table does not have", b.Model.Name, dag.Quote(name)).
				WithHint("add the column to the table and fill it in, or run with --full-refresh")
		}
	}
	return nil
}

// insertQuery inserts a query's rows without staging them.
func (b *build) insertQuery(s shape, query, condition string) Step {
	return Step{Purpose: "insert the new rows", counts: []counter{inserted}, SQL: fmt.Sprintf("insert into %s (%s)\n%s%s",
		b.target.SQL(), strings.Join(s.names(), ", "), selectFrom(strings.Join(s.values("q"), ", "), query), where(condition))}
}

// firstBuildQuery is the model's non-incremental query if its table is empty, and else "". A filter such
// as ts > (select max(ts) from this) lets nothing into an empty table, ever.
func (b *build) firstBuildQuery(ctx context.Context, incremental string) (string, error) {
	if row, err := b.value(ctx, "select 1 from "+b.target.SQL()+" limit 1"); row != nil || err != nil {
		return "", err
	}
	first := *b.scope
	first.Incremental = false
	query, err := first.Compile(ctx)
	if query == incremental {
		return "", err
	}
	return query, err
}

// sourceAlias is what dbt calls the batch in users' predicates.
const sourceAlias = "DBT_INTERNAL_SOURCE"

// predicates splits the model's limits on what a batch can match into those on the table alone and those
// that also read the batch, which they then call s.
func (b *build) predicates() (onTable, onBoth string) {
	c := b.Model.Config
	for _, predicate := range append(slices.Clone(c.Predicates), c.TargetFilter) {
		if sqltext.Blank(predicate) {
			continue
		}
		// dbt-duckdb has its own names for the two sides, and dbt once took the table's.
		predicate = strings.ReplaceAll(predicate, b.target.SQL()+".", dest+".")
		var respelled strings.Builder
		start, readsBatch := 0, false
		for token := range sqltext.Tokens(predicate) {
			alias := dest
			if token.Is(sourceAlias) || token.Is("DBT_INCREMENTAL_SOURCE") {
				alias, readsBatch = "s", true
			} else if !token.Is("DBT_INCREMENTAL_TARGET") {
				continue
			}
			respelled.WriteString(predicate[start:token.Offset] + alias)
			start = token.End()
		}
		if sql := "(" + respelled.String() + predicate[start:] + "\n)"; readsBatch {
			onBoth = and(onBoth, sql)
		} else {
			onTable = and(onTable, sql)
		}
	}
	return onTable, onBoth
}
