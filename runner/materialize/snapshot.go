package materialize

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"orchestrator/dag"
	"orchestrator/dag/sqltext"
	"orchestrator/runner/warehouse"
)

// changeHistory plans a snapshot that keeps each version of each row (SCD type 2), in dbt's format.
type changeHistory struct {
	*build
	config dag.SnapshotConfig
	key    key
	// updatedAt is nil when versions are dated by the run.
	updatedAt *expression
	// stampType is the type of the validity columns.
	stampType string
}

func (b *build) snapshot(ctx context.Context, query string) error {
	h := changeHistory{build: b, config: b.Model.Config.Snapshot}
	meta := h.config.Meta
	own := []string{meta.ID, meta.UpdatedAt, meta.ValidFrom, meta.ValidTo, meta.IsDeleted}
	columns, err := b.describe(ctx, query, own...)
	if err != nil {
		return err
	}
	for _, name := range own {
		if _, clash := findColumn(columns, name); clash && (name != meta.IsDeleted || h.config.HardDeletes == dag.RecordDeletes) {
			return dag.Errorf(b.Model.Pos, "the query of %s selects %s, which a snapshot adds itself", b.Model.Name, name).
				WithHint("rename that column, or set snapshot_meta_column_names")
		}
	}
	if h.key, err = b.key(columns); err != nil {
		return err
	}
	if err := h.settleStamps(ctx, query, columns); err != nil {
		return err
	}
	if b.continues() {
		return h.update(ctx, query, columns, own)
	}
	return h.create(ctx, query, columns)
}

func (h *changeHistory) settleStamps(ctx context.Context, query string, columns []dag.TypedColumn) error {
	h.stampType = h.dialect.TypeName(warehouse.Type{Class: warehouse.Timestamp, Precision: 6})
	if h.config.UpdatedAt == "" {
		return nil
	}
	e := parseExpression(h.config.UpdatedAt, columns)
	h.updatedAt = &e
	if len(e.columns) == 0 && sqltext.IsWord(e.text) && !strings.HasPrefix(strings.ToLower(e.text), "current_") {
		_, err := h.needColumn(columns, "updated_at", e.text)
		return err
	}
	if e.isColumn() {
		column, _ := findColumn(columns, e.columns[0])
		h.stampType = column.Type
	} else if !h.assumed {
		described, err := h.Conn.Describe(ctx, selectFrom(e.on(qualified("q")), query))
		if err != nil {
			return fmt.Errorf("read updated_at: %w", err)
		}
		h.stampType = described[0].Type
	}
	if class := warehouse.ParseType(h.stampType).Class; class < warehouse.Date && class != warehouse.Text && h.config.HardDeletes != dag.IgnoreDeletes {
		return dag.Errorf(h.Model.Pos, "updated_at of %s is %s, so a deletion cannot be dated", h.Model.Name, h.stampType).WithHint("cast it to a timestamp")
	}
	return nil
}

func (h *changeHistory) asStamp(sql string) string { return "cast(" + sql + " as " + h.stampType + ")" }

// now is the run's time in the type of the validity columns, or NULL if they are numbers.
func (h *changeHistory) now() string {
	switch t := warehouse.ParseType(h.stampType); {
	case t.Class == warehouse.Text:
		return dag.Literal(h.CaptureTime.Format("2006-01-02 15:04:05.999999"))
	case t.IsTime():
		return h.asStamp(h.scope.Engine.Timestamp(h.CaptureTime))
	}
	return h.asStamp("null")
}

// stamp is when the source says that a row changed, which may be NULL.
func (h *changeHistory) stamp(s side) string {
	if h.updatedAt == nil {
		return h.now()
	}
	return h.asStamp(h.updatedAt.on(s))
}

func (h *changeHistory) text() string {
	return h.dialect.TypeName(warehouse.Type{Class: warehouse.Text})
}

// id is dbt's digest of a version. A salt tells apart versions of one key that start at the same time.
func (h *changeHistory) id(s side, from, salt string) string {
	parts := each(append(each(h.key, func(e expression) string { return e.on(s) }), from), func(sql string) string {
		return fmt.Sprintf("coalesce(cast(%s as %s), '')", sql, h.text())
	})
	return h.dialect.MD5(strings.Join(parts, " || '|' || ") + salt)
}

func (h *changeHistory) openEnd() string { return h.asStamp(cmp.Or(h.config.CurrentValidTo, "null")) }

func (h *changeHistory) create(ctx context.Context, query string, columns []dag.TypedColumn) error {
	meta, q := h.config.Meta, qualified("q")
	from := fmt.Sprintf("coalesce(%s, %s)", h.stamp(q), h.now())
	values := []string{"q.*"}
	columns = slices.Clone(columns)
	add := func(name, typ, value string) {
		// dbt writes these names without quotes.
		name = strings.ToLower(name)
		values, columns = append(values, value+" as "+dag.Quote(name)), append(columns, dag.TypedColumn{Name: name, Type: typ})
	}
	add(meta.ID, h.text(), h.id(q, from, ""))
	add(meta.UpdatedAt, h.stampType, h.stamp(q))
	add(meta.ValidFrom, h.stampType, from)
	add(meta.ValidTo, h.stampType, h.openEnd())
	if h.config.HardDeletes == dag.RecordDeletes {
		add(meta.IsDeleted, h.text(), "cast('False' as "+h.text()+")")
	}
	return h.rebuild(ctx, contents{
		query: selectFrom(strings.Join(values, ",\n  "), query), columns: columns,
		checks: func(table dag.Relation) { h.refuseRepeats(h.key, table, qualified("s")) },
	})
}
