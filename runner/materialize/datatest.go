package materialize

import (
	"cmp"
	"context"
	"fmt"

	"orchestrator/dag"
)

// Stores is View or Table if the failing rows of a test are kept in its Target, and else empty.
func Stores(m *dag.Model, storeFailures bool) dag.Kind {
	if m.Kind != dag.Test || m.Target.Name == "" {
		return ""
	}
	if storeFailures {
		return cmp.Or(m.Config.Test.Store, dag.Table)
	}
	return m.Config.Test.Store
}

// dataTest counts the rows that a test's query gives, each of which is a failure.
func (b *build) dataTest(ctx context.Context) (err error) {
	c := b.Model.Config.Test
	limited := func(query string) string {
		if c.Limit > 0 {
			return fmt.Sprintf("%s limit %d", selectFrom("*", query), c.Limit)
		}
		return query
	}
	failing := "select * from " + b.target.SQL()
	switch Stores(b.Model, b.StoreFailures) {
	case dag.View:
		err = b.whole(ctx, func(ctx context.Context, query string) error { return b.view(ctx, limited(query)) })
	case dag.Table:
		err = b.whole(ctx, func(ctx context.Context, query string) error { return b.plainTable(ctx, limited(query)) })
	default:
		b.result.Query, err = b.scope.Compile(ctx)
		failing = limited(b.result.Query)
	}
	b.result.Mode, b.result.Reason, b.result.Counted, b.result.Published = Check, "", false, false
	count := selectFrom(fmt.Sprintf("%[1]s as failures, %[1]s %[2]s as should_warn, %[1]s %[3]s as should_error", c.FailCalc, c.WarnIf, c.ErrorIf), failing)
	b.result.Steps = append(b.result.Steps, Step{Purpose: "count the failing rows", SQL: count})
	if err != nil || b.DryRun {
		return err
	}
	rows, err := b.Conn.Query(ctx, count, 2)
	if err != nil {
		return err
	}
	if len(rows.Values) != 1 {
		return dag.Errorf(b.Model.Pos, "the fail_calc of %s is not one number", b.Model.Name).WithHint("use an aggregate, such as count(*)")
	}
	row := rows.Values[0]
	switch b.result.Failures = wholeNumber(row[0]); {
	case row[2] == true && !c.WarnOnly:
		b.result.Verdict = Fail
	case row[1] == true:
		b.result.Verdict = Warn
	default:
		return nil
	}
	b.result.Sample, err = b.Conn.Query(ctx, fmt.Sprintf("%s limit %d", selectFrom("*", failing), sampleRows), sampleRows)
	return err
}
