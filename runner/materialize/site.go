package materialize

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"orchestrator/dag"
	"orchestrator/runner/warehouse"
)

// Site is what the builds of one run share: the warehouse as it stood when the run began, read once per
// schema. Kinds that keep state look again, under their table's lock. It is read-only once surveyed.
type Site struct {
	invocation *dag.Invocation
	dialect    warehouse.Dialect
	home       dag.Relation
	// ledgers is keyed by their relations.
	ledgers map[dag.Relation]*ledger
	schemas map[dag.Relation]warehouse.Schema
	rebuilt map[dag.Relation]bool
}

// Survey says what a run will do, for NewSite.
type Survey struct {
	Invocation *dag.Invocation
	Dialect    warehouse.Dialect
	// Home is the pipeline's own schema, where the ledger is.
	Home dag.Relation
	// Writers is the nodes whose Target will be written.
	Writers []*dag.Model
	// Backfill says that every incremental model will record windows.
	Backfill bool
	DryRun   bool
}

// NewSite reads the schemas that the run writes to and, unless it is dry, makes those that are missing
// and the ledger if it is needed. This is done up front because parallel builds would conflict over it.
func NewSite(ctx context.Context, conn warehouse.Conn, survey Survey) (*Site, error) {
	s := &Site{
		invocation: survey.Invocation, dialect: survey.Dialect,
		home: survey.Home, ledgers: map[dag.Relation]*ledger{},
		schemas: map[dag.Relation]warehouse.Schema{}, rebuilt: map[dag.Relation]bool{},
	}
	needed := map[dag.Relation]bool{}
	for _, m := range survey.Writers {
		s.rebuilt[m.Target] = !m.Kind.KeepsState()
		if err := s.read(ctx, conn, m.Target.Named(""), !survey.DryRun); err != nil {
			return nil, err
		}
		l := s.ledger(m.Target)
		s.ledgers[l.relation] = l
		needed[l.relation] = needed[l.relation] || m.Kind.KeepsState() && (m.Kind != dag.Incremental || m.Protected() || m.Windowed() || survey.Backfill)
	}
	for relation, l := range s.ledgers {
		if err := s.openLedger(ctx, conn, l, needed[relation] && !survey.DryRun); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *Site) openLedger(ctx context.Context, conn warehouse.Conn, l *ledger, create bool) error {
	if err := s.read(ctx, conn, l.relation.Named(""), create); err != nil {
		return err
	}
	if l.exists = s.table(l.relation) != nil; create && !l.exists {
		if err := createOnce(ctx, conn, l.relation, l.create()); err != nil {
			return err
		}
		l.exists = true
	}
	return l.readProtected(ctx, conn)
}

// ledger is the one that has the table's entries.
func (s *Site) ledger(table dag.Relation) *ledger {
	l := newLedger(s.dialect, s.home, table)
	return cmp.Or(s.ledgers[l.relation], l)
}

func (s *Site) read(ctx context.Context, conn warehouse.Conn, name dag.Relation, create bool) (err error) {
	schema, known := s.schemas[name]
	if !known {
		if schema, err = conn.Inspect(ctx, name); err != nil {
			return fmt.Errorf("inspect schema %s: %w", name, err)
		}
	}
	if create && !schema.Exists {
		err, schema.Exists = createOnce(ctx, conn, name, s.dialect.CreateSchema(name)), true
	}
	s.schemas[name] = schema
	return err
}

// createOnce makes a schema or table, and is content if another run has just made it.
func createOnce(ctx context.Context, conn warehouse.Conn, what dag.Relation, sql string) error {
	_, err := conn.Query(ctx, sql, 1)
	for tries := 0; err != nil && tries < 3 && ctx.Err() == nil; tries++ {
		_ = warehouse.Pause(ctx, 20*time.Millisecond) // The other run has yet to commit; a cancelled context ends the loop.
		if found, _ := conn.Inspect(ctx, what); len(found.Tables) > 0 || what.Name == "" && found.Exists {
			return nil
		}
	}
	if err != nil {
		return fmt.Errorf("create %s: %w", what, err)
	}
	return nil
}

func (s *Site) table(relation dag.Relation) *warehouse.Table {
	return s.schemas[relation.Named("")].Tables[s.dialect.Key(relation.Name)]
}
