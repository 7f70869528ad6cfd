package materialize

import (
	"context"
	"fmt"
	"strings"
	"time"

	"orchestrator/dag"
)

const snapshotDate = "snapshot_date"

// dailySnapshot appends the query's rows under the day's date, once a day. It never captures for a day
// before its latest: the source no longer shows what it held then.
func (b *build) dailySnapshot(ctx context.Context, query string) error {
	day := b.CaptureTime.Format(time.DateOnly)
	columns, err := b.describe(ctx, query, snapshotDate)
	if err != nil {
		return err
	}
	if _, clash := findColumn(columns, snapshotDate); clash {
		return dag.Errorf(b.Model.Pos, "the query of %s selects %s, which a daily snapshot adds itself", b.Model.Name, snapshotDate).
			WithHint("remove or rename that column")
	}
	dated := selectFrom(fmt.Sprintf("date '%s' as %s, q.*", day, snapshotDate), query)
	if b.continues() {
		err = b.capture(ctx, day, dated, columns)
	} else {
		err = b.rebuild(ctx, contents{query: dated, columns: append([]dag.TypedColumn{{Name: snapshotDate, Type: "date"}}, columns...)})
	}
	if b.result.Mode != Nothing && !b.scope.Empty {
		b.add(b.remember(entryCapture, day, ""))
	}
	return err
}

func (b *build) capture(ctx context.Context, day, dated string, columns []dag.TypedColumn) error {
	date, found := findColumn(b.table.Columns, snapshotDate)
	if !found {
		return dag.Errorf(b.Model.Pos, "%s exists, but has no %s column to continue from", b.target, snapshotDate).
			WithHint("rename that table, or give the model another name")
	}
	latest, err := b.latestCapture(ctx, date.Name)
	switch {
	case err != nil:
		return err
	case latest == day:
		return b.skip(day + " is already captured")
	case latest > day:
		return fmt.Errorf("%s was last captured on %s, so it cannot be captured for %s: today's rows would be given a date on which they may not have held", b.target, latest, day)
	}
	if last, err := time.Parse(time.DateOnly, latest); err == nil && last.AddDate(0, 0, 1).Format(time.DateOnly) < day {
		b.notice("there is a gap: no capture from %s to %s", last.AddDate(0, 0, 1).Format(time.DateOnly), b.CaptureTime.AddDate(0, 0, -1).Format(time.DateOnly))
	}
	b.result.Mode, b.result.Reason = Capture, day+" is not captured yet"
	s, err := b.reconcile(columns, dag.AppendColumns, snapshotDate)
	if err != nil {
		return err
	}
	s.columns = append(s.columns, landing{from: dag.TypedColumn{Name: snapshotDate, Type: date.Type}, to: date})
	if !s.doubtful() && len(s.alter) == 0 && !b.Slow {
		b.write(b.insertQuery(s, dated, ""))
		return b.reshape(ctx, s)
	}
	batch := b.stage("batch", "stage the day's rows", dated)
	b.refuseLoss(s, batch)
	err = b.reshape(ctx, s)
	b.apply(change{source: batch, columns: s.names(), values: s.values("s"), counts: true})
	return err
}

// latestCapture asks the table as well as the ledger. Only the ledger knows of a capture without rows,
// and only the table of one that something else wrote, or that a crash kept from the ledger.
func (b *build) latestCapture(ctx context.Context, column string) (string, error) {
	value, err := b.value(ctx, fmt.Sprintf("select cast(max(%s) as date) from %s", dag.Quote(column), b.target.SQL()))
	latest := strings.TrimPrefix(dag.Text(value), "NULL")
	if n := len(b.record.Captures); n > 0 {
		latest = max(latest, b.record.Captures[n-1])
	}
	return latest, err
}
