package materialize

import (
	"fmt"
	"slices"
	"strings"

	"orchestrator/dag"
	"orchestrator/runner/warehouse"
)

// layoutColumns finds the column behind each entry of a partitioning or clustering setting.
func (b *build) layoutColumns(setting string, entries []string) (found []warehouse.Partition) {
	for _, text := range entries {
		e := parseExpression(text, b.columns)
		if len(e.columns) == 0 {
			if !b.assumed {
				b.notice("%s %s names no column of the table, and has no effect", setting, dag.Quote(text))
			}
			continue
		}
		column, _ := findColumn(b.columns, e.columns[0])
		found = append(found, warehouse.Partition{Column: column, Expression: text})
	}
	return found
}

func partitionNames(partitions []warehouse.Partition) []string {
	return each(partitions, func(p warehouse.Partition) string { return p.Column.Name })
}

// layOut applies partitioning and clustering to a new table as partitions, or else as the order of its
// rows. Where there are indexes, wantedIndexes does it instead.
func (b *build) layOut(spec warehouse.TableSpec) warehouse.TableSpec {
	layout := b.Model.Config.Layout
	if spec.Unlogged = layout.Unlogged && b.traits.Unlogged; layout.Unlogged && !b.traits.Unlogged {
		b.note("unlogged has no effect here")
	}
	if b.traits.Indexes {
		return spec
	}
	partitions, clusters := b.layoutColumns("partitioning by", layout.PartitionBy), partitionNames(b.layoutColumns("clustering by", layout.ClusterBy))
	if len(layout.Indexes) > 0 {
		b.note("indexes are not built here, where they would not speed reads; a unique one is checked when the table is built")
	}
	if b.traits.Partitions {
		spec.PartitionBy, spec.SortBy = partitions, clusters
	} else if order := append(partitionNames(partitions), clusters...); len(order) > 0 {
		b.note("partitioning and clustering become the order of insertion: %s", strings.Join(order, ", "))
		spec.Query = selectFrom("*", spec.Query) + " order by " + list(order, dag.Quote)
	}
	return spec
}

// checkUniqueIndexes holds a table to its unique indexes where those are not built. As in an index, keys
// with a NULL do not collide.
func (b *build) checkUniqueIndexes(table dag.Relation) {
	for _, index := range b.Model.Config.Layout.Indexes {
		if !index.Unique || b.traits.Indexes {
			continue
		}
		columns := b.indexExpressions(index.Columns)
		present := and(each(columns, func(sql string) string { return sql + " is not null" })...)
		b.add(Step{Purpose: "check a unique index", refuses: "rows break the unique index, so the table was left as it was: " + rowsMark,
			SQL: fmt.Sprintf("select %[1]s, count(*) as times from %[2]s where %[3]s group by %[1]s having count(*) > 1 limit %[4]d",
				strings.Join(columns, ", "), table.SQL(), present, sampleRows)})
	}
}

func (b *build) indexExpressions(entries []string) []string {
	return each(entries, func(text string) string {
		if column, found := findColumn(b.columns, text); found {
			return dag.Quote(column.Name)
		}
		return text
	})
}

// index is one that the model should have. Its name comes from its definition, so a changed one is a new one.
type index struct {
	name, purpose string
	dag.Index
}

func (b *build) wantedIndexes() (wanted []index) {
	if !b.traits.Indexes || b.kind == dag.View {
		return nil
	}
	want := func(purpose string, definition dag.Index, optional bool) {
		definition.Columns = b.indexExpressions(definition.Columns)
		served := func(other index) bool {
			return other.Method == "" && slices.Equal(other.Columns[:min(len(other.Columns), len(definition.Columns))], definition.Columns)
		}
		name := b.ownName("index", fmt.Sprint(definition.Columns, definition.Unique, definition.Method))
		if len(definition.Columns) > 0 && !slices.ContainsFunc(wanted, func(other index) bool { return other.name == name || optional && served(other) }) {
			wanted = append(wanted, index{name, purpose, definition})
		}
	}
	c := b.Model.Config
	for _, definition := range c.Layout.Indexes {
		want("build an index", definition, false)
	}
	var keyColumns, timeColumn []string
	if b.Model.Kind == dag.Snapshot || b.Model.Kind == dag.Incremental && c.Strategy != dag.Append && c.Strategy != dag.Microbatch || b.keysMove() {
		if k, err := b.key(b.columns); err == nil && !slices.ContainsFunc(k, func(e expression) bool { return !e.isColumn() }) {
			keyColumns = each(k, func(e expression) string { return e.columns[0] })
		}
	}
	if b.Model.Kind == dag.DailySnapshot {
		timeColumn = []string{snapshotDate}
	} else if b.Model.Windowed() {
		timeColumn = []string{c.EventTime}
	}
	if len(c.Layout.PartitionBy)+len(c.Layout.ClusterBy) > 0 {
		b.note("partitioning and clustering become indexes: %s", strings.Join(slices.Concat(c.Layout.PartitionBy, c.Layout.ClusterBy), ", "))
	}
	want("index the key", dag.Index{Columns: keyColumns}, true)
	want("index the time", dag.Index{Columns: timeColumn}, true)
	want("index the partitioning column", dag.Index{Columns: partitionNames(b.layoutColumns("partitioning by", c.Layout.PartitionBy))}, true)
	want("index the clustering columns", dag.Index{Columns: partitionNames(b.layoutColumns("clustering by", c.Layout.ClusterBy))}, true)
	return wanted
}

func (i index) create(table dag.Relation, suffix string) Step {
	sql := "create index "
	if i.Unique {
		sql = "create unique index "
	}
	sql += dag.Quote(i.name+suffix) + " on " + table.SQL()
	if i.Method != "" {
		sql += " using " + dag.Quote(strings.ToLower(i.Method))
	}
	return Step{Purpose: i.purpose, SQL: sql + " (" + strings.Join(i.Columns, ", ") + ")"}
}

// createIndexes indexes a new table. While the old table still has their names they get a suffix; it
// returns the statements that take it off again.
func (b *build) createIndexes(table dag.Relation, suffix string) (renames []string) {
	for _, i := range b.wantedIndexes() {
		b.reclaim(i.name)
		b.add(i.create(table, suffix))
		renames = append(renames, fmt.Sprintf("alter index %s rename to %s", table.Named(i.name+suffix).SQL(), dag.Quote(i.name)))
	}
	return renames
}

// reclaim frees the name of an index that went with an earlier table of the model when someone renamed it.
func (b *build) reclaim(name string) {
	for _, other := range b.Site.schemas[b.target.Named("")].Tables {
		if other.Relation != b.target && slices.ContainsFunc(other.Indexes, func(i warehouse.Index) bool { return i.Name == name }) {
			b.add(Step{Purpose: "leave an old index to " + other.Relation.Name, SQL: fmt.Sprintf("alter index if exists %s rename to %s",
				b.target.Named(name).SQL(), dag.Quote(b.ownName("left", other.Relation.Name, name)))})
		}
	}
}

// syncIndexes gives an existing table the indexes that it lacks, and drops those of ours that the model
// no longer asks for. It never touches one that someone else made.
func (b *build) syncIndexes() {
	if layout := b.Model.Config.Layout; !b.traits.Indexes && len(layout.Indexes)+len(layout.PartitionBy)+len(layout.ClusterBy) > 0 {
		b.note("indexes, partitioning and clustering take effect here only when the table is built from scratch")
	}
	wanted := b.wantedIndexes()
	for _, have := range b.table.Indexes {
		if strings.HasPrefix(have.Name, warehouse.OwnPrefix+"index_") && !slices.ContainsFunc(wanted, func(i index) bool { return i.name == have.Name }) {
			b.add(Step{Purpose: "drop an index that is no longer set", SQL: "drop index if exists " + b.target.Named(have.Name).SQL(), exclusive: true})
		}
	}
	for _, i := range wanted {
		if !slices.ContainsFunc(b.table.Indexes, func(have warehouse.Index) bool {
			foreign, columns := !strings.HasPrefix(have.Name, warehouse.OwnPrefix), each(have.Columns, dag.Quote)
			return have.Name == i.name || foreign && !i.Unique && slices.Equal(columns[:min(len(columns), len(i.Columns))], i.Columns)
		}) {
			b.reclaim(i.name)
			b.add(i.create(b.target, ""))
		}
	}
}
