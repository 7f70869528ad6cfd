package materialize

import (
	"context"
	"fmt"
	"slices"
	"time"

	"orchestrator/dag"
	"orchestrator/runner/warehouse"
)

// Site is what the builds of one run share: the warehouse as it stood when the run began, read once per
// schema. Kinds that keep state look again, under their table's lock. It is read-only once surveyed.
type Site struct {
	invocation *dag.Invocation
	dialect    warehouse.Dialect
	ledger     ledger
	schemas    map[dag.Relation]warehouse.Schema
	// protected holds the kind of each protected table, by its name in the ledger.
	protected map[string]dag.Kind
	rebuilt   map[dag.Relation]bool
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
		ledger:  ledger{relation: survey.Home.Named(ledgerName), dialect: survey.Dialect},
		schemas: map[dag.Relation]warehouse.Schema{}, rebuilt: map[dag.Relation]bool{},
	}
	if len(survey.Writers) == 0 {
		return s, nil
	}
	needsLedger := slices.ContainsFunc(survey.Writers, func(m *dag.Model) bool {
		return m.Kind.KeepsState() && (m.Kind != dag.Incremental || m.Protected() || m.Windowed() || survey.Backfill)
	})
	if err := s.read(ctx, conn, survey.Home, needsLedger && !survey.DryRun); err != nil {
		return nil, err
	}
	for _, m := range survey.Writers {
		s.rebuilt[m.Target] = !m.Kind.KeepsState()
		if err := s.read(ctx, conn, m.Target.Named(""), !survey.DryRun); err != nil {
			return nil, err
		}
	}
	s.ledger.exists = s.table(s.ledger.relation) != nil
	if needsLedger && !s.ledger.exists && !survey.DryRun {
		if err := createOnce(ctx, conn, s.ledger.relation, s.ledger.create()); err != nil {
			return nil, err
		}
		s.ledger.exists = true
	}
	var err error
	s.protected, err = s.ledger.protected(ctx, conn)
	return s, err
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
