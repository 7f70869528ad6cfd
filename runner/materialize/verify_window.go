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
	rebuilt, event, err := v.rebuildWindows(ctx, joinWindows(windows, v.Windows.Batch))
	if err != nil {
		return err
	}
	var s shape
	if err := v.quietly(func() (err error) {
		if s, err = v.reconcile(rebuilt.columns, v.Model.Config.SchemaChange); err != nil {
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
		value := qualified("t")(c.to.Name)
		if _, found := findColumn(v.table.Columns, c.to.Name); !found {
			value = "null"
		}
		return fmt.Sprintf("cast(%s as %s) as %s", value, c.to.Type, dag.Quote(c.from.Name))
	})
	c := comparison{rebuilt: rebuilt, table: rowSet{columns: s.batch(), query: unionAll(
		fmt.Sprintf("select %s from %s as t where not %s", kept, v.target.SQL(), isDue(s.target("t")(event.Name))),
		selectFrom(commas(s.values("q")), rebuilt.query)+" where "+isDue(qualified("q")(event.Name)))}}
	if v.keysMove() {
		k, err := v.key(c.table.columns)
		if err != nil {
			return err
		}
		when := qualified("q")(event.Name)
		c.key, c.rebuilt = k.columns(), lastOfEachKey(c.rebuilt, k, when, "true")
		c.table = lastOfEachKey(c.table, k, when, isDue(when))
	}
	if err = v.compare(ctx, c); v.scope.ReadSelf && len(v.faults) > 0 {
		v.notice("the query reads its own table, which verify gives it whole and not as it stood before each window: that alone may show as drift")
	}
	return err
}

// rebuildWindows stages the rows of all windows, and finds their event time.
func (v *verification) rebuildWindows(ctx context.Context, windows []dag.Window) (rows rowSet, event dag.TypedColumn, err error) {
	if v.result.Query, err = v.renderWindow(ctx, windows[0], false); err != nil {
		return rows, event, err
	}
	if rows.columns, err = v.Conn.Describe(ctx, v.result.Query); err != nil {
		return rows, event, err
	}
	if event, err = v.eventColumn(rows.columns); err != nil {
		return rows, event, err
	}
	insertRest, err := v.insertWindows(ctx, windows[1:], rows.columns, event)
	if err != nil {
		return rows, event, err
	}
	table := v.stage("rebuilt", "rebuild the window "+windows[0].String(), v.clip(v.result.Query, windows[0], event))
	insertRest(table)
	rows.query = "select * from " + table.SQL()
	return rows, event, nil
}

// lastOfEachKey does what building windows in order does to keys that move: if a key has rows that are
// being built, the latest of those displaces all its others.
func lastOfEachKey(rows rowSet, k key, when, built string) rowSet {
	window := "partition by " + k.on(qualified("q"))
	ranked := selectFrom(fmt.Sprintf("*, rank() over (%[1]s order by %[2]s desc, %[3]s desc) = 1 or not bool_or(%[2]s) over (%[1]s) as _orchestrator_stays",
		window, "("+built+" and "+when+" is not null)", when), rows.query)
	rows.query = selectFrom(list(columnNames(rows.columns), dag.Quote), ranked) + " where _orchestrator_stays"
	return rows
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
