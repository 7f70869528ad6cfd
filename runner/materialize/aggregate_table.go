package materialize

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"orchestrator/dag"
	"orchestrator/runner/warehouse"
)

// finish selects the table's rows, and any further columns, from partials.
func (a *aggregation) finish(partials string, more ...string) string {
	var groups []string
	for i, key := range a.keys {
		groups = append(groups, fmt.Sprintf("cast(%s as %s) as %s", key, a.shown[i].Type, dag.Quote(a.shown[i].Name)))
	}
	return selectFrom(commas(groups, a.formula.Finished(), more), a.formula.Merge(a.keys, partials))
}

// keepTable is what is left to do for a table that is not replaced.
func (a *aggregation) keepTable(ctx context.Context) error {
	a.result.Mode, a.result.Counted, a.columns = Mode(dag.Aggregate), true, a.shown
	a.syncIndexes()
	return a.checkContract(ctx, a.shown)
}

// recordTable adds the tally of the table, as it now is, to the head.
func (a *aggregation) recordTable(ctx context.Context) (err error) {
	if !a.traits.Transactions || a.config.AppendOnly {
		return nil
	}
	a.next.Table, err = a.tallyTable(ctx)
	a.add(Step{Purpose: "record the table's tally", SQL: fmt.Sprintf("update %s set head = %s where head is not null and run = %d", a.state.SQL(), a.next.literal(), a.next.Run)})
	return err
}

// tableIsIntact reports whether the table is what the old state made of it. Without transactions a
// crash may have come between the two.
func (a *aggregation) tableIsIntact(ctx context.Context, step advance) (bool, error) {
	if step.fresh || !a.traits.Transactions || a.old.Finish != a.next.Finish || !slices.Equal(a.table.Columns, a.shown) {
		return false, nil
	}
	if a.config.AppendOnly {
		return true, nil
	}
	found, err := a.tallyTable(ctx)
	if err != nil || a.DryRun || found == a.old.Table {
		return err == nil, err
	}
	if a.old.Table.Rows > 0 && len(a.Model.Pre)+len(a.Model.Post) == 0 {
		a.notice("something else had changed the table, so it was written again from its state")
	}
	return false, nil
}

func (a *aggregation) tallyTable(ctx context.Context) (tally, error) {
	row, err := a.ask(ctx, "tally the table", wholeTally(), fmt.Sprintf("(select %s as f from %s as t) as t", a.comparer.Hash(valuesOf(a.shown, "t"), false), a.target.SQL()))
	if err != nil {
		return tally{}, err
	}
	return readTally(row), nil
}

// rewriteGroups replaces the rows of the groups that may have changed. One that has no rows left goes.
func (a *aggregation) rewriteGroups(ctx context.Context, step advance) error {
	groups := a.stage("groups", "list the groups that may have changed", step.affected)
	a.analyze(groups, a.keys)
	step.affected = "select * from " + groups.SQL()
	a.writeState(step)
	var k key
	for i, name := range a.keys {
		k = append(k, expression{pieces: []string{"", ""}, columns: []string{name}, typ: warehouse.ParseType(a.groups[i].Type)})
	}
	inTable := func(name string) string { return qualified(dest)(a.shown[slices.Index(a.keys, name)].Name) }
	same, err := a.byKey(ctx, k, groups, qualified("s"))
	if err != nil {
		return err
	}
	among := func(other side) string {
		return fmt.Sprintf("exists (select 1 from %s as s where %s)", groups.SQL(), same(other, qualified("s")))
	}
	a.add(Step{Purpose: "delete those groups", Destroys: ReplacesRows,
		SQL: fmt.Sprintf("delete from %s as %s where %s", a.target.SQL(), dest, among(inTable))})
	a.add(Step{Purpose: "merge their partials", counts: []counter{inserted}, SQL: fmt.Sprintf("insert into %s\n%s",
		a.target.SQL(), a.finish(unionAll(a.storedPartials(among(qualified("r"))), step.open(among(qualified("r"))))))})
	return a.keepTable(ctx)
}

// replaceTable writes every group. Unless the state is fresh nothing is lost by that, so the ledger
// keeps its entries and a protected table allows it.
func (a *aggregation) replaceTable(ctx context.Context, step advance) error {
	// Without transactions the state must go first: the table can be made from it again, but not the reverse.
	a.writeState(step)
	whole := contents{query: a.finish(unionAll(a.storedPartials(""), step.open(""))), columns: a.shown}
	continues, reason, record, first := a.continues(), cmp.Or(step.reason, a.result.Reason), a.record, len(a.pending)
	if continues {
		a.record = Record{}
	}
	err := a.rebuild(ctx, whole)
	if !continues {
		return err
	}
	for i := first; i < len(a.pending); i++ {
		a.pending[i].Destroys = min(a.pending[i].Destroys, ReplacesRows)
	}
	if a.record, a.result.Reason = record, reason; !step.fresh {
		a.result.Mode = Mode(dag.Aggregate)
	}
	return err
}
