package materialize

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"orchestrator/dag"
	"orchestrator/runner/warehouse"
)

// merge joins the batch to the table once, to set aside the rows that are new or differ, and writes only
// those: an unchanged row is not rewritten.
func (b *build) merge(ctx context.Context, s shape, k key, batch dag.Relation) error {
	updatable, err := b.updatable(s, k)
	if err != nil {
		return err
	}
	onTable, onBoth := b.predicates()
	differs := each(updatable, func(c landing) string {
		return b.dialect.Differs(qualified(dest)(c.to.Name), c.value("s"), warehouse.ParseType(c.to.Type))
	})
	changes, changed := b.newScratch("changes"), s.numbered("s")
	b.analyze(batch, k.columns())
	defer b.preferLookups()()
	same, err := b.byKey(ctx, k, batch, s.source("s"))
	if err != nil {
		return err
	}
	b.add(Step{Purpose: "find the rows that are new or changed", SQL: b.dialect.CreateScratch(changes, fmt.Sprintf(
		`select %[1]s, %[2]s._orchestrator_found is null as _orchestrator_new
from %[3]s as s
left join (select *, true as _orchestrator_found from %[4]s as %[2]s%[5]s) as %[2]s
  on %[6]s
where %[7]s`,
		s.numberedValues("s"), dest, batch.SQL(), b.target.SQL(), where(onTable), and(same(s.target(dest), s.source("s")), onBoth),
		strings.Join(append([]string{dest + "._orchestrator_found is null"}, differs...), "\n  or ")))})
	b.analyze(changes, append(each(k.columns(), s.number), "_orchestrator_new"))
	b.add(Step{Purpose: "count them", counts: []counter{inserted, updated},
		SQL: "select count(*) filter (where _orchestrator_new), count(*) filter (where not _orchestrator_new) from " + changes.SQL()})
	c := change{source: changes, insertIf: "s._orchestrator_new", columns: s.names(), values: each(columnNames(s.batch()), changed)}
	if len(updatable) > 0 {
		c.edits = []edit{{
			purpose: "update the changed rows", from: "not s._orchestrator_new", match: same(s.target(dest), changed), identity: k.on(changed), where: onTable,
			assignments: each(updatable, func(c landing) string { return dag.Quote(c.to.Name) + " = " + changed(c.from.Name) }),
		}}
	}
	b.apply(c)
	return nil
}

// updatable is the columns that a merge sets in a row that it finds.
func (b *build) updatable(s shape, k key) ([]landing, error) {
	c := b.Model.Config
	var named []string
	for _, name := range slices.Concat(c.MergeColumns, c.MergeExcept) {
		column, err := b.needColumn(s.batch(), "merge_update_columns or merge_exclude_columns", name)
		if err != nil && len(c.MergeColumns) > 0 {
			return nil, err
		} else if err != nil {
			b.notice("merge_exclude_columns names %s, which the query does not select", dag.Quote(name))
		}
		named = append(named, column.Name)
	}
	return slices.DeleteFunc(slices.Clone(s.columns), func(l landing) bool {
		isKey := slices.ContainsFunc(k, func(e expression) bool { return e.isColumn() && e.columns[0] == l.from.Name })
		return isKey || slices.Contains(named, l.from.Name) != (len(c.MergeColumns) > 0)
	}), nil
}

// A scratch table of changes numbers the batch's columns, so that a bare name in a user's predicate can
// only be the table's.

func (s shape) number(name string) string {
	return fmt.Sprint("_orchestrator_", slices.IndexFunc(s.columns, func(c landing) bool { return c.from.Name == name }))
}

func (s shape) numbered(alias string) side {
	return func(name string) string { return alias + "." + s.number(name) }
}

func (s shape) numberedValues(alias string) string {
	return list(s.columns, func(c landing) string { return c.value(alias) + " as " + s.number(c.from.Name) })
}
