package materialize

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"orchestrator/dag"
	"orchestrator/runner/warehouse"
)

// Floats are the same if they differ by less than a share of the smaller, or by less than nearZero.
const (
	doubleTolerance = "1e-9"
	// looseTolerance is for single precision, and for an aggregate's variances and the like.
	looseTolerance = "1e-6"
	nearZero       = "1e-9"
)

// rowSet is a query that gives the same rows each time, and its columns.
type rowSet struct {
	query   string
	columns []dag.TypedColumn
}

// comparison is two multisets of rows that should be equal.
type comparison struct {
	table, rebuilt rowSet
	// key names the columns by which a row that differs is told from one missing and one extra, and
	// loose those that get looseTolerance.
	key, loose []string
}

// compared is a column of both sides. The comparison's own queries call it by its alias.
type compared struct {
	name, alias        string
	inTable, inRebuild warehouse.Value
	isKey              bool
	// tolerance is empty for a column that must match exactly.
	tolerance string
}

func aliasesOf(columns []compared, keep func(compared) bool) (aliases []string) {
	for _, c := range columns {
		if keep(c) {
			aliases = append(aliases, c.alias)
		}
	}
	return aliases
}

func (v *verification) pairColumns(c comparison) (columns []compared) {
	for _, rebuilt := range c.rebuilt.columns {
		if slices.ContainsFunc(v.ignored, func(name string) bool { return strings.EqualFold(strings.Trim(name, `" `), rebuilt.Name) }) {
			continue
		}
		kept, found := findColumn(c.table.columns, rebuilt.Name)
		if !found {
			v.fault(1, "the table lacks the column "+rebuilt.Name)
			continue
		}
		both := valuesOf([]dag.TypedColumn{kept, rebuilt}, "q")
		column := compared{name: kept.Name, alias: fmt.Sprint("c", len(columns)+1), inTable: both[0], inRebuild: both[1], isKey: containsFold(c.key, kept.Name)}
		isNumber := func(x warehouse.Value) bool {
			return x.Type.Class >= warehouse.Integer && x.Type.Class <= warehouse.Float
		}
		if numbers := isNumber(both[0]) && isNumber(both[1]); numbers && !column.isKey {
			column.tolerance = tolerance(both, slices.Contains(c.loose, kept.Name))
		} else if !numbers && kept.Type != rebuilt.Type && (both[0].Type.Class != both[1].Type.Class || both[0].Type.Class == warehouse.Other) {
			column.inRebuild = warehouse.Value{SQL: fmt.Sprintf("cast(%s as %s)", both[1].SQL, kept.Type), Type: both[0].Type}
		}
		columns = append(columns, column)
	}
	return columns
}

// tolerance also applies to a decimal without a scale, which is what PostgreSQL makes of a quotient.
func tolerance(sides []warehouse.Value, loose bool) string {
	has := func(is func(warehouse.Type) bool) bool {
		return slices.ContainsFunc(sides, func(v warehouse.Value) bool { return is(v.Type) })
	}
	switch {
	case !has(func(t warehouse.Type) bool {
		return t.Class == warehouse.Float || t.Class == warehouse.Decimal && t.Precision == 0
	}):
		return ""
	case loose || has(func(t warehouse.Type) bool { return t.Class == warehouse.Float && t.Bits < 64 }):
		return looseTolerance
	}
	return doubleTolerance
}

// compare finds the rows that only one side has. Equal tallies spare it the sorting.
func (v *verification) compare(ctx context.Context, c comparison) error {
	columns := v.pairColumns(c)
	if len(columns) == 0 {
		one := warehouse.Value{SQL: "1", Type: warehouse.Type{Class: warehouse.Integer, Bits: 32}}
		columns = []compared{{name: "row", alias: "c1", inTable: one, inRebuild: one}}
	}
	var selects [2]string
	var tallies [2]tally
	for i, set := range [...]rowSet{c.table, c.rebuilt} {
		values := make([]warehouse.Value, len(columns))
		for j, column := range columns {
			values[j] = [...]warehouse.Value{column.inTable, column.inRebuild}[i]
		}
		selects[i] = selectFrom(warehouse.JoinValues(values, ", ", func(j int, x warehouse.Value) string {
			return v.comparer.Comparable(x) + " as " + columns[j].alias
		}), set.query)
		row, err := v.ask(ctx, "tally the rows", wholeTally(), "("+selectFrom(v.comparer.Hash(values, false)+" as f", set.query)+") as q")
		if err != nil {
			return err
		}
		tallies[i] = readTally(row)
	}
	var unmatched int64
	if tallies[0] != tallies[1] {
		only := unionAll(fmt.Sprintf("select true as in_table, q.* from (%s\nexcept all\n%s) as q", selects[0], selects[1]),
			fmt.Sprintf("select false, q.* from (%s\nexcept all\n%s) as q", selects[1], selects[0]))
		differences := v.stage("differences", "find the rows that differ", labelDifferences(columns, v.withoutNearMatches(columns, only)))
		var err error
		if unmatched, err = v.report(ctx, columns, differences); err != nil {
			return err
		}
	}
	if len(v.faults) == 0 {
		v.remarks = slices.Insert(v.remarks, 0, dag.Count(tallies[0].Rows-unmatched, "row")+" as in a rebuild")
	}
	return nil
}

// withoutNearMatches pairs off rows that are alike in the exact columns, in the order of the others, and
// drops the pairs that are within tolerance.
func (v *verification) withoutNearMatches(columns []compared, rows string) string {
	exact := aliasesOf(columns, func(c compared) bool { return c.tolerance == "" })
	near := aliasesOf(columns, func(c compared) bool { return c.tolerance != "" })
	if len(near) == 0 {
		return rows
	}
	double := v.dialect.TypeName(warehouse.Type{Class: warehouse.Float, Bits: 64})
	pair := "(partition by " + commas(exact, []string{"nth"}) + " order by in_table)"
	partner := func(sql string) string {
		return fmt.Sprintf("case when in_table then lag(%[1]s) over %[2]s else lead(%[1]s) over %[2]s end", sql, pair)
	}
	partners, same := []string{partner("nth") + " as partner"}, []string{"partner is not null"}
	var coarse []string
	for _, c := range columns {
		if c.tolerance == "" {
			continue
		}
		a, b := fmt.Sprintf("cast(%s as %s)", c.alias, double), fmt.Sprintf("cast(%s_other as %s)", c.alias, double)
		within := fmt.Sprintf("abs(%[1]s - %[2]s) < %[3]s * least(abs(%[1]s), abs(%[2]s)) + %[4]s", a, b, c.tolerance, nearZero)
		if c.inTable.Type.Class != warehouse.Float && c.inRebuild.Type.Class != warehouse.Float {
			within += fmt.Sprintf(" and (%[1]s <> round(%[1]s, 6) or %[1]s_other <> round(%[1]s_other, 6))", c.alias) // A sum of money is exact.
		}
		partners = append(partners, partner(c.alias)+" as "+c.alias+"_other")
		same = append(same, fmt.Sprintf("(%[1]s is not distinct from %[1]s_other or %[2]s)", c.alias, within))
		// Rounding noise in one column must not decide the order of rows that differ in the next.
		coarse = append(coarse, fmt.Sprintf("floor(%s / 1.7e-5 + 0.37)", "least(greatest("+a+", -1e300), 1e300)"))
	}
	all := commas(aliasesOf(columns, func(compared) bool { return true }))
	return fmt.Sprintf(`select in_table, %s
from (
  select *, %s
  from (select *, row_number() over (partition by %s order by %s) as nth from (
%s
  ) as q) as q
) as q
where not coalesce(%s, false)`, all, commas(partners), commas([]string{"in_table"}, exact), commas(coarse[:len(coarse)-1], near[len(near)-1:], near), rows, and(same...))
}

// labelDifferences adds has_partner, which is true of a row for which the other side has one with its key.
func labelDifferences(columns []compared, rows string) string {
	keys := commas(aliasesOf(columns, func(c compared) bool { return c.isKey }))
	if keys == "" {
		return selectFrom("*, false as has_partner", rows)
	}
	return selectFrom(fmt.Sprintf(`*, row_number() over (partition by in_table, %[1]s) <= least(
  count(case when in_table then 1 end) over (partition by %[1]s), count(case when not in_table then 1 end) over (partition by %[1]s)) as has_partner`, keys), rows)
}

// report counts and samples the differences, and returns how many of the table's rows are among them.
func (v *verification) report(ctx context.Context, columns []compared, differences dag.Relation) (int64, error) {
	count := func(condition string) string { return "count(*) filter (where " + condition + ")" }
	row, err := v.ask(ctx, "count them", []string{count("not in_table and not has_partner"), count("in_table and not has_partner"), count("in_table and has_partner")}, differences.SQL())
	if err != nil {
		return 0, err
	}
	missing, extra, different := wholeNumber(row[0]), wholeNumber(row[1]), wholeNumber(row[2])
	surplus, drifted := "extra", extra
	if v.protected && extra > 0 {
		surplus, drifted = "kept", 0
		v.remarks = append(v.remarks, dag.Count(extra, "row")+" that only the protected table still has")
	}
	if missing+drifted+different > 0 {
		v.fault(missing+drifted+different, fmt.Sprintf("%d missing, %d extra, %d different", missing, drifted, different))
	}
	if missing+extra+different == 0 {
		return 0, nil
	}
	keys, all := aliasesOf(columns, func(c compared) bool { return c.isKey }), aliasesOf(columns, func(compared) bool { return true })
	v.result.Sample, err = v.Conn.Query(ctx, fmt.Sprintf(`select case when has_partner and in_table then 'differs: table' when has_partner then 'differs: rebuild' when in_table then '%s' else 'missing' end, %s
from (select *, row_number() over (partition by has_partner, in_table order by %s) as nth from %s) as q
where nth <= %d order by has_partner, case when has_partner then nth end, in_table, nth`, surplus, commas(all), commas(keys, all), differences.SQL(), sampleRows), 0)
	if err != nil {
		return 0, err
	}
	for i, name := range append([]string{"row"}, each(columns, func(c compared) string { return c.name })...) {
		v.result.Sample.Columns[i].Name = name
	}
	return extra + different, nil
}
