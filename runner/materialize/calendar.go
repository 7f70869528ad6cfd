package materialize

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"orchestrator/dag"
)

// Period is the length of a model's windows. A backfill of a model that has none goes by days.
func Period(m *dag.Model) dag.Period { return cmp.Or(m.Config.Windows.Size, dag.Day) }

// due lists the windows that this build is to do, in order.
func (b *build) due() ([]dag.Window, error) {
	request, size := b.Windows, Period(b.Model)
	if request.Only != nil && (b.table == nil || b.continues()) { // A table is never replaced by a few windows.
		return request.Only, nil
	}
	record := b.record
	if !b.continues() {
		record = Record{}
	}
	span, redoFrom := request.Range, time.Time{}
	if span.Start.IsZero() {
		span, redoFrom = b.ordinarySpan(record)
	} else if request.Missing {
		redoFrom = span.End
	}
	windows, err := size.Covering(span)
	windows = slices.DeleteFunc(windows, func(w dag.Window) bool { return w.Start.Before(redoFrom) && record.Covers(w) })
	if b.scope.Empty {
		return windows[max(len(windows)-1, 0):], err
	}
	if b.protected { // Each window's rows are then counted on their own.
		return windows, err
	}
	return joinWindows(windows, request.Batch), err
}

// ordinarySpan runs from the first missing window to the current one; finished windows from redoFrom on
// are built again. After a pause, lookback reaches back from where the model stopped, so that the late
// rows that the missed runs would have picked up are not lost.
func (b *build) ordinarySpan(record Record) (span dag.Window, redoFrom time.Time) {
	c, zone := b.Model.Config.Windows, b.scope.Time.Location()
	begin, current := c.Size.Containing(dag.WallClock(c.Begin, zone)).Start, c.Size.Containing(b.scope.Time)
	redoFrom, steps := current.Start, c.Lookback
	if n := len(record.Windows); n > 0 && record.Windows[n-1].End.Before(redoFrom) {
		redoFrom, steps = record.Windows[n-1].End.In(zone), steps-1
	}
	for ; steps > 0 && redoFrom.After(begin); steps-- {
		redoFrom = c.Size.Containing(redoFrom.Add(-time.Second)).Start
	}
	start := begin
	if len(record.Windows) > 0 && !record.Windows[0].Start.After(begin) {
		start = slices.MinFunc([]time.Time{record.Windows[0].End.In(zone), redoFrom}, time.Time.Compare)
	}
	return dag.Window{Start: slices.MaxFunc([]time.Time{start, begin}, time.Time.Compare), End: current.End}, redoFrom
}

// joinWindows makes one window of up to n that touch.
func joinWindows(windows []dag.Window, n int) (joined []dag.Window) {
	taken := 0
	for _, w := range windows {
		if last := len(joined) - 1; last >= 0 && taken < n && joined[last].End.Equal(w.Start) {
			joined[last].End = w.End
			taken++
		} else {
			joined, taken = append(joined, w), 1
		}
	}
	return joined
}

// recordWindow adds the part of a window that is over to the ledger. The current window stays missing,
// so that it is built again however long the next run is in coming.
func (b *build) recordWindow(w dag.Window) {
	if current := Period(b.Model).Containing(b.scope.Time).Start; current.Before(w.End) {
		w.End = current
	}
	if w.Start.Before(w.End) && !b.record.Covers(w) && !b.scope.Empty {
		b.add(b.remember(entryWindow, w.Start.UTC().Format(time.RFC3339), w.End.UTC().Format(time.RFC3339)))
	}
}

// latestEvent is the table's latest event time, or zero if it has no rows.
func (b *build) latestEvent(ctx context.Context) (time.Time, error) {
	column, err := b.needColumn(b.table.Columns, "event_time", b.Model.Config.EventTime)
	if err != nil {
		return time.Time{}, err
	}
	value, err := b.value(ctx, fmt.Sprintf("select max(%s) from %s", dag.Quote(column.Name), b.target.SQL()))
	zone := b.scope.Time.Location()
	switch value := value.(type) {
	case dag.Date:
		return dag.WallClock(time.Time(value), zone), err
	case dag.LocalTime:
		return dag.WallClock(time.Time(value), zone), err
	case time.Time:
		return value.In(zone), err
	}
	return time.Time{}, err
}

// adopt takes over a table that something else built: the windows before its latest row count as
// finished. Building them again could lose rows that have since left the source.
func (b *build) adopt(ctx context.Context) error {
	latest, err := b.latestEvent(ctx)
	if err != nil {
		return err
	}
	c := b.Model.Config.Windows
	begin := c.Size.Containing(dag.WallClock(c.Begin, b.scope.Time.Location())).Start
	if span := (dag.Window{Start: begin, End: c.Size.Containing(latest).Start}); latest.After(begin) && span.End.After(begin) {
		if current := c.Size.Containing(b.scope.Time).Start; current.Before(span.End) {
			span.End = current
		}
		b.notice("the table was built by something else, so its windows %s are taken as finished; backfill them to build them again", span)
		b.recordWindow(span)
		b.record.Windows = mergeSpans(append(b.record.Windows, span))
	}
	b.add(b.remember(entryWindowed, "", ""))
	b.record.windowed = true
	return b.run(ctx)
}
