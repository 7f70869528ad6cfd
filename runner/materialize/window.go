package materialize

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"orchestrator/dag"
	"orchestrator/runner/warehouse"
)

// renderWindow is the query for one window. It still needs clipping: an input without an
// event time is read whole, so the query alone may give rows from outside.
func (b *build) renderWindow(ctx context.Context, w dag.Window, incremental bool) (string, error) {
	b.scope.Window, b.scope.FilterInputs = &w, b.Model.Windowed()
	b.scope.Incremental = incremental && b.Model.Windowed()
	return b.scope.Compile(ctx)
}

func (b *build) eventColumn(columns []dag.TypedColumn) (dag.TypedColumn, error) {
	column, err := b.needColumn(columns, "event_time", b.Model.Config.EventTime)
	if err == nil && !warehouse.ParseType(column.Type).IsTime() {
		err = dag.Errorf(b.Model.Pos, "the event_time of %s is %s, not a date or timestamp", b.Model.Name, column.Type).WithHint("cast it in the query")
	}
	return column, err
}

func (b *build) clip(query string, w dag.Window, event dag.TypedColumn) string {
	return selectFrom("*", query) + " where " + w.Filter(b.scope.Engine, qualified("q")(event.Name))
}

// keysMove reports whether a windowed model has a key that can turn up in another window than before, as
// when its event time is that of a row's last change. The row in the window built last is then kept.
func (b *build) keysMove() bool {
	c := b.Model.Config
	return b.Model.Windowed() && len(c.UniqueKey) > 0 && !slices.ContainsFunc(c.UniqueKey, func(entry string) bool {
		_, found := findColumn([]dag.TypedColumn{{Name: c.EventTime}}, entry)
		return found
	})
}

// replaceWindow swaps one window's rows for the query's, together with its ledger entry. The leader, the
// first of a series, also brings the table's columns and settings up to date.
func (b *build) replaceWindow(ctx context.Context, w dag.Window, leader bool) (err error) {
	b.result.Mode = Mode(dag.Microbatch)
	if b.result.Query, err = b.renderWindow(ctx, w, true); err != nil {
		return err
	}
	if err := b.open(ctx, nil); err != nil {
		return err
	}
	if err := b.writeWindow(ctx, w, leader); err != nil {
		return err
	}
	b.recordWindow(w)
	if leader {
		return b.close(ctx, nil)
	}
	b.dropScratch()
	b.commit()
	return b.run(ctx)
}

// writeWindow plans the change to the rows, from the query that has just been rendered.
func (b *build) writeWindow(ctx context.Context, w dag.Window, leader bool) error {
	if leader {
		if err := b.shapeWindows(ctx); err != nil {
			return err
		}
	}
	s, event := b.series.shape, b.series.event
	remove := edit{purpose: "delete the window's rows", loss: DropsRows, where: w.Filter(b.scope.Engine, s.target(dest)(event.Name))}
	if !b.traits.Transactions && b.series.key == nil && !s.doubtful() && (!leader || len(s.alter) == 0) {
		// A window that has no rows yet needs only an insert, which spares staging and a join.
		row, err := b.value(ctx, fmt.Sprintf("select 1 from %s as %s where %s limit 1", b.target.SQL(), dest, remove.where))
		if err != nil {
			return err
		}
		if b.columns = s.after; row == nil {
			b.write(b.insertQuery(s, b.result.Query, w.Filter(b.scope.Engine, qualified("q")(event.Name))))
			return nil
		}
	}
	if !b.traits.Transactions || b.protected || b.scope.ReadSelf || s.doubtful() || b.series.key != nil || leader {
		return b.stageWindow(ctx, w, remove, leader)
	}
	b.add(Step{Purpose: remove.purpose, Destroys: remove.loss, counts: []counter{deleted},
		SQL: fmt.Sprintf("delete from %s as %s where %s", b.target.SQL(), dest, remove.where)},
		b.insertQuery(s, b.result.Query, w.Filter(b.scope.Engine, qualified("q")(event.Name))))
	return nil
}

// windowShape is what the leader of a series finds out for the windows after it.
type windowShape struct {
	shape shape
	event dag.TypedColumn
	// key is set when an ordinary incremental model with a key is backfilled, and when keysMove.
	key key
}

func (b *build) shapeWindows(ctx context.Context) error {
	columns, err := b.describe(ctx, b.result.Query)
	if err != nil {
		return err
	}
	series, c := &windowShape{}, b.Model.Config
	if series.event, err = b.eventColumn(columns); err != nil {
		return err
	}
	if c.Strategy == dag.Merge || c.Strategy == dag.DeleteInsert || b.keysMove() {
		if series.key, err = b.key(columns); err != nil {
			return err
		}
	}
	if series.shape, err = b.reconcile(columns, c.SchemaChange); err != nil {
		return err
	}
	if err := errors.Join(b.checkContract(ctx, columns), b.needInTable(append(series.key.columns(), series.event.Name))); err != nil {
		return err
	}
	series.key, b.series = series.key.landed(series.shape), series
	return nil
}

func (b *build) stageWindow(ctx context.Context, w dag.Window, remove edit, leader bool) error {
	s, k := b.series.shape, b.series.key
	batch := b.stage(fmt.Sprint("batch", b.worker), "stage the window", b.clip(b.result.Query, w, b.series.event))
	b.refuseLoss(s, batch)
	if k != nil && b.Model.Config.Strategy != dag.DeleteInsert {
		b.refuseRepeats(k, batch, s.source("s"))
	}
	if b.protected {
		remove.loss = ReplacesRows
		b.add(Step{Purpose: "check that the window loses no rows", SQL: fmt.Sprintf(
			"select * from (select (select count(*) from %s) as new_rows, (select count(*) from %s as %s where %s) as old_rows) as counts where new_rows < old_rows",
			batch.SQL(), b.target.SQL(), dest, remove.where),
			refuses: fmt.Sprintf("%s is protected, and the window %s would be replaced by fewer rows %s: %s", b.target, w, rowsMark, liftProtection)})
	}
	if leader {
		if err := b.reshape(ctx, s); err != nil {
			return err
		}
	}
	c := change{source: batch, edits: []edit{remove}, columns: s.names(), values: s.values("s"), counts: true}
	if k == nil {
		b.apply(c)
		return nil
	}
	// A row whose event time has moved into the window is still in the table under its old one. Under
	// delete+insert a key may rightly have rows in other windows, so those go only if the query has none.
	b.analyze(batch, k.columns())
	defer b.preferLookups()()
	event := b.series.event
	same, err := b.byKey(ctx, k, batch, s.source("s"))
	if err != nil {
		return err
	}
	moved := edit{purpose: "delete its keys from other windows", loss: ReplacesRows,
		match: same(s.target(dest), s.source("s")), where: "not coalesce(" + remove.where + ", false)"}
	givenElsewhere := fmt.Sprintf("exists (%s where not coalesce(%s, false) and %s)", selectFrom("1", b.result.Query),
		w.Filter(b.scope.Engine, qualified("q")(event.Name)), same(s.source("q"), s.source("s")))
	switch b.Model.Config.Strategy {
	case dag.DeleteInsert:
		moved.from, moved.identity = "not "+givenElsewhere, k.on(s.source("s"))
	case dag.Merge: // The row that would go may be the later one.
		b.add(Step{Purpose: "check that no key is in another window too", refuses: repeatedKey, SQL: fmt.Sprintf(
			"select %s from %s as s where exists (select 1 from %s as %s where %s) and %s limit %d",
			k.named(s.source("s")), batch.SQL(), b.target.SQL(), dest, and(moved.match, moved.where), givenElsewhere, sampleRows)})
	default:
	}
	outside := func(name string) string {
		return fmt.Sprintf("case when %s then %s end", moved.where, s.target(dest)(name))
	}
	c.jointMatch = k.matcher(b.dialect, always)(outside, s.source("s"))
	if c.edits = []edit{remove, moved}; b.protected && moved.from != "" {
		c.edits = c.edits[:1] // Those rows may only have expired from the source.
	}
	b.apply(c)
	return nil
}
