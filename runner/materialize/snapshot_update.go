package materialize

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"orchestrator/dag"
	"orchestrator/runner/warehouse"
)

// metaColumns is a change history's own columns as its table spells them, quoted. isDeleted may be empty.
type metaColumns struct {
	id, updatedAt, from, to, isDeleted string
}

// update closes the versions that changed or vanished and opens their successors. No version starts or
// ends before the start of the one that it follows, whatever the source's clock says.
func (h *changeHistory) update(ctx context.Context, query string, columns []dag.TypedColumn, own []string) error {
	h.result.Mode, h.result.Reason = Mode(dag.Snapshot), "the table exists"
	s, err := h.reconcile(columns, dag.AppendColumns, own...)
	if err != nil {
		return err
	}
	meta, err := h.findMeta(&s)
	if err != nil {
		return err
	}
	if err := h.needInTable(h.key.columns()); err != nil {
		return err
	}
	h.key = h.key.landed(s)
	changed, err := h.changed(s, meta)
	if err != nil {
		return err
	}
	batch := h.stage("batch", "stage the source", query, staged)
	h.refuseLoss(s, batch)
	h.refuseRepeats(h.key, batch, s.source("s"))
	if err := h.reshape(ctx, s); err != nil {
		return err
	}
	h.analyze(batch, h.key.columns())
	changes := h.newScratch("changes")
	same, err := h.byKey(ctx, h.key, batch, s.source("s"))
	if err != nil {
		return err
	}
	sql := h.arrivals(s, meta, batch, same, changed)
	if h.config.HardDeletes != dag.IgnoreDeletes {
		sql += "\nunion all\n" + h.departures(s, meta, batch, same)
	}
	h.add(Step{Purpose: "find what is new, changed or gone", SQL: h.dialect.CreateScratch(changes, sql)})
	h.analyze(changes, append(each(h.key.columns(), s.number), "closes", "opens"))
	h.add(Step{Purpose: "count them", counts: []counter{inserted, updated}, SQL: "select count(opens), count(closes) from " + changes.SQL()})

	row := s.numbered("s")
	c := change{
		source: changes, insertIf: "s.opens is not null",
		columns: append(s.names(), meta.id, meta.updatedAt, meta.from, meta.to),
		values:  append(each(columnNames(s.batch()), row), "s.opens", "s.updated_at", "s.boundary", h.openEnd()),
	}
	if meta.isDeleted != "" {
		c.columns, c.values = append(c.columns, meta.isDeleted), append(c.values, "s.is_deleted")
	}
	if same, err = h.byKey(ctx, h.key, changes, row); err != nil {
		return err
	}
	c.edits = []edit{{
		purpose: "close the old versions", from: "s.closes is not null", match: and(dest+"."+meta.id+" = s.closes", same(s.target(dest), row)),
		identity: "s.closes, " + h.key.on(row), where: h.isOpen(dest, meta), assignments: []string{meta.to + " = s.boundary"},
	}}
	h.apply(c)
	return nil
}

// findMeta finds the table's own columns, and adds the one for tombstones when it is first needed.
func (h *changeHistory) findMeta(s *shape) (metaColumns, error) {
	var missing []string
	find := func(name string) dag.TypedColumn {
		column, found := findColumn(h.table.Columns, name)
		if !found {
			missing = append(missing, name)
		}
		return column
	}
	names := h.config.Meta
	from := find(names.ValidFrom)
	meta := metaColumns{id: dag.Quote(find(names.ID).Name), updatedAt: dag.Quote(find(names.UpdatedAt).Name), from: dag.Quote(from.Name), to: dag.Quote(find(names.ValidTo).Name)}
	if len(missing) > 0 {
		return meta, dag.Errorf(h.Model.Pos, "%s exists, but is not a snapshot with these settings: it lacks %s", h.target, strings.Join(missing, ", ")).
			WithHint("rename the table or its columns, or correct snapshot_meta_column_names")
	}
	// A date cannot tell apart two changes in a day, so the validity columns widen with updated_at.
	if have := warehouse.ParseType(from.Type); h.updatedAt != nil && have.Class == warehouse.Date && from.Type != h.stampType && warehouse.ParseType(h.stampType).Holds(have) {
		for _, name := range []string{names.UpdatedAt, names.ValidFrom, names.ValidTo} {
			h.fit(s, dag.TypedColumn{Name: name, Type: h.stampType}, find(name))
		}
	} else {
		h.stampType = from.Type
	}
	_, isPayload := findColumn(s.batch(), names.IsDeleted)
	if column, found := findColumn(h.table.Columns, names.IsDeleted); found && !isPayload {
		meta.isDeleted = dag.Quote(column.Name)
	} else if h.config.HardDeletes == dag.RecordDeletes {
		column = dag.TypedColumn{Name: strings.ToLower(names.IsDeleted), Type: h.text()}
		h.addColumn(s, column)
		meta.isDeleted = dag.Quote(column.Name)
	}
	return meta, nil
}

// isOpen also takes NULL, which versions have that were written before dbt_valid_to_current was set.
func (h *changeHistory) isOpen(alias string, meta metaColumns) string {
	if h.config.CurrentValidTo == "" {
		return alias + "." + meta.to + " is null"
	}
	return fmt.Sprintf("(%[1]s.%[2]s is null or %[1]s.%[2]s = %[3]s)", alias, meta.to, h.openEnd())
}

func isTombstone(meta metaColumns) string {
	if meta.isDeleted == "" {
		return "false"
	}
	return "coalesce(t." + meta.isDeleted + ", 'False') = 'True'"
}

// changed is the condition that the source's row s is a later version than the open one, t.
func (h *changeHistory) changed(s shape, meta metaColumns) (string, error) {
	if h.config.Strategy == dag.ByTimestamp {
		return fmt.Sprintf("%[1]s > t.%[2]s or t.%[2]s is null and %[1]s is not null", h.stamp(s.source("s")), meta.updatedAt), nil
	}
	names := h.config.CheckColumns
	if h.config.CheckAll {
		names = each(s.columns, func(c landing) string { return c.from.Name })
	}
	checked, err := h.expressions("check_cols", names, s.batch())
	checked = slices.DeleteFunc(checked, func(e expression) bool {
		return slices.ContainsFunc(h.key, func(k expression) bool { return k.isColumn() && e.isColumn() && k.columns[0] == e.columns[0] })
	})
	return strings.Join(append([]string{"false"}, each(checked, func(e expression) string {
		return h.dialect.Differs(e.on(s.target("t")), e.on(s.source("s")), e.typ)
	})...), "\n    or "), err
}

// arrivals selects the source's rows that need a new version. floor is the earliest that it may start:
// the start of the open version or, for a key that comes back, the end of its last one.
func (h *changeHistory) arrivals(s shape, meta metaColumns, batch dag.Relation, same matcher, changed string) string {
	row, now := s.numbered("c"), h.now()
	keyColumns := list(h.key.columns(), s.target("t"))
	floor := "coalesce(c.open_from, ended._orchestrator_end)"
	stamp := fmt.Sprintf("coalesce(%s, %s)", h.stamp(row), now)
	inOrder := fmt.Sprintf("%[1]s is null or %[2]s > %[1]s", floor, stamp)
	boundary := fmt.Sprintf("case when %[1]s then %[2]s when %[3]s > %[4]s then %[3]s else %[4]s end", inOrder, stamp, now, floor)
	salt := fmt.Sprintf(" || case when %s then '' else '|' || coalesce(c.closes, cast(ended._orchestrator_versions as %s)) end", inOrder, h.text())
	return fmt.Sprintf(`select %[1]s, c.closes,
  %[2]s as opens,
  %[3]s as updated_at,
  %[4]s as boundary,
  'False' as is_deleted
from (
  select %[5]s, t.%[6]s as closes, t.%[7]s as open_from
  from %[8]s as s
  left join (select * from %[9]s as t where %[10]s) as t on %[11]s
  where t.%[6]s is null or %[12]s or %[13]s
) as c
left join (
  select %[14]s, max(t.%[15]s) as _orchestrator_end, count(*) as _orchestrator_versions
  from %[9]s as t where not (%[10]s) group by %[14]s
) as ended on %[16]s`,
		list(columnNames(s.batch()), row), h.oncePerKey(row, "c.open_from", h.id(row, boundary, salt)), h.stamp(row), boundary,
		s.numberedValues("s"), meta.id, meta.from, batch.SQL(), h.target.SQL(), h.isOpen("t", meta), same(s.target("t"), s.source("s")),
		isTombstone(meta), changed, keyColumns, meta.to, same(s.target("ended"), row))
}

// oncePerKey is value for a key's latest version, and NULL for any other. dbt leaves a key with several
// open versions when its source repeats it; those all close, and get one successor.
func (h *changeHistory) oncePerKey(s side, from, value string) string {
	return fmt.Sprintf("case when row_number() over (partition by %s order by %s desc) = 1 then %s end", h.key.on(s), from, value)
}

// departures selects the open versions whose key has left the source, in the columns of arrivals.
func (h *changeHistory) departures(s shape, meta metaColumns, batch dag.Relation, same matcher) string {
	tombstone := "null"
	if h.config.HardDeletes == dag.RecordDeletes {
		tombstone = h.oncePerKey(s.target("t"), "t."+meta.from, h.dialect.MD5("t."+meta.id+" || '|deleted'"))
	}
	boundary := fmt.Sprintf("case when t.%[1]s > %[2]s then t.%[1]s else %[2]s end", meta.from, h.now())
	return fmt.Sprintf(`select %[1]s, t.%[2]s, %[3]s, %[4]s, %[4]s, 'True'
from %[5]s as t
where %[6]s and not (%[7]s)
  and not exists (select 1 from %[8]s as s where %[9]s)`,
		list(columnNames(s.batch()), s.target("t")), meta.id, tombstone, boundary, h.target.SQL(), h.isOpen("t", meta), isTombstone(meta),
		batch.SQL(), same(s.target("t"), s.source("s")))
}
