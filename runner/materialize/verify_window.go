package materialize

import (
	"context"
	"fmt"
	"strings"

	"orchestrator/dag"
)

// compareWindows builds every window anew. Those that the next run would build count as in the table.
func (v *verification) compareWindows(ctx context.Context) error {
	due, err := v.dueNext(ctx)
	if err != nil {
		return err
	}
	span, _ := v.ordinarySpan(Record{})
	windows, err := Period(v.Model).Covering(span)
	if err != nil || len(windows) == 0 {
		v.remarks = append(v.remarks, "no window has begun")
		return err
	}
	if v.result.Query, err = v.renderWindow(ctx, windows[0], false); err != nil {
		return err
	}
	columns, err := v.Conn.Describe(ctx, v.result.Query)
	if err != nil {
		return err
	}
	event, err := v.eventColumn(columns)
	if err != nil {
		return err
	}
	windows, names := joinWindows(windows, v.Windows.Batch), list(columnNames(columns), dag.Quote)
	rebuilt := dag.Relation{}
	for i, w := range windows {
		query, err := v.renderWindow(ctx, w, i > 0)
		if err != nil {
			return err
		} else if i == 0 {
			rebuilt = v.stage("rebuilt", "rebuild the window "+w.String(), v.clip(query, w, event))
		} else {
			v.add(Step{Purpose: "rebuild the window " + w.String(), SQL: fmt.Sprintf("insert into %s (%s)\n%s", rebuilt.SQL(), names, selectFrom(names, v.clip(query, w, event)))})
		}
	}
	var s shape
	if err := v.quietly(func() (err error) {
		if s, err = v.reconcile(columns, v.Model.Config.SchemaChange); err != nil {
			return err
		}
		return v.needInTable([]string{event.Name})
	}); err != nil {
		return err
	}
	isDue := func(column string) string {
		spans := each(joinWindows(due, len(due)), func(w dag.Window) string { return w.Filter(v.scope.Engine, column) })
		return "coalesce(" + strings.Join(append(spans, "false"), " or ") + ", false)"
	}
	kept := list(s.columns, func(c landing) string {
		if _, found := findColumn(v.table.Columns, c.to.Name); !found {
			return fmt.Sprintf("cast(null as %s) as %s", c.to.Type, dag.Quote(c.from.Name))
		}
		return fmt.Sprintf("cast(%s as %s) as %s", qualified("t")(c.to.Name), c.to.Type, dag.Quote(c.from.Name))
	})
	table := unionAll(fmt.Sprintf("select %s from %s as t where not %s", kept, v.target.SQL(), isDue(s.target("t")(event.Name))),
		fmt.Sprintf("select %s from %s as s where %s", commas(s.values("s")), rebuilt.SQL(), isDue(qualified("s")(event.Name))))
	return v.compare(ctx, comparison{table: rowSet{table, s.batch()}, rebuilt: rowSet{"select * from " + rebuilt.SQL(), columns}})
}

// dueNext lists the windows that the next run would build.
func (v *verification) dueNext(ctx context.Context) ([]dag.Window, error) {
	if !v.record.windowed {
		steps := len(v.result.Steps)
		v.DryRun = true // So that the ledger is not written.
		err := v.quietly(func() error { return v.adopt(ctx) })
		if v.DryRun, v.result.Steps = false, v.result.Steps[:steps]; err != nil {
			return nil, err
		}
	}
	return v.due()
}
