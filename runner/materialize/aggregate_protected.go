package materialize

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"orchestrator/dag"
	"orchestrator/runner/warehouse"
)

// A protected aggregate cannot go back to its source, so it knows each row again by a hash of all its
// columns. A row that has not been seen is counted, however late; one that has gone stays counted.

// forgetFrom is how many hashes of expired rows the state keeps, in case the rows come back.
const forgetFrom = 100_000

const startAfresh = "to start again from what the source has now, set protected=false (protected: false in SQLX) for one run"

// advanceProtected is advance for a protected model. reason is whyStartOver's.
func (a *aggregation) advanceProtected(ctx context.Context, reason string) (advance, error) {
	fresh := reason != ""
	if fresh {
		if err := a.refuseStartOver(ctx, reason); err != nil {
			return advance{}, err
		}
		a.next = a.define(head{})
	}
	if err := a.settleIdentity(ctx, fresh); err != nil {
		return advance{}, err
	}
	rows, cut := a.stageOpenRows(), a.next.Cut
	var sealed sealedSource
	var err error
	if !fresh && a.old.Identity != nil {
		if sealed, err = a.findLateRows(ctx); err != nil {
			return advance{}, err
		}
		if err := a.restoreExpired(ctx, rows, sealed.remains); err != nil {
			return advance{}, err
		}
		if sealed.late != "" {
			a.add(Step{Purpose: "add the late rows", SQL: "insert into " + rows.SQL() + "\n" + sealed.late})
		}
	}
	wasUnseen := a.next.Unseen
	a.next.Unseen = a.config.AppendOnly
	step, err := a.carryOn(ctx, rows)
	step.fresh, step.reason, step.compact = fresh, reason, a.next.Floor != a.old.Floor
	if fresh {
		step.affected = a.latest(rows.SQL(), "")
	}
	all := "select * from " + rows.SQL() + " where "
	step.notes = append(step.notes, a.stateRows(partOpen, all+a.mark.open(a.next.Cut), a.rowColumns()))
	a.next.Added += a.next.Open.Rows
	if !a.next.Unseen {
		step.notes = append(step.notes, a.stateRows(partSeen, all+a.mark.sealed(a.next.Cut), []string{"w", "f"}))
	}
	if wasUnseen && !a.next.Unseen {
		step.compact = true
		step.notes = append(step.notes, a.stateRows(partSeen, "select * from "+a.rows(a.next.identity())+" where "+a.mark.sealed(cut), []string{"w", "f"}))
	}
	return step, err
}

func (a *aggregation) rowColumns() []string { return append(columnNames(a.carried), "f") }

// refuseStartOver allows a fresh state only where there is nothing to lose.
func (a *aggregation) refuseStartOver(ctx context.Context, reason string) error {
	if !a.continues() || a.old.Format > 0 && a.old.counted() == 0 {
		return nil
	}
	way := "change it back"
	if a.old.Format == 0 {
		if row, err := a.value(ctx, "select 1 from "+a.target.SQL()+" limit 1"); row == nil || err != nil {
			return err
		}
		way = "restore " + a.state.String() + " if it had one"
	} else if a.old.Meaning == a.next.Meaning {
		way += fmt.Sprintf("; or, to keep what is counted and apply the change to further rows only, run this on the warehouse: update %s set head = replace(head, %s, %s)",
			a.state.SQL(), dag.Literal(a.old.Query), dag.Literal(a.next.Query))
	}
	return dag.Errorf(a.Model.Pos, "%s is protected, and cannot be kept exact: %s, and the rows that it has counted may have left the source", a.target, reason).
		WithHint("%s; or, %s", way, startAfresh)
}

// settleIdentity fixes the columns by which rows are known, when the model is first protected.
func (a *aggregation) settleIdentity(ctx context.Context, fresh bool) error {
	for _, column := range a.next.Identity {
		if !slices.Contains(columnNames(a.source), column.Name) {
			return dag.Errorf(a.Model.Pos, "%s is protected, and knows the rows that it has counted by columns that include %s, which the query no longer selects", a.target, dag.Quote(column.Name)).
				WithHint("select it again; or, %s", startAfresh)
		}
	}
	if a.next.Identity != nil {
		return nil
	}
	for _, column := range a.source {
		a.next.Identity = append(a.next.Identity, identityColumn(column))
	}
	if a.next.Unseen = !fresh; fresh {
		return nil
	}
	row, err := a.ask(ctx, "check that the source still has what is counted",
		append(tallyOf(a.mark.sealed(a.old.Cut)), tallyOf(and(a.mark.open(a.old.Cut), a.mark.upTo(a.old.Top)))...), a.rows(nil))
	if err == nil && !a.DryRun && (readTally(row) != a.old.Sealed || readTally(row[2:]).Rows < a.old.Open.Rows) {
		return dag.Errorf(a.Model.Pos, "%s cannot become protected: rows that it has counted have changed or left the source since its last run", a.target).WithHint("%s", startAfresh)
	}
	return err
}

// sealedSource is what the source has below the cut.
type sealedSource struct {
	// remains says that it still has rows that were counted, and late selects those that were not, if any.
	remains bool
	late    string
}

// findLateRows compares the source below the cut with the hashes seen there: by two tallies if rows
// have only expired, oldest first, and else row by row.
func (a *aggregation) findLateRows(ctx context.Context) (sealedSource, error) {
	if a.config.AppendOnly || a.old.Cut == "" {
		return sealedSource{}, nil
	}
	source := a.rows(a.next.identity()) + " where " + a.mark.sealed(a.old.Cut)
	row, err := a.ask(ctx, "check the sealed rows", append(wholeTally(), a.mark.bound("min(w)"), tallyOf(a.mark.sealed(a.old.Floor))[0]), source)
	if err != nil {
		return sealedSource{}, err
	}
	found, oldest := readTally(row), cmp.Or(boundOf(row[2]), a.old.Cut)
	if a.old.Unseen {
		a.next.Floor = oldest
		a.notice("append_only is off again: the rows with %s before %s are taken as counted", a.mark.Name, a.old.Cut)
		return sealedSource{remains: found.Rows > 0}, nil
	}
	if older := wholeNumber(row[3]); older > 0 {
		return sealedSource{}, a.inexact(fmt.Sprintf("%d rows have %s before %s, and it no longer knows which rows it counted there", older, a.mark.Name, a.old.Floor),
			"remove them from the source; or set append_only=true for one run to leave them out")
	}
	current := and(isPart(partSeen), a.mark.open(oldest))
	if row, err = a.ask(ctx, "compare them with those seen", append(tallyOf(current), tallyOf(isPart(partSeen))[0]), a.state.SQL()); err != nil {
		return sealedSource{}, err
	}
	seen := readTally(row)
	if wholeNumber(row[2])-seen.Rows > max(forgetFrom, seen.Rows) {
		a.next.Floor = oldest
	}
	if seen == found {
		return sealedSource{remains: found.Rows > 0}, nil
	}
	unpaired := a.stage("late", "find the sealed rows that came or went", "select * from ("+a.pairRows(current, source)+") as r where not paired").SQL()
	row, err = a.ask(ctx, "count them", []string{"count(*) filter (where came)", "count(*) filter (where not came)", a.mark.bound("min(w) filter (where gone_here > 0 and came_here > 0)")}, unpaired)
	if err != nil {
		return sealedSource{}, err
	}
	if row[2] != nil {
		return sealedSource{}, a.inexact(fmt.Sprintf("rows with %s = %s were changed after they were sealed", a.mark.Name, boundOf(row[2])),
			"undo the change, and raise lookback if rows change this late; or set append_only=true for one run to keep them as first counted")
	}
	late := wholeNumber(row[0])
	if late > 0 {
		a.notice("rows with %s before %s came later than the lookback allows (%d), and were added", a.mark.Name, a.old.Cut, late)
	}
	if gone := wholeNumber(row[1]); gone > 0 {
		a.noticeEarlyExpiry(gone)
	}
	return sealedSource{remains: found.Rows > late, late: fmt.Sprintf("select %s from %s where came", commas(a.rowColumns()), unpaired)}, nil
}

// pairRows selects the state's rows that meet a condition and, marked as came, those of a FROM clause.
// Each is paired if the other side has its like; gone_here and came_here count the unpaired at its watermark.
func (a *aggregation) pairRows(condition, from string) string {
	return fmt.Sprintf(`select *,
  count(case when not paired and not came then 1 end) over (partition by w) as gone_here,
  count(case when not paired and came then 1 end) over (partition by w) as came_here
from (
  select *, row_number() over (partition by w, f, came) <= least(
    count(case when came then 1 end) over (partition by w, f), count(case when not came then 1 end) over (partition by w, f)) as paired
  from (
    select false as came, %[1]s from %[2]s where %[3]s
    union all
    select true, %[1]s from %[4]s
  ) as r
) as r`, commas(a.rowColumns()), a.state.SQL(), condition, from)
}

// restoreExpired adds to the staged rows the open ones that have left the source. A row that went while
// another came at the same watermark was edited, if an older row is still there to show that it cannot
// have expired. Otherwise only append_only can say which it was.
func (a *aggregation) restoreExpired(ctx context.Context, rows dag.Relation, olderRemain bool) error {
	pairs := a.stage("pairs", "find the open rows that came or went", fmt.Sprintf(
		"select *, coalesce(%t or w > min(case when paired then w end) over () or w is null and bool_or(paired) over (), false) as early from (%s) as r",
		olderRemain, a.pairRows(fmt.Sprintf("%s and run = %d", isPart(partOpen), a.old.Run), rows.SQL()))).SQL()
	const gone = "not paired and not came"
	edited, unclear := "came_here >= gone_here and early", "came_here > 0 and not (came_here >= gone_here and early)"
	if a.config.AppendOnly {
		edited, unclear = "false", "false"
	}
	inputs := func(condition string) string {
		return fmt.Sprintf("select %s from %s as r where %s", warehouse.JoinValues(valuesOf(a.carried, "r"), ", ", func(_ int, v warehouse.Value) string { return a.comparer.Comparable(v) }), pairs, condition)
	}
	row, err := a.ask(ctx, "count them", []string{
		fmt.Sprintf("count(*) filter (where %s and %s)", gone, unclear), a.mark.bound(fmt.Sprintf("min(w) filter (where %s and %s)", gone, unclear)),
		fmt.Sprintf("count(*) filter (where %s and early and came_here = 0)", gone),
		fmt.Sprintf("count(*) filter (where %s) > 0 and not bool_or(paired) and not exists (%s except all %s)", gone, inputs("not came"), inputs("came")),
	}, pairs)
	switch {
	case err != nil:
		return err
	case row[3] == true && !olderRemain:
		return a.inexact("every open row has come back with the same inputs but another value in some other column, so it cannot tell whether they are new",
			"if the query selects a column that changes on every run, such as a load time, leave it out and start again")
	case wholeNumber(row[0]) > 0:
		return a.inexact(fmt.Sprintf("rows with %s = %s have gone and others have come, which may be an edit, or an expiry and new rows", a.mark.Name, dag.Text(row[1])),
			"undo the edit; or, if rows are never edited, set append_only=true")
	case wholeNumber(row[2]) > 0:
		a.noticeEarlyExpiry(wholeNumber(row[2]))
	}
	a.add(Step{Purpose: "add back the rows that expired", SQL: fmt.Sprintf("insert into %s\nselect %s from %s where %s and not (%s)", rows.SQL(), commas(a.rowColumns()), pairs, gone, edited)})
	return nil
}

func (a *aggregation) noticeEarlyExpiry(rows int64) {
	a.notice("rows have left the source ahead of others as old (%d); the model is protected, so they stay counted", rows)
}

func (a *aggregation) inexact(why, way string) error {
	return dag.Errorf(a.Model.Pos, "%s is protected, and cannot be kept exact: %s", a.target, why).WithHint("%s; or, %s", way, startAfresh)
}
