package materialize

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"orchestrator/dag"
	"orchestrator/runner/materialize/measures"
	"orchestrator/runner/warehouse"
)

// compareAggregate compares what the next run would make of the state with the plain GROUP BY.
func (v *verification) compareAggregate(ctx context.Context) (err error) {
	if v.result.Query, err = v.scope.Compile(ctx); err != nil {
		return err
	}
	var a *aggregation
	var step advance
	if err := v.quietly(func() (err error) {
		if a, err = v.newAggregation(ctx, v.result.Query); err == nil {
			step, err = a.advance(ctx)
		}
		return err
	}); err != nil {
		return err
	}
	partials := []string{step.sealing, step.open("")}
	if step.fresh {
		v.notice("the next run will build it from all of the source, because %s", step.reason)
	} else {
		partials = append(partials, a.storedPartials(""))
	}
	const size = warehouse.OwnPrefix + "rows"
	table := a.finish(unionAll(partials...), measures.Rows+" as "+size)
	// Under append_only a run does not look at the groups that have no new rows, so verify does.
	if intact, err := a.tableIsIntact(ctx, step); err != nil {
		return err
	} else if intact && a.config.AppendOnly {
		table = a.withTableAsItIs(step, table, size)
	}
	c := comparison{key: columnNames(a.shown[:len(a.keys)])}
	for i, m := range a.config.Measures {
		if len(m.Arguments) == 2 || strings.HasPrefix(m.Function, "var") || strings.HasPrefix(m.Function, "stddev") {
			c.loose = append(c.loose, a.shown[len(a.keys)+i].Name)
		}
	}
	if c.table, err = v.stageRows(ctx, "next", "make the table from the state", table); err != nil {
		return err
	}
	if c.rebuilt, err = v.stageRows(ctx, "rebuilt", "rebuild from scratch", a.plain("count(*) as "+size)); err != nil {
		return err
	}
	c.table.columns, c.rebuilt.columns = a.shown, a.shown
	if v.protected {
		if err := v.setAsideExpired(ctx, &c, size); err != nil {
			return err
		}
	}
	return v.compare(ctx, c)
}

// withTableAsItIs takes the groups that the run would not rewrite from the table, and the rest from made.
func (a *aggregation) withTableAsItIs(step advance, made, size string) string {
	groups, shown := columnNames(a.shown[:len(a.keys)]), commas(each(columnNames(a.shown), qualified("t")))
	if len(groups) == 0 && !step.idle {
		return made
	}
	same := func(left, right []string) string {
		conditions := []string{"true"}
		for i := range left {
			conditions = append(conditions, a.dialect.SameKey(left[i], right[i], warehouse.ParseType(a.groups[i].Type)))
		}
		return and(conditions...)
	}
	inTable, affected := each(groups, qualified("t")), "false"
	if !step.idle {
		affected = fmt.Sprintf("exists (select 1 from (%s) as s where %s)", step.affected, same(inTable, each(a.keys, qualified("s"))))
	}
	return fmt.Sprintf(`with made as (%[1]s)
select %[2]s, t.%[3]s from made as t where %[4]s
union all
select %[2]s, m.%[3]s from %[5]s as t left join made as m on %[6]s where not %[4]s`,
		made, shown, size, affected, a.target.SQL(), same(inTable, each(groups, qualified("m"))))
}

// setAsideExpired leaves out the groups that have counted more rows than the source still has for them.
func (v *verification) setAsideExpired(ctx context.Context, c *comparison, size string) error {
	window, columns := "()", list(columnNames(c.table.columns), dag.Quote)
	if len(c.key) > 0 {
		window = "(partition by " + list(c.key, dag.Quote) + ")"
	}
	const side, surplus = warehouse.OwnPrefix + "side", warehouse.OwnPrefix + "surplus"
	both := v.stage("both", "find the groups with expired rows", selectFrom(
		fmt.Sprintf("*, coalesce(sum(%s * %s) over %s, 0) as %s", side, size, window, surplus),
		unionAll(selectFrom("*, 1 as "+side, c.table.query), selectFrom("*, -1", c.rebuilt.query)))).SQL()
	row, err := v.ask(ctx, "count them", []string{"count(*)"}, fmt.Sprintf("%s where %s = 1 and %s > 0", both, side, surplus))
	if err != nil {
		return err
	}
	if groups := wholeNumber(row[0]); groups > 0 {
		v.remarks = slices.Insert(v.remarks, 0, dag.Count(groups, "group")+" with rows that only the protected table still has")
	}
	c.table.query = fmt.Sprintf("select %s from %s where %s = 1 and %s <= 0", columns, both, side, surplus)
	c.rebuilt.query = fmt.Sprintf("select %s from %s where %s = -1 and %s <= 0", columns, both, side, surplus)
	return nil
}
