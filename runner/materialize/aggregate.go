package materialize

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"orchestrator/dag"
	"orchestrator/dag/sqltext"
	"orchestrator/runner/materialize/measures"
	"orchestrator/runner/warehouse"
)

// aggregation keeps a table equal to a GROUP BY over the model's query. Rows whose watermark is below a
// cut are sealed: their partials are in a state table. The rest are open, and are read on every run.
//
// Its own queries call the group columns k1, k2, ..., the watermark w and a row's hash f, so that no
// name of the user's can clash with them.
type aggregation struct {
	*build
	config   dag.AggregateConfig
	comparer warehouse.Comparer
	query    string
	formula  *measures.Formula
	mark     watermark
	// source is the query's columns, groups those of them in group_by, and shown the table's.
	source, groups, shown []dag.TypedColumn
	// keys names the groups, and carried is all that is taken from a row but its hash.
	keys    []string
	carried []dag.TypedColumn

	state        dag.Relation
	stateExists  bool
	stateColumns []dag.TypedColumn
	// old is the state's head as it was found, and next as this run leaves it.
	old, next head
}

func (b *build) aggregate(ctx context.Context, query string) error {
	a, err := b.newAggregation(ctx, query)
	if err != nil {
		return err
	}
	if b.assumed {
		return b.rebuild(ctx, contents{query: a.plain(), columns: a.shown})
	}
	step, err := a.advance(ctx)
	if err != nil {
		return err
	}
	intact, err := a.tableIsIntact(ctx, step)
	switch {
	case err != nil:
		return err
	case intact && step.idle:
		return a.keepTable(ctx)
	case intact && len(a.keys) > 0:
		err = a.rewriteGroups(ctx, step)
	default:
		err = a.replaceTable(ctx, step)
	}
	if err != nil {
		return err
	}
	return a.recordTable(ctx)
}

func (b *build) newAggregation(ctx context.Context, query string) (a *aggregation, err error) {
	a = &aggregation{build: b, config: b.Model.Config.Aggregate, query: query, state: b.stateTable()}
	a.formula = measures.New(a.config.Measures, b.dialect)
	if a.comparer, err = b.comparer(); err != nil {
		return nil, err
	}
	if a.source, err = b.describe(ctx, query); err != nil {
		return nil, err
	}
	for i, name := range a.config.GroupBy {
		column, err := b.needColumn(a.source, "group_by", name)
		if b.assumed {
			column.Name = name
		} else if err != nil {
			return nil, err
		}
		a.groups, a.keys = append(a.groups, column), append(a.keys, fmt.Sprint("k", i+1))
	}
	if b.assumed {
		a.shown = a.source
		return a, nil
	}
	if a.mark, err = b.watermark(a.source); err != nil {
		return nil, err
	}
	a.warnOfVolatility()
	return a, a.settleTypes(ctx)
}

func (b *build) comparer() (warehouse.Comparer, error) {
	comparer, ok := b.dialect.(warehouse.Comparer)
	if !ok {
		return nil, fmt.Errorf("%s needs row hashes, which this warehouse does not have", b.Model.Name)
	}
	return comparer, nil
}

// settleTypes asks the warehouse for the types of the result, the inputs and the partials.
func (a *aggregation) settleTypes(ctx context.Context) (err error) {
	if a.shown, err = a.Conn.Describe(ctx, a.plain()); err != nil {
		return err
	}
	if a.carried, err = a.Conn.Describe(ctx, a.project()); err != nil {
		return err
	}
	a.formula.Plan(a.carried, a.shown[len(a.keys):])
	rows := a.rows(nil)
	stored, err := a.Conn.Describe(ctx, fmt.Sprintf("select * from %s cross join (select %s from %s) as p", rows, commas(a.formula.Partials()), rows))
	if err != nil {
		return fmt.Errorf("a measure of %s cannot be kept in parts, so cast its argument to a number: %w", a.Model.Name, err)
	}
	text, whole := a.dialect.TypeName(warehouse.Type{Class: warehouse.Text}), a.dialect.TypeName(warehouse.Type{Class: warehouse.Integer, Bits: 64})
	a.stateColumns = append([]dag.TypedColumn{{Name: "part", Type: text}, {Name: "run", Type: whole}, {Name: "head", Type: text}}, stored...)
	return nil
}

// warnOfVolatility looks for what would change old rows where nothing checks them.
func (a *aggregation) warnOfVolatility() {
	volatile := []string{"now", "today", "random", "current_date", "current_timestamp", "localtimestamp", "clock_timestamp"}
	for token := range sqltext.Tokens(a.project()) {
		if a.config.AppendOnly && !a.protected && slices.ContainsFunc(volatile, token.Is) {
			a.notice("the query uses %s: if that changes or removes rows that are already counted, append_only keeps the table from following", token.Text)
		}
	}
}

// plain is the GROUP BY that the table must equal, with any further aggregates.
func (a *aggregation) plain(more ...string) string {
	groups := each(columnNames(a.groups), qualified("q"))
	return selectFrom(commas(groups, a.formula.Plain(), more), a.query) + groupBy(groups)
}

// project takes from each row of the query what the measures need, and any further columns.
func (a *aggregation) project(more ...string) string {
	var keys []string
	for i, group := range a.groups {
		keys = append(keys, qualified("q")(group.Name)+" as "+a.keys[i])
	}
	return selectFrom(commas(keys, []string{qualified("q")(a.mark.Name) + " as w"}, a.formula.Inputs(), more), a.query)
}

// rows is a FROM item, r, of the query's rows with their hashes. With an identity those are lasting
// hashes of these columns of the query; without, quick ones of all that bears on the result.
func (a *aggregation) rows(identity []dag.TypedColumn) string {
	if identity == nil {
		return fmt.Sprintf("(select *, %s as f from (%s) as r) as r", a.comparer.Hash(valuesOf(a.carried, "r"), false), a.project())
	}
	values := valuesOf(identity, "q")
	for i, column := range identity {
		if now, _ := findColumn(a.source, column.Name); now.Type != column.Type {
			values[i].SQL = fmt.Sprintf("cast(%s as %s)", values[i].SQL, column.Type)
		}
	}
	return "(" + a.project(a.comparer.Hash(values, true)+" as f") + ") as r"
}

// partials groups the rows of a FROM item that meet a condition.
func (a *aggregation) partials(from, condition string) string {
	return a.grouped(a.formula.Partials(), from, condition)
}

// grouped selects the keys and aggregates of each group that has rows.
func (a *aggregation) grouped(aggregates []string, from, condition string) string {
	return fmt.Sprintf("select %s\nfrom %s%s%s", commas(a.keys, aggregates), from, where(condition), cmp.Or(groupBy(a.keys), " having count(*) > 0"))
}

func valuesOf(columns []dag.TypedColumn, alias string) []warehouse.Value {
	values := make([]warehouse.Value, len(columns))
	for i, column := range columns {
		values[i] = warehouse.Value{SQL: qualified(alias)(column.Name), Type: warehouse.ParseType(column.Type)}
	}
	return values
}

func commas(lists ...[]string) string { return strings.Join(slices.Concat(lists...), ", ") }

func groupBy(columns []string) string {
	if len(columns) == 0 {
		return ""
	}
	return "\ngroup by " + commas(columns)
}

func unionAll(queries ...string) string { return strings.Join(queries, "\nunion all\n") }
