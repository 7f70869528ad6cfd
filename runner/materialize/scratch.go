package materialize

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"orchestrator/dag"
	"orchestrator/dag/sqltext"
	"orchestrator/runner/warehouse"
)

// passing starts the purpose of whatever should not outlast its build.
const passing = "tmp_"

// ownName names something of our own that belongs to the target. It is short whatever the target's
// name, and the same on every run, so that a run finds what a crashed one left.
func (b *build) ownName(purpose string, more ...string) string {
	sum := sha256.Sum256([]byte(b.Model.Target.Schema + "\x00" + b.Model.Target.Name + "\x00" + strings.Join(more, "\x00")))
	return fmt.Sprintf("%s%s_%x", warehouse.OwnPrefix, purpose, sum[:6])
}

// stage adds the steps that put a query's rows into a scratch table, which goes when the build ends.
func (b *build) stage(name, purpose, query string, counts ...counter) dag.Relation {
	scratch := b.newScratch(name)
	b.add(Step{Purpose: purpose, SQL: b.dialect.CreateScratch(scratch, query), counts: counts})
	return scratch
}

func (b *build) newScratch(name string) dag.Relation {
	scratch := b.dialect.Scratch(b.target.Named(""), b.ownName(passing+name))
	if !slices.Contains(b.scratch, scratch) {
		b.scratch = append(b.scratch, scratch)
	}
	if !b.traits.Transactions {
		b.add(Step{Purpose: "clear what a crash may have left", SQL: "drop table if exists " + scratch.SQL()})
	}
	return scratch
}

// sweep drops what crashed builds of the target left behind, which this one may have no use for itself.
// After a wait for the lock the survey is out of date: a dead process's statement may have finished since.
func (b *build) sweep(ctx context.Context, waited bool) (err error) {
	schema := b.Site.schemas[b.target.Named("")]
	if waited {
		if schema, err = b.Conn.Inspect(ctx, b.target.Named("")); err != nil {
			return err
		}
	}
	suffix := strings.TrimPrefix(b.ownName(""), warehouse.OwnPrefix)
	for name, left := range schema.Tables {
		if strings.HasPrefix(name, warehouse.OwnPrefix+passing) && strings.HasSuffix(name, suffix) {
			b.add(Step{Purpose: "clear what a crash has left", SQL: fmt.Sprintf("drop %s if exists %s", warehouse.Keyword(left.Kind), left.Relation.SQL())})
		}
	}
	return b.run(ctx)
}

func (b *build) dropScratch() {
	for _, scratch := range b.scratch {
		b.add(Step{Purpose: "tidy up", SQL: "drop table if exists " + scratch.SQL()})
	}
	if b.traits.Transactions {
		b.scratch = nil // Otherwise conclude may need to try again.
	}
}

// analyze gives the planner statistics on a table's join columns.
func (b *build) analyze(table dag.Relation, columns []string) {
	b.add(Step{Purpose: "gather statistics", SQL: b.dialect.Analyze(table, columns...)})
}

// selectFrom wraps a user's query, which keeps lines of its own in case it ends in a comment.
func selectFrom(list, query string) string {
	return "select " + list + " from (\n" + query + "\n) as q"
}

// describe gives a query's columns. A dry run cannot always get them, as the query's inputs may not be
// built yet; it then goes by the table and the settings.
func (b *build) describe(ctx context.Context, query string, added ...string) ([]dag.TypedColumn, error) {
	columns, err := b.Conn.Describe(ctx, query)
	if err == nil || !b.DryRun || ctx.Err() != nil || warehouse.CauseOf(err) != warehouse.Permanent {
		return columns, err
	}
	b.note("the columns are assumed, as the query cannot be described yet: %s", dag.FirstLine(err.Error()))
	b.assumed = true
	if b.table != nil {
		for _, column := range b.table.Columns {
			if !containsFold(added, column.Name) {
				columns = append(columns, column)
			}
		}
	}
	c := b.Model.Config
	for _, name := range slices.Concat(c.UniqueKey, c.Snapshot.CheckColumns, c.MergeColumns, c.MergeExcept, []string{c.EventTime, c.Snapshot.UpdatedAt}) {
		if _, found := findColumn(columns, name); !found && sqltext.IsWord(name) {
			columns = append(columns, dag.TypedColumn{Name: name, Type: b.dialect.TypeName(warehouse.Type{Class: warehouse.Timestamp})})
		}
	}
	return columns, nil
}

// value runs a query of one value while planning.
func (b *build) value(ctx context.Context, query string) (any, error) {
	rows, err := b.Conn.Query(ctx, query, 1)
	if err != nil || len(rows.Values) == 0 {
		return nil, err
	}
	return rows.Values[0][0], nil
}
