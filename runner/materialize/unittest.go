package materialize

import (
	"context"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"orchestrator/dag"
	"orchestrator/runner/warehouse"
)

// unitTest runs a model's query on fixed inputs and compares the rows with those expected.
func (b *build) unitTest(ctx context.Context) (err error) {
	c := b.Model.Config.Test
	if b.result.Mode = Check; b.DryRun {
		b.result.Reason = "its SQL takes its types from the inputs once they are built"
		return nil
	}
	if b.result.Query, err = b.scope.Compile(ctx); err != nil {
		return err
	}
	expectedSQL, err := b.scope.CompileTemplate(ctx, c.Expected)
	if err != nil {
		return err
	}
	b.result.Steps = []Step{{Purpose: "run the model on the given rows", SQL: b.result.Query}, {Purpose: "read the expected rows", SQL: expectedSQL}}
	actual, err := b.Conn.Query(ctx, b.result.Query, warehouse.MaxTemplateRows)
	if err != nil {
		return err
	}
	expected, err := b.Conn.Query(ctx, expectedSQL, warehouse.MaxTemplateRows)
	if err != nil {
		return err
	}
	if problem := project(actual, expected.Columns, c.AllColumns); problem != "" {
		b.result.Verdict, b.result.Failures, b.result.Summary = Fail, 1, problem
		return nil
	}
	if differences := compareRows(actual, expected, c.Ordered); len(differences.Values) > 0 {
		b.result.Verdict, b.result.Failures, b.result.Sample = Fail, int64(len(differences.Values)), differences
		b.result.Summary = fmt.Sprintf("the result differs from the expected rows in %d", len(differences.Values))
		differences.Values = differences.Values[:min(len(differences.Values), 4*sampleRows)]
	}
	return nil
}

// project cuts actual down to the expected columns, in their order, or says why it cannot.
func project(actual *dag.Rows, expected []dag.TypedColumn, all bool) (problem string) {
	places := make([]int, len(expected))
	for i, want := range expected {
		got, found := findColumn(actual.Columns, want.Name)
		if !found || all && len(actual.Columns) != len(expected) {
			return fmt.Sprintf("expected the columns %s, but the query gives %s", strings.Join(columnNames(expected), ", "), strings.Join(columnNames(actual.Columns), ", "))
		}
		places[i] = slices.Index(actual.Columns, got)
	}
	for r, row := range actual.Values {
		actual.Values[r] = make([]any, len(places))
		for i, place := range places {
			actual.Values[r][i] = row[place]
		}
	}
	return ""
}

// compareRows lists the rows that only one side has, each after a word for which.
func compareRows(actual, expected *dag.Rows, ordered bool) *dag.Rows {
	differences := &dag.Rows{Columns: append([]dag.TypedColumn{{Name: "row"}}, expected.Columns...)}
	identify := func(i int, row []any) string {
		if !ordered {
			i = 0
		}
		return fmt.Sprintf("%d%q", i, each(row, comparableText))
	}
	onlyIn := func(label string, these, others [][]any) {
		left := map[string]int{}
		for i, row := range others {
			left[identify(i, row)]++
		}
		for i, row := range these {
			if left[identify(i, row)]--; left[identify(i, row)] < 0 {
				differences.Values = append(differences.Values, append([]any{label}, row...))
			}
		}
	}
	onlyIn("missing", expected.Values, actual.Values)
	onlyIn("unexpected", actual.Values, expected.Values)
	return differences
}

// comparableText is the same for equal numbers of different types, and tells NULL from the text "NULL".
func comparableText(value any) string {
	switch value.(type) {
	case nil:
		return ""
	case int64, float64, dag.Decimal:
		if number, ok := new(big.Rat).SetString(dag.Text(value)); ok {
			return "=" + number.RatString()
		}
	}
	return "=" + dag.Text(value)
}
