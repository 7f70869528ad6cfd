package trino

import (
	"context"
	"fmt"
	"slices"

	"orchestrator/dag"
	"orchestrator/dag/sqltext"
	"orchestrator/runner/warehouse"
)

type conn struct {
	session session
	locks   *locks
	catalog string
	options warehouse.Options
	// held is the keys of the tables that this connection has locked.
	held []string
}

func (c *conn) Query(ctx context.Context, sql string, limit int) (*dag.Rows, error) {
	statements := sqltext.Split(sql)
	rows := &dag.Rows{Affected: -1}
	for i, statement := range statements {
		keep := 0
		if i == len(statements)-1 {
			keep = limit
		}
		var err error
		if rows, err = c.run(ctx, statement, keep); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func (c *conn) Batch(ctx context.Context, statements []warehouse.Statement) ([]*dag.Rows, error) {
	results := make([]*dag.Rows, 0, len(statements))
	for _, statement := range statements {
		rows, err := c.Query(ctx, statement.SQL, 0)
		if err != nil {
			return results, err
		}
		results = append(results, rows)
	}
	return results, nil
}

// run runs one statement. A write that fails has stopped for good by the time run returns, or else the
// locks are given up in such a way that their next holder stops it.
func (c *conn) run(ctx context.Context, sql string, limit int) (*dag.Rows, error) {
	writes := !onlyReads(sql)
	if writes && c.options.ReadOnly {
		return nil, &warehouse.Error{Message: "this command is read-only, and the statement is not a query", SQL: sql}
	}
	if writes {
		if err := c.locks.confirm(ctx, c.held); err != nil {
			return nil, err
		}
	}
	sent := c.locks.announce()
	rows, err := c.session.run(ctx, sent.String(), sql, limit)
	if writes && mayLinger(err) {
		c.locks.settle(ctx, sent)
	}
	return rows, translate(ctx, err, sql)
}

func (c *conn) Lock(ctx context.Context, table dag.Relation) error {
	key, told := lockKey(c.qualify(table)), false
	err := c.locks.acquire(ctx, key, func() {
		if !told {
			c.options.Log.InfoContext(ctx, fmt.Sprintf("waiting for another run to finish writing %s", table))
		}
		told = true
	})
	if err == nil {
		c.held = append(c.held, key)
	}
	return err
}

func (c *conn) Unlock(_ context.Context, table dag.Relation) error {
	if i := slices.Index(c.held, lockKey(c.qualify(table))); i >= 0 {
		c.locks.release(c.held[i])
		c.held = slices.Delete(c.held, i, i+1)
	}
	return nil
}

func (c *conn) Close() error {
	for _, key := range c.held {
		c.locks.release(key)
	}
	c.held = nil
	return nil
}
