package materialize

import (
	"context"
	"fmt"
	"slices"
	"time"

	"orchestrator/dag"
	"orchestrator/runner/warehouse"
)

const (
	ledgerName = warehouse.OwnPrefix + "ledger"
	// ledgerFormat goes up when an older release could misread the ledger.
	ledgerFormat = "1"
)

// ledger is the table that holds what correctness depends on. It is written in the transaction that
// writes the rows or, where there are no transactions, after them, so it never claims too much.
type ledger struct {
	relation dag.Relation
	dialect  warehouse.Dialect
	exists   bool
	// protected holds the kind of each protected table when the run began, by its name here.
	protected map[string]dag.Kind
}

// newLedger is the ledger for a table of the pipeline whose schema is home. A transaction writes to one
// database only, so there a table in another has its ledger in that one.
func newLedger(dialect warehouse.Dialect, home, table dag.Relation) *ledger {
	if dialect.Traits().Transactions {
		home.Database = table.Database
	}
	return &ledger{relation: home.Named(ledgerName), dialect: dialect}
}

// entry is the sort of a ledger row. These names are stored.
type entry string

const (
	// entryFormat has no relation; its detail is ledgerFormat.
	entryFormat entry = "format"
	// entryProtected has the model's kind as its detail.
	entryProtected entry = "protected"
	// entryWindowed marks a table whose windows the ledger has known from the start.
	entryWindowed entry = "windowed"
	// entryWindow is a finished span, from its item to its detail.
	entryWindow entry = "window"
	// entryCapture has a daily snapshot's date as its item.
	entryCapture entry = "capture"
)

// Record is what the ledger says about one table.
type Record struct {
	Protected bool
	// Windows is the finished spans, merged and in order.
	Windows []dag.Window
	// Captures is a daily snapshot's dates, in order.
	Captures []string

	kind     dag.Kind
	windowed bool
	// others holds the details of the remaining entries.
	others map[entry]string
}

// ReadRecord reads what the ledger in the schema home has on a table.
func ReadRecord(ctx context.Context, conn warehouse.Conn, dialect warehouse.Dialect, home, table dag.Relation) (Record, error) {
	l := newLedger(dialect, home, table)
	found, err := warehouse.Find(ctx, conn, l.relation)
	if err != nil {
		return Record{}, err
	}
	l.exists = found != nil
	return l.read(ctx, conn, table)
}

// name is a table's key. It leaves out the ledger's own database, so that a copied or renamed one keeps its ledger.
func (l *ledger) name(table dag.Relation) string {
	if table.Database == l.relation.Database {
		table.Database = ""
	}
	return l.dialect.Key(table.SQL())
}

func (l *ledger) create() string {
	text := l.dialect.TypeName(warehouse.Type{Class: warehouse.Text})
	spec := warehouse.TableSpec{Relation: l.relation, Query: fmt.Sprintf(
		"select cast('' as %[1]s) as relation, cast('%[2]s' as %[1]s) as entry, cast('' as %[1]s) as item, cast('%[3]s' as %[1]s) as detail",
		text, entryFormat, ledgerFormat)}
	if l.dialect.Traits().Partitions { // Writes about different tables then do not conflict.
		spec.PartitionBy = []warehouse.Partition{{Column: dag.TypedColumn{Name: "relation", Type: text}}}
	}
	return l.dialect.CreateTable(spec)
}

func (l *ledger) rows(ctx context.Context, conn warehouse.Conn, where string) ([][]any, error) {
	if !l.exists {
		return nil, nil
	}
	rows, err := conn.Query(ctx, "select relation, entry, item, detail from "+l.relation.SQL()+" where "+where, 0)
	if err != nil {
		return nil, fmt.Errorf("read the ledger %s: %w", l.relation, err)
	}
	return rows.Values, nil
}

func (l *ledger) readProtected(ctx context.Context, conn warehouse.Conn) error {
	rows, err := l.rows(ctx, conn, fmt.Sprintf("entry in ('%s', '%s')", entryFormat, entryProtected))
	l.protected = map[string]dag.Kind{}
	for _, row := range rows {
		if row[1] == string(entryFormat) && row[3] != ledgerFormat {
			return fmt.Errorf("the ledger %s has format %v, from a newer release: upgrade orchestrator", l.relation, row[3])
		}
		l.protected[dag.Text(row[0])] = dag.Kind(dag.Text(row[3]))
	}
	return err
}

func (l *ledger) read(ctx context.Context, conn warehouse.Conn, table dag.Relation) (Record, error) {
	rows, err := l.rows(ctx, conn, "relation = "+dag.Literal(l.name(table)))
	r := Record{others: map[entry]string{}}
	for _, row := range rows {
		switch sort, item, detail := entry(dag.Text(row[1])), dag.Text(row[2]), dag.Text(row[3]); sort {
		case entryProtected:
			r.Protected, r.kind = true, dag.Kind(detail)
		case entryWindowed:
			r.windowed = true
		case entryCapture:
			r.Captures = append(r.Captures, item)
		case entryWindow:
			start, startErr := time.Parse(time.RFC3339, item)
			end, endErr := time.Parse(time.RFC3339, detail)
			if startErr == nil && endErr == nil { // A window that cannot be read is missing, and gets built again.
				r.Windows = append(r.Windows, dag.Window{Start: start, End: end})
			}
		default:
			r.others[sort] = detail
		}
	}
	slices.Sort(r.Captures)
	r.Windows = mergeSpans(r.Windows)
	return r, err
}

func mergeSpans(spans []dag.Window) (merged []dag.Window) {
	slices.SortFunc(spans, func(a, b dag.Window) int { return a.Start.Compare(b.Start) })
	for _, span := range spans {
		if last := len(merged) - 1; last < 0 || span.Start.After(merged[last].End) {
			merged = append(merged, span)
		} else if span.End.After(merged[last].End) {
			merged[last].End = span.End
		}
	}
	return merged
}

// Covers reports whether all of a window is finished.
func (r Record) Covers(w dag.Window) bool {
	i, _ := slices.BinarySearchFunc(r.Windows, w.End, func(span dag.Window, end time.Time) int { return span.End.Compare(end) })
	return i < len(r.Windows) && !r.Windows[i].Start.After(w.Start)
}

// remember is the step that adds an entry on the model's table.
func (b *build) remember(sort entry, item, detail string) Step {
	l := b.Site.ledger(b.target)
	return Step{Purpose: "record the " + string(sort) + " entry in the ledger", SQL: fmt.Sprintf(
		"insert into %s (relation, entry, item, detail) values (%s, '%s', %s, %s)",
		l.relation.SQL(), dag.Literal(l.name(b.target)), sort, dag.Literal(item), dag.Literal(detail))}
}

// forget is the step that removes the table's entries of one sort or, if sort is empty, all of them.
func (b *build) forget(sort entry) Step {
	l := b.Site.ledger(b.target)
	sql := fmt.Sprintf("delete from %s where relation = %s", l.relation.SQL(), dag.Literal(l.name(b.target)))
	if sort != "" {
		sql += fmt.Sprintf(" and entry = '%s'", sort)
	} else if b.scope.Window != nil {
		sql += fmt.Sprintf(" and entry <> '%s'", entryWindowed) // The new table is built by windows too.
	}
	return Step{Purpose: "clear the ledger", SQL: sql}
}

func (r Record) isEmpty() bool {
	return !r.Protected && !r.windowed && len(r.Windows)+len(r.Captures)+len(r.others) == 0
}
