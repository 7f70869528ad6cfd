package materialize

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"orchestrator/dag"
	"orchestrator/runner/warehouse"
)

// shape is how a batch's columns land in an existing table: by name, and never with a loss.
type shape struct {
	// columns is those that the batch fills, in the batch's order.
	columns []landing
	// alter brings the table into shape; after is its columns then.
	alter []Step
	after []dag.TypedColumn
	// rewrites says that a column must widen in a way that the engine cannot do in place.
	rewrites bool
}

// landing is one column of a batch, and the table's column that takes it.
type landing struct {
	from, to dag.TypedColumn
	// doubtful says that neither type holds the other, so that the values must be checked.
	doubtful bool
}

func (s shape) batch() []dag.TypedColumn {
	columns := make([]dag.TypedColumn, len(s.columns))
	for i, c := range s.columns {
		columns[i] = dag.TypedColumn{Name: c.from.Name, Type: c.to.Type}
	}
	return columns
}

func (s shape) find(name string) landing {
	return s.columns[slices.IndexFunc(s.columns, func(c landing) bool { return c.from.Name == name })]
}

// source is the batch as a side of a join, in the table's types.
func (s shape) source(alias string) side {
	return func(name string) string { return s.find(name).value(alias) }
}

// target is the table as a side of a join.
func (s shape) target(alias string) side {
	return func(name string) string { return qualified(alias)(s.find(name).to.Name) }
}

func (c landing) value(alias string) string {
	if c.from.Type == c.to.Type {
		return qualified(alias)(c.from.Name)
	}
	return fmt.Sprintf("cast(%s as %s)", qualified(alias)(c.from.Name), c.to.Type)
}

func (s shape) names() []string {
	return each(s.columns, func(c landing) string { return dag.Quote(c.to.Name) })
}

func (s shape) values(alias string) []string {
	return each(s.columns, func(c landing) string { return c.value(alias) })
}

func (s shape) doubtful() bool {
	return slices.ContainsFunc(s.columns, func(c landing) bool { return c.doubtful })
}

// reconcile compares a batch's columns with the table's. own names the columns that the kind adds itself.
func (b *build) reconcile(batch []dag.TypedColumn, mode dag.SchemaChange, own ...string) (shape, error) {
	s := shape{after: slices.Clone(b.table.Columns)}
	var gained, lost, retyped, filled []string
	for _, from := range batch {
		to, found := findColumn(b.table.Columns, from.Name)
		if twin, _ := findColumn(batch, to.Name); found && twin.Name == from.Name {
			c := b.fit(&s, from, to)
			// As in dbt, a longer text is no change of type.
			if c.doubtful || c.to.Type != to.Type && warehouse.ParseType(to.Type).Class != warehouse.Text {
				retyped = append(retyped, fmt.Sprintf("%s (%s to %s)", to.Name, to.Type, from.Type))
			}
			s.columns, filled = append(s.columns, c), append(filled, to.Name)
			continue
		}
		if gained = append(gained, from.Name); mode != "" && mode != dag.IgnoreChange {
			s.columns = append(s.columns, landing{from: from, to: from})
			b.addColumn(&s, from)
		}
	}
	for _, column := range b.table.Columns {
		if !slices.Contains(filled, column.Name) && !containsFold(own, column.Name) {
			lost = append(lost, column.Name)
		}
	}
	return s, b.applyMode(&s, mode, gained, lost, retyped)
}

func (b *build) applyMode(s *shape, mode dag.SchemaChange, gained, lost, retyped []string) error {
	names := func(names []string) string { return cmp.Or(strings.Join(names, ", "), "none") }
	ignores := mode == "" || mode == dag.IgnoreChange
	switch {
	case mode == dag.FailOnChange && len(gained)+len(lost)+len(retyped) > 0:
		return dag.Errorf(b.Model.Pos, "the columns of %s changed, and on_schema_change is fail: added %s; removed %s; retyped %s",
			b.Model.Name, names(gained), names(lost), names(retyped)).WithHint("choose another on_schema_change, or run with --full-refresh")
	case len(lost) > 0 && (ignores || mode == dag.ExtendColumns):
		return dag.Errorf(b.Model.Pos, "the query of %s no longer selects %s, which its table has", b.Model.Name, names(lost)).
			WithHint("select it again, set on_schema_change to append_new_columns (it stays) or sync_all_columns (it goes), or run with --full-refresh")
	case len(lost) > 0 && mode == dag.SyncColumns && b.protected:
		b.notice("the query no longer selects %s; the table is protected, so it keeps that", names(lost))
	case mode == dag.SyncColumns:
		for _, name := range lost {
			s.after = slices.DeleteFunc(s.after, func(c dag.TypedColumn) bool { return c.Name == name })
			s.alter = append(s.alter, Step{Purpose: "drop the column " + name, Destroys: DropsColumn,
				SQL: fmt.Sprintf("alter table %s drop column %s", b.target.SQL(), dag.Quote(name))})
		}
	}
	if ignores && len(gained) > 0 {
		b.notice("the query's new column %s is not in the table: set on_schema_change to append_new_columns, or run with --full-refresh", names(gained))
	}
	return nil
}

func (b *build) addColumn(s *shape, column dag.TypedColumn) {
	s.after = append(s.after, column)
	s.alter = append(s.alter, Step{Purpose: "add the column " + column.Name,
		SQL: fmt.Sprintf("alter table %s add column %s %s", b.target.SQL(), dag.Quote(column.Name), column.Type)})
}

// fit widens the table's column if the batch's type needs it. It never narrows.
func (b *build) fit(s *shape, from, to dag.TypedColumn) landing {
	have, get := warehouse.ParseType(to.Type), warehouse.ParseType(from.Type)
	common, hasCommon := warehouse.Common(have, get)
	switch {
	case from.Type == to.Type || have.Holds(get):
		return landing{from: from, to: to}
	case get.Holds(have):
		to.Type = from.Type
	case hasCommon:
		to.Type = b.dialect.TypeName(common)
	default:
		return landing{from: from, to: to, doubtful: true}
	}
	s.after[slices.IndexFunc(s.after, func(c dag.TypedColumn) bool { return c.Name == to.Name })] = to
	alter := b.dialect.AlterType(b.target, to, have)
	s.alter = append(s.alter, Step{Purpose: fmt.Sprintf("widen the column %s to %s", to.Name, to.Type), SQL: alter})
	s.rewrites = s.rewrites || alter == ""
	return landing{from: from, to: to}
}

// refuseLoss adds the checks that the staged values of doubtful columns come back from the table's type unchanged.
func (b *build) refuseLoss(s shape, batch dag.Relation) {
	for _, c := range s.columns {
		if !c.doubtful {
			continue
		}
		raw := qualified("s")(c.from.Name)
		problem := fmt.Sprintf("the column %s is %s in the table and %s in the query, and not every value would survive; the table was left as it was",
			c.to.Name, c.to.Type, c.from.Type)
		changed := b.dialect.Differs(fmt.Sprintf("cast(%s as %s)", c.value("s"), c.from.Type), raw, warehouse.ParseType(c.from.Type))
		b.add(Step{
			Purpose:  "check that " + c.to.Name + " loses nothing",
			SQL:      fmt.Sprintf("select %s from %s as s where %s limit %d", raw, batch.SQL(), changed, sampleRows),
			explains: problem, refuses: problem + ": " + rowsMark + "\n  hint: cast it in the query, or run with --full-refresh",
		})
	}
}

// reshape adds the steps that alter the table, keeping the views that stand on it, and its indexes up to date.
func (b *build) reshape(ctx context.Context, s shape) error {
	b.columns = s.after
	if len(s.alter) > 0 {
		carry, err := b.carry(ctx, dag.Relation{})
		if err != nil {
			return err
		}
		b.addSQL("get ready to alter the table", carry.Prepare)
		b.addDependents(carry, "set dependents aside", carry.Detach)
		for _, step := range s.alter {
			step.exclusive = true
			b.add(step)
			b.notice("%s", step.Purpose)
		}
		if s.rewrites {
			casts := list(s.after, func(c dag.TypedColumn) string {
				return fmt.Sprintf("cast(%s as %s) as %[1]s", dag.Quote(c.Name), c.Type)
			})
			spec := warehouse.TableSpec{Relation: b.target, Replace: true, Query: "select " + casts + " from " + b.target.SQL()}
			b.add(Step{Purpose: "rewrite the table in its new types", SQL: b.dialect.CreateTable(b.layOut(spec))})
		}
		b.addDependents(carry, "bring dependents back", carry.Restore)
	}
	b.syncIndexes()
	return nil
}
