package materialize

import (
	"context"
	"errors"
	"fmt"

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

// createWindows builds the table from scratch, from the given windows, in one transaction. If they read
// the table, it takes the old one's place after the first of them, so that the rest see the new rows.
func (b *build) createWindows(ctx context.Context, windows []dag.Window, readSelf bool) (err error) {
	if b.result.Query, err = b.renderWindow(ctx, windows[0], false); err != nil {
		return err
	}
	if err := b.open(ctx, nil); err != nil {
		return err
	}
	columns, err := b.describe(ctx, b.result.Query)
	if err != nil {
		return err
	}
	event, err := b.eventColumn(columns)
	if err != nil {
		return err
	}
	names, queries := list(columnNames(columns), dag.Quote), map[dag.Window]string{}
	insert := func(table dag.Relation, w dag.Window) {
		b.add(Step{Purpose: "add the window " + w.String(), counts: []counter{inserted},
			SQL: fmt.Sprintf("insert into %s (%s)\n%s", table.SQL(), names, selectFrom(names, b.clip(queries[w], w, event)))})
	}
	whole, before, after := contents{query: b.clip(b.result.Query, windows[0], event), columns: columns}, windows[1:], windows[:0]
	if readSelf {
		before, after = after, before
	}
	for _, w := range before {
		if queries[w], err = b.renderWindow(ctx, w, true); err != nil {
			return err
		}
		whole.more = func(table dag.Relation) {
			for _, w := range before {
				insert(table, w)
			}
		}
	}
	if !b.record.windowed { // First, or a crash without transactions would leave a table that looks like another tool's.
		b.add(b.remember(entryWindowed, "", ""))
	}
	if err := b.rebuild(ctx, whole); err != nil {
		return err
	}
	for _, w := range after {
		if err := b.run(ctx); err != nil {
			return err
		}
		if queries[w], err = b.renderWindow(ctx, w, true); err != nil {
			return err
		}
		insert(b.target, w)
	}
	for _, w := range joinWindows(windows, len(windows)) {
		b.recordWindow(w)
	}
	return b.close(ctx, nil)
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
	if leader {
		if err := b.shapeWindows(ctx); err != nil {
			return err
		}
	}
	s, event, k := b.series.shape, b.series.event, b.series.key
	inWindow := w.Filter(b.scope.Engine, s.target(dest)(event.Name))
	remove := edit{purpose: "delete the window's rows", loss: DropsRows, where: inWindow}
	if b.traits.Transactions && !b.protected && !b.scope.ReadSelf && !s.doubtful() && k == nil && !leader {
		b.add(Step{Purpose: remove.purpose, Destroys: remove.loss, counts: []counter{deleted},
			SQL: fmt.Sprintf("delete from %s as %s where %s", b.target.SQL(), dest, inWindow)},
			b.insertQuery(s, b.result.Query, w.Filter(b.scope.Engine, qualified("q")(event.Name))))
	} else if err := b.stageWindow(ctx, w, remove, leader); err != nil {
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

// windowShape is what the leader of a series finds out for the windows after it.
type windowShape struct {
	shape shape
	event dag.TypedColumn
	// key is set when an ordinary incremental model with a key is backfilled.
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
	if c.Strategy == dag.Merge || c.Strategy == dag.DeleteInsert {
		if series.key, err = b.key(columns); err != nil {
			return err
		}
	}
	if series.shape, err = b.reconcile(columns, c.SchemaChange); err != nil {
		return err
	}
	b.series = series
	return errors.Join(b.checkContract(ctx, columns), b.needInTable(append(series.key.columns(), series.event.Name)))
}

func (b *build) stageWindow(ctx context.Context, w dag.Window, remove edit, leader bool) error {
	s, k := b.series.shape, b.series.key
	batch := b.stage(fmt.Sprint("batch", b.worker), "stage the window", b.clip(b.result.Query, w, b.series.event))
	b.refuseLoss(s, batch)
	if b.Model.Config.Strategy == dag.Merge {
		b.add(k.refuseRepeats(batch, s.source("s")))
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
	event := b.series.event
	b.byKey(k, batch, s.source("s"), func(same matcher) {
		moved := edit{purpose: "delete its keys from other windows", loss: ReplacesRows, identity: k.on(s.source("s")),
			match: same(s.target(dest), s.source("s")), where: "not coalesce(" + remove.where + ", false)"}
		givenElsewhere := fmt.Sprintf("exists (%s where not coalesce(%s, false) and %s)", selectFrom("1", b.result.Query),
			w.Filter(b.scope.Engine, qualified("q")(event.Name)), same(s.source("q"), s.source("s")))
		if b.Model.Config.Strategy == dag.DeleteInsert {
			moved.from = "not " + givenElsewhere
		} else { // The row that would go may be the later one.
			b.add(Step{Purpose: "check that no key is in another window too", refuses: repeatedKey, SQL: fmt.Sprintf(
				"select %s from %s as s where exists (select 1 from %s as %s where %s) and %s limit %d",
				k.named(s.source("s")), batch.SQL(), b.target.SQL(), dest, and(moved.match, moved.where), givenElsewhere, sampleRows)})
		}
		outside := func(name string) string {
			return fmt.Sprintf("case when %s then %s end", moved.where, s.target(dest)(name))
		}
		c.jointMatch = k.matcher(b.dialect.SameKey)(outside, s.source("s"))
		if c.edits = []edit{remove, moved}; b.protected && moved.from != "" {
			c.edits = c.edits[:1] // Those rows may only have expired from the source.
		}
		b.apply(c)
	})
	return nil
}
