// Package postgres is the warehouse for PostgreSQL 15 and later.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"

	"orchestrator/dag"
	"orchestrator/runner/warehouse"
)

const (
	defaultConnectTimeout = 10 * time.Second
	// cancelGrace is how long the server gets to answer a cancel request before the socket is closed.
	cancelGrace = 5 * time.Second
)

// watchClient has the server end a session, and so free its locks, soon after the process or its machine
// has died. These are not start-up parameters because poolers refuse those.
const watchClient = `set client_connection_check_interval = '500ms';
set tcp_keepalives_idle = 60; set tcp_keepalives_interval = 10; set tcp_keepalives_count = 6`

type server struct {
	config *pgconn.Config
	// patience is how long an exclusive statement keeps trying for its lock.
	patience time.Duration
	// typeNames caches format_type, by typeKey.
	typeNames sync.Map
}

// Open reads the address; it does not connect.
func Open(connection dag.Connection) (warehouse.Warehouse, error) {
	config, err := pgconn.ParseConfig(connection.Address)
	if err != nil {
		return nil, err
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = defaultConnectTimeout
	}
	config.BuildContextWatcherHandler = func(c *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: c, DeadlineDelay: cancelGrace}
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "orchestrator"
	}
	// Texts and literals are written in these forms whatever the server's defaults.
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.RuntimeParams["standard_conforming_strings"] = "on"
	return &server{config: config, patience: lockPatience}, nil
}

func (*server) Dialect() warehouse.Dialect { return dialect{} }

func (*server) Close() error { return nil }

func (s *server) Connect(ctx context.Context, options warehouse.Options) (warehouse.Conn, error) {
	config := s.config.Copy()
	config.RuntimeParams["TimeZone"] = options.Zone.String()
	pg, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ctx.Err() == nil && (!ok || causeOf(refusal.Code) != warehouse.Permanent) {
			return nil, &warehouse.Error{Message: err.Error(), Cause: warehouse.Transient}
		}
		return nil, translate(ctx, err, "")
	}
	c := &conn{server: s, pg: pg, options: options}
	_, _ = c.run(ctx, watchClient, 0) // A server on an operating system that cannot do this refuses.
	setup := options.Setup
	// Results are read in this style. As a start-up parameter it would also undo the database's order of day and month.
	if !strings.HasPrefix(pg.ParameterStatus("DateStyle"), "ISO") {
		setup = append([]string{"set datestyle = 'ISO'"}, setup...)
	}
	for _, sql := range setup {
		if _, err := c.run(ctx, sql, 0); err != nil {
			return nil, errors.Join(err, c.Close())
		}
	}
	return c, nil
}

type conn struct {
	server  *server
	pg      *pgconn.PgConn
	options warehouse.Options
}

func (c *conn) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), cancelGrace)
	defer cancel()
	return c.pg.Close(ctx)
}

func (c *conn) Load(ctx context.Context, into dag.Relation, _ []dag.TypedColumn, csv func(io.Writer) error) (int64, error) {
	reader, writer := io.Pipe()
	written := make(chan error, 1)
	go func() {
		err := csv(writer)
		writer.CloseWithError(err)
		written <- err
	}()
	sql := "copy " + into.SQL() + " from stdin (format csv)"
	tag, err := c.pg.CopyFrom(ctx, reader, sql)
	reader.Close()
	if readErr := <-written; readErr != nil && !errors.Is(readErr, io.ErrClosedPipe) {
		return 0, readErr
	}
	return tag.RowsAffected(), translate(ctx, err, sql)
}

// Lock also waits out the helper connections of an earlier holder: if its process was killed, they may
// still be committing.
func (c *conn) Lock(ctx context.Context, table dag.Relation) error {
	key, helpers := lockKey("table", table), lockKey("helpers", table)
	rows, err := c.run(ctx, fmt.Sprintf("select case when pg_try_advisory_lock(%d) then pg_advisory_xact_lock(%d) is not null end", key, helpers), 0)
	if err != nil || rows.Values[0][0] != nil {
		return err
	}
	holder, err := c.run(ctx, fmt.Sprintf(
		"select min(pid) from pg_locks where locktype = 'advisory' and granted and (classid::bigint << 32 | objid::bigint) = %d", key), 0)
	if err != nil {
		return err
	}
	if pid := holder.Values[0][0]; pid != nil {
		c.options.Log.InfoContext(ctx, fmt.Sprintf("waiting for another run to finish writing %s (server process %v)", table, pid))
	}
	_, err = c.run(ctx, fmt.Sprintf("select pg_advisory_lock(%d); select pg_advisory_xact_lock(%d)", key, helpers), 0)
	return err
}

func (c *conn) Unlock(ctx context.Context, table dag.Relation) error {
	_, err := c.run(ctx, fmt.Sprintf("select pg_advisory_unlock(%d)", lockKey("table", table)), 0)
	return err
}

func translate(ctx context.Context, err error, sql string) error {
	if err == nil {
		return nil
	}
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case !ok:
		return &warehouse.Error{Message: "the connection to PostgreSQL was lost: " + err.Error(), Cause: warehouse.Disconnected, SQL: sql}
	}
	e := &warehouse.Error{Message: refusal.Message, Cause: causeOf(refusal.Code), Last: refusal.Code == adminShutdown, SQL: sql}
	if strings.HasPrefix(sql, refillStart) && strings.HasPrefix(refusal.Code, "42") {
		e.Cause = warehouse.Stale // The query has just been described, so it is the table that does not fit.
	}
	if refusal.ConstraintName == "pg_type_typname_nsp_index" {
		e.Cause = warehouse.Stale // Another session has just taken the name, or that of the table's array type, which is cut shorter.
	}
	for _, more := range [...]string{refusal.Detail, refusal.Hint} {
		if more != "" && !strings.Contains(more, "CASCADE") {
			e.Message += "\n" + more
		}
	}
	if strings.HasPrefix(refusal.Where, "COPY ") {
		e.Message += "\n" + refusal.Where
	}
	if at := int(refusal.Position); at > 0 && at <= utf8.RuneCountInString(sql)+1 {
		e.Line = 1 + strings.Count(string([]rune(sql)[:at-1]), "\n")
	}
	return e
}

const adminShutdown = "57P01"

func causeOf(code string) warehouse.Cause {
	switch code {
	case "40001", "40P01", "53300", "57P03": // A serialization failure, a deadlock, too many connections, starting up.
		return warehouse.Transient
	case adminShutdown, "57P02", "57P05", "08000", "08003", "08006": // Shut down, crashed, idle too long, cut off.
		return warehouse.Disconnected
	case "42P07", "42809", "42P16", "2BP01": // It exists, is another kind, has other columns, has new dependents.
		return warehouse.Stale
	}
	return warehouse.Permanent
}
