package materialize

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"orchestrator/dag"
	"orchestrator/dag/sqltext"
	"orchestrator/runner/warehouse"
)

// sampleRows is how many offending rows an error or a failed test shows.
const sampleRows = 5

// findColumn finds the column that a setting names: exactly, else without its quotes, else in any case.
func findColumn(columns []dag.TypedColumn, name string) (dag.TypedColumn, bool) {
	bare := strings.Trim(strings.TrimSpace(name), "\"`")
	for _, matches := range [...]func(dag.TypedColumn) bool{
		func(c dag.TypedColumn) bool { return c.Name == name },
		func(c dag.TypedColumn) bool { return c.Name == bare },
		func(c dag.TypedColumn) bool { return strings.EqualFold(c.Name, bare) },
	} {
		if i := slices.IndexFunc(columns, matches); i >= 0 {
			return columns[i], true
		}
	}
	return dag.TypedColumn{}, false
}

// needColumn is findColumn for a setting that cannot do without.
func (b *build) needColumn(columns []dag.TypedColumn, setting, name string) (dag.TypedColumn, error) {
	column, found := findColumn(columns, name)
	if found {
		return column, nil
	}
	return column, dag.Errorf(b.Model.Pos, "%s names %s, which the query of %s does not select", setting, dag.Quote(name), b.Model.Name).
		WithHint("add it to the query, whose columns are %s", strings.Join(columnNames(columns), ", ")).Suggesting(name, columnNames(columns))
}

func columnNames(columns []dag.TypedColumn) []string {
	return each(columns, func(c dag.TypedColumn) string { return c.Name })
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

func each[T any](items []T, spell func(T) string) []string {
	spelled := make([]string, len(items))
	for i, item := range items {
		spelled[i] = spell(item)
	}
	return spelled
}

func list[T any](items []T, spell func(T) string) string {
	return strings.Join(each(items, spell), ", ")
}

// side spells a column of the query, by its name there, as one side of a join has it.
type side func(column string) string

func qualified(alias string) side {
	return func(column string) string { return alias + "." + dag.Quote(column) }
}

// expression is a column, or a user's SQL over columns, that can be spelled for either side of a join.
type expression struct {
	text string
	// pieces is the SQL around the columns: one more than there are columns.
	pieces  []string
	columns []string
	// typ is known for a plain column only.
	typ warehouse.Type
}

func (e expression) isColumn() bool { return len(e.columns) == 1 && e.pieces[0]+e.pieces[1] == "" }

func (e expression) on(s side) string {
	sql := e.pieces[0]
	for i, column := range e.columns {
		sql += s(column) + e.pieces[i+1]
	}
	return sql
}

// parseExpression finds the columns in text. It has none if it names no column of the query.
func parseExpression(text string, columns []dag.TypedColumn) expression {
	if column, found := findColumn(columns, text); found {
		return expression{text: text, pieces: []string{"", ""}, columns: []string{column.Name}, typ: warehouse.ParseType(column.Type)}
	}
	e, start := expression{text: text}, 0
	text = "(" + text + ")"
	tokens := slices.Collect(sqltext.Tokens(text))
	for i := 1; i < len(tokens)-1; i++ {
		token, before, after := tokens[i], tokens[i-1], tokens[i+1]
		isName := token.Class == sqltext.Word || token.Class == sqltext.QuotedName
		// These make a name a function, a typed literal, a type, a field or a date part.
		if !isName || after.Is("(") || after.Class == sqltext.String || after.Is("from") || before.Is(":") || before.Is("as") || before.Is(".") {
			continue
		}
		if column, found := findColumn(columns, token.Name()); found {
			e.pieces, e.columns, start = append(e.pieces, text[start:token.Offset]), append(e.columns, column.Name), token.End()
		}
	}
	e.pieces = append(e.pieces, text[start:])
	return e
}

// expressions reads a setting whose entries are columns, expressions or comma-separated lists of them.
func (b *build) expressions(setting string, entries []string, columns []dag.TypedColumn) ([]expression, error) {
	var parsed []expression
	for _, text := range entries {
		parts := []string{text}
		if _, found := findColumn(columns, text); !found {
			parts = sqltext.SplitList(text)
		}
		for _, part := range parts {
			e := parseExpression(part, columns)
			if len(e.columns) == 0 && !b.assumed {
				_, err := b.needColumn(columns, setting, part)
				return nil, err
			}
			parsed = append(parsed, e)
		}
	}
	return parsed, nil
}

// key is a model's unique key.
type key []expression

func (b *build) key(columns []dag.TypedColumn) (key, error) {
	return b.expressions("the unique key", b.Model.Config.UniqueKey, columns)
}

// landed is the key in the types that its columns have in the table, which is how a batch is joined.
func (k key) landed(s shape) key {
	k = slices.Clone(k)
	for i, e := range k {
		if e.isColumn() {
			k[i].typ = warehouse.ParseType(s.find(e.columns[0]).to.Type)
		}
	}
	return k
}

func (k key) on(s side) string { return list(k, func(e expression) string { return e.on(s) }) }

func (k key) columns() (names []string) {
	for _, e := range k {
		names = append(names, e.columns...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// named is the key as a select list.
func (k key) named(s side) string {
	return list(k, func(e expression) string { return e.on(s) + " as " + dag.Quote(strings.Trim(e.text, `"`)) })
}

const repeatedKey = "the query gives the same key more than once, so the table was left as it was: " + rowsMark +
	"\n  hint: keep one row per key, for example with row_number(), or add the columns that tell them apart to the key"

// refuseRepeats adds the check that no key is in a table twice.
func (b *build) refuseRepeats(k key, table dag.Relation, s side) {
	b.add(Step{Purpose: "check that no key repeats", SQL: b.repeats(k, table.SQL(), s), refuses: repeatedKey})
}

// repeats selects some of the keys that a FROM item has more than once, how often, and any further columns.
// Where digests are quicker, the keys are grouped only if those repeat.
func (b *build) repeats(k key, from string, s side, more ...string) string {
	values, suspect := make([]warehouse.Value, len(k)), ""
	for i, e := range k {
		values[i] = warehouse.Value{SQL: e.on(s), Type: e.typ}
	}
	if digest := b.dialect.KeyDigest(values); digest != "" {
		suspect = fmt.Sprintf("(select count(*) > count(distinct %s) from %s as s)", digest, from)
	}
	return fmt.Sprintf("select %s from %s as s%s group by %s having count(*) > 1 limit %d",
		commas([]string{k.named(s), "count(*) as times"}, more), from, where(suspect), k.on(s), sampleRows)
}

// matcher spells the condition that two sides have the same key.
type matcher func(a, b side) string

// matcher has NULLs match NULLs in the parts of the key that may be NULL, given by their places.
func (k key) matcher(dialect warehouse.Dialect, nullable func(place int) bool) matcher {
	return func(left, right side) string {
		parts := make([]string, len(k))
		for i, e := range k {
			if parts[i] = e.on(left) + " = " + e.on(right); nullable(i) {
				parts[i] = dialect.SameKey(e.on(left), e.on(right), e.typ)
			}
		}
		return and(parts...)
	}
}

func always(int) bool { return true }

// byKey is the matcher for a join with a staged batch. Where = is faster, as it can use an index, a look at
// the batch finds the parts of the key for which it is enough. A dry run takes it to have no NULL keys.
func (b *build) byKey(ctx context.Context, k key, batch dag.Relation, s side) (matcher, error) {
	if b.traits.FastSameKey {
		return k.matcher(b.dialect, always), nil
	}
	// NULL is not the only value that differs from itself: a row with one in it does too, and in some engines NaN.
	probes := each(k, func(e expression) string {
		return fmt.Sprintf("count(*) > count(*) filter (where %[1]s = %[1]s)", e.on(s))
	})
	hasNulls, err := b.ask(ctx, "look for NULL keys, to have them match below", probes, batch.SQL()+" as s")
	return k.matcher(b.dialect, func(place int) bool { return hasNulls[place] == true }), err
}

// preferLookups covers the steps that join a staged batch to the table, up to the call of done. The user's
// query and hooks are outside it, and keep their plans.
func (b *build) preferLookups() (done func()) {
	b.add(Step{Purpose: "prefer the key's index", SQL: b.dialect.PreferLookups(true)})
	return func() { b.add(Step{Purpose: "plan as usual again", SQL: b.dialect.PreferLookups(false)}) }
}
