package materialize

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"orchestrator/dag"
	"orchestrator/runner/materialize/measures"
)

// advance is what a run has made of the source. Nothing but scratch tables has been written for it.
type advance struct {
	// fresh says that the old state plays no part, idle that the state stays as it is, and compact that
	// it must be rewritten.
	fresh, idle, compact bool
	// reason is why the state is fresh.
	reason string
	// sealing selects the partials of the rows that the new cut seals, and notes what a protected model remembers.
	sealing string
	notes   []string
	// open selects the partials of the rows that stay open and meet a condition on their group, r.
	open func(condition string) string
	// affected selects the groups that may have changed or, for a fresh state, that have open rows. With
	// each comes its latest watermark.
	affected string
}

// advance reads the source, as little of it as the state allows.
func (a *aggregation) advance(ctx context.Context) (advance, error) {
	if err := a.readHead(ctx); err != nil {
		return advance{}, err
	}
	if a.old.Identity != nil && a.table != nil && a.Model.Config.Protected != dag.No {
		a.protected, a.refresh = true, false // The ledger's mark may trail the state.
	}
	a.next = a.define(a.old)
	reason := a.whyStartOver()
	if a.protected {
		return a.advanceProtected(ctx, reason)
	}
	if reason == "" && !a.config.AppendOnly {
		row, err := a.ask(ctx, "check the sealed rows", wholeTally(), a.rows(nil)+" where "+a.mark.sealed(a.old.Cut))
		if err != nil {
			return advance{}, err
		}
		if found := readTally(row); found != a.old.Sealed && !a.DryRun {
			reason = a.describeChange(found)
			a.notice("repaired from all of the source, because %s", reason)
		}
	} else if reason != "" && a.continues() {
		a.notice("rebuilt from all of the source, because %s", reason)
	}
	if reason != "" {
		return a.startOver(ctx, reason)
	}
	return a.carryOn(ctx, a.stageOpenRows())
}

// whyStartOver is empty if the state can be built on.
func (a *aggregation) whyStartOver() string {
	switch {
	case !a.continues():
		return "there is no table to continue"
	case a.old.Format == 0:
		return "it has no state"
	case a.old.Meaning != a.next.Meaning:
		return "its group_by, watermark or measures, or their types, changed"
	case a.old.Query != a.next.Query:
		return "its query or time zone changed"
	case a.protected:
		return ""
	case a.old.Identity != nil:
		return "it is no longer protected"
	case a.old.Lookback != a.next.Lookback:
		return "its lookback changed"
	}
	return ""
}

func (a *aggregation) describeChange(found tally) string {
	before := fmt.Sprintf("with %s before %s", a.mark.Name, a.old.Cut)
	switch gained := found.Rows - a.old.Sealed.Rows; {
	case gained > 0:
		return fmt.Sprintf("rows %s came later than the lookback allows (%d more)", before, gained)
	case gained < 0:
		return fmt.Sprintf("rows %s were deleted (%d fewer)", before, -gained)
	}
	return fmt.Sprintf("rows %s were changed", before)
}

// startOver groups the whole source. Partials and tallies come from one reading of it, so they agree
// even if the query gives other rows each time.
func (a *aggregation) startOver(ctx context.Context, reason string) (advance, error) {
	a.next = a.define(head{})
	if err := a.moveCut(ctx, a.rows(nil)); err != nil {
		return advance{}, err
	}
	parts := a.stage("parts", "group all rows, the sealed apart from the open", fmt.Sprintf("select %s\nfrom (select *, %s as is_open from %s) as r%s",
		commas(a.keys, []string{"is_open", latestOpen, "sum(f) as f"}, a.formula.Partials()), a.mark.open(a.next.Cut), a.rows(nil),
		groupBy(append(slices.Clone(a.keys), "is_open")))).SQL()
	tallyWhere := func(condition string) []string {
		return []string{"sum(" + measures.Rows + ") filter (where " + condition + ")", tallyOf(condition)[1]}
	}
	row, err := a.ask(ctx, "tally them", append(tallyWhere("not is_open"), tallyWhere("is_open")...), parts)
	if err != nil {
		return advance{}, err
	}
	a.next.Sealed, a.next.Open = readTally(row), readTally(row[2:])
	partials := fmt.Sprintf("select %s from %s where ", commas(a.keys, a.formula.Names()), parts)
	return advance{
		fresh: true, reason: reason, sealing: partials + "not is_open", affected: a.latest(parts, "is_open"),
		open: func(string) string { return partials + "is_open" },
	}, nil
}

func (a *aggregation) stageOpenRows() dag.Relation {
	return a.stage("rows", "stage the open rows", "select * from "+a.rows(a.next.identity())+" where "+a.mark.open(a.next.Cut))
}

// carryOn moves the cut through staged rows: all that the state has not sealed.
func (a *aggregation) carryOn(ctx context.Context, staged dag.Relation) (advance, error) {
	rows, oldCut, known := staged.SQL()+" as r", a.next.Cut, a.mark.upTo(a.next.Top)
	if err := a.moveCut(ctx, rows); err != nil {
		return advance{}, err
	}
	sealed, open := a.mark.sealed(a.next.Cut), a.mark.open(a.next.Cut)
	row, err := a.ask(ctx, "tally them", slices.Concat(tallyOf(sealed), tallyOf(open), tallyOf(known)), rows)
	if err != nil {
		return advance{}, err
	}
	sealing, wasOpen := readTally(row), a.next.Open
	a.next.Sealed, a.next.Open = a.next.Sealed.plus(sealing), readTally(row[2:])
	step := advance{
		idle: reflect.DeepEqual(a.next, a.old) && !a.DryRun, sealing: a.partials(rows, sealed),
		open: func(condition string) string { return a.partials(rows, and(open, condition)) },
	}
	// If the rows up to the old top are as they were, only those beyond it can have changed anything.
	changedRows := sealing.Rows + a.next.Open.Rows
	if readTally(row[4:]) == wasOpen {
		changedRows -= wasOpen.Rows
		step.affected = a.latest(rows, "not ("+known+")")
	} else {
		step.affected = a.latest(fmt.Sprintf("(select %[1]s from %[2]s\nunion all\nselect %[1]s from %[3]s where %[4]s) as r",
			commas(a.keys, []string{"w"}), rows, a.state.SQL(), and(isPart(partTouched), a.mark.open(oldCut))), "")
	}
	a.next.Added += sealing.Rows + changedRows + 1
	a.result.Reason = "the state has the sealed rows"
	return step, nil
}
