package postgres

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"orchestrator/dag"
	"orchestrator/dag/sqltext"
	"orchestrator/runner/warehouse"
)

const (
	// lockTimeout is the longest that a waiting exclusive statement holds up new readers.
	lockTimeout = "100ms"
	// lockPatience is how long it keeps trying.
	lockPatience = 30 * time.Second

	lockNotAvailable = "55P03"
	deadlock         = "40P01"
)

func (c *conn) Query(ctx context.Context, sql string, limit int) (*dag.Rows, error) {
	if !c.options.ReadOnly {
		return c.run(ctx, sql, limit)
	}
	// Each statement gets its own read-only transaction, which a COMMIT among them cannot end.
	rows := &dag.Rows{}
	for _, statement := range sqltext.Split(sql) {
		results, err := c.send(ctx, []string{"begin read only", statement, "commit"}, limit)
		if err != nil {
			_, _ = c.run(context.WithoutCancel(ctx), "rollback", 0) // The first error is the one to report.
			return nil, translate(ctx, err, statement)
		}
		rows = results[1]
	}
	return rows, nil
}

// run uses the simple protocol, which takes several statements.
func (c *conn) run(ctx context.Context, sql string, limit int) (*dag.Rows, error) {
	results, err := c.read(c.pg.Exec(ctx, sql), limit)
	if err != nil || len(results) == 0 {
		return &dag.Rows{Affected: -1}, translate(ctx, err, sql)
	}
	return results[len(results)-1], nil
}

// send runs statements in one round trip. The error is the driver's.
func (c *conn) send(ctx context.Context, statements []string, limit int) ([]*dag.Rows, error) {
	var batch pgconn.Batch
	for _, sql := range statements {
		batch.ExecParams(sql, nil, nil, nil, nil)
	}
	return c.read(c.pg.ExecBatch(ctx, &batch), limit)
}

// Batch puts the exclusive statements, and all between them, under a savepoint and a short lock timeout.
// When that runs out it lets go of their locks and tries again from there, keeping the work before.
func (c *conn) Batch(ctx context.Context, statements []warehouse.Statement) ([]*dag.Rows, error) {
	var sent []string
	var own []int // The places in sent of what the caller did not ask for.
	add := func(sql ...string) {
		for _, one := range sql {
			own, sent = append(own, len(sent)), append(sent, one)
		}
	}
	exclusive := func(s warehouse.Statement) bool { return s.Exclusive }
	first, guarded, released := slices.IndexFunc(statements, exclusive), -1, -1
	for i, statement := range statements {
		if i == first {
			guarded = len(sent)
			add("savepoint exclusive", "set local lock_timeout = '"+lockTimeout+"'")
		}
		sent = append(sent, statement.SQL)
		if statement.Exclusive && !slices.ContainsFunc(statements[i+1:], exclusive) {
			released = len(sent)
			add("set local lock_timeout to default")
		}
	}
	results, err := c.send(ctx, sent, 0)
	for deadline, pause := time.Now().Add(c.server.patience), 50*time.Millisecond; gaveWay(err) && len(results) > guarded && len(results) < released; {
		if time.Now().After(deadline) {
			err = &pgconn.PgError{
				Message: fmt.Sprintf("other sessions kept the relation in use for %s, so it was left as it was", c.server.patience),
				Hint:    "run again when the long query or open transaction has ended; pg_stat_activity lists them",
			}
			break
		}
		if _, err = c.send(ctx, []string{"rollback to savepoint exclusive"}, 0); err != nil {
			break
		}
		if err = warehouse.Pause(ctx, pause+rand.N(pause)); err != nil {
			break
		}
		var more []*dag.Rows
		more, err = c.send(ctx, sent[guarded+1:], 0)
		results, pause = append(results[:guarded+1], more...), min(2*pause, time.Second)
	}
	err = translate(ctx, err, sent[min(len(results), len(sent)-1)])
	for _, i := range slices.Backward(own) {
		if i < len(results) {
			results = slices.Delete(results, i, i+1)
		}
	}
	return results, err
}

func gaveWay(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (refusal.Code == lockNotAvailable || refusal.Code == deadlock)
}
