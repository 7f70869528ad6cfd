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

// checkContract holds a query's columns to the model's contract, by name and by type. As in dbt, the
// length of a text and the precision of a decimal are not compared.
func (b *build) checkContract(ctx context.Context, columns []dag.TypedColumn) error {
	m := b.Model
	if !m.Config.Contract || b.assumed {
		return nil
	}
	if untyped := slices.IndexFunc(m.Columns, func(c dag.Column) bool { return c.Type == "" }); untyped >= 0 || len(m.Columns) == 0 {
		return dag.Errorf(m.Pos, "the contract of %s is enforced, but not every column has a data_type", m.Name).WithHint("list each column with its data_type")
	}
	declared, err := b.Conn.Describe(ctx, "select "+list(m.Columns, func(c dag.Column) string {
		return fmt.Sprintf("cast(null as %s) as %s", c.Type, dag.Quote(strings.Trim(c.Name, `"`)))
	}))
	if err != nil {
		return fmt.Errorf("read the types in the contract of %s: %w", m.Name, err)
	}
	var problems []string
	for _, want := range declared {
		if got, found := findColumn(columns, want.Name); !found {
			problems = append(problems, want.Name+" is missing from the query")
		} else if !sameSort(got.Type, want.Type) {
			problems = append(problems, fmt.Sprintf("%s is %s, not %s", want.Name, got.Type, want.Type))
		}
	}
	for _, got := range columns {
		if _, found := findColumn(declared, got.Name); !found {
			problems = append(problems, got.Name+" is missing from the contract")
		}
	}
	if len(problems) > 0 {
		return dag.Errorf(m.Pos, "%s breaks its contract: %s", m.Name, strings.Join(problems, "; ")).WithHint("change the query, or the contract's columns")
	}
	if !b.traits.Constraints {
		b.note("the contract's names and types are checked, but its constraints have no effect here")
	}
	return nil
}

func sameSort(a, b string) bool {
	x, y := warehouse.ParseType(a), warehouse.ParseType(b)
	return a == b || x.Class != warehouse.Other && x.Class == y.Class && x.Bits == y.Bits
}

func (b *build) contractDefinitions() []string {
	return append(each(b.Model.Columns, func(c dag.Column) string {
		column, _ := findColumn(b.columns, c.Name)
		return strings.Join(append([]string{dag.Quote(cmp.Or(column.Name, c.Name)), c.Type}, c.Constraints...), " ")
	}), b.Model.Config.Constraints...)
}
