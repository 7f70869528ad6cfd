// Package duckdb is the embedded warehouse.
package duckdb

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	driver "github.com/duckdb/duckdb-go/v2"

	"orchestrator/dag"
	"orchestrator/runner/warehouse"
)

// NoDownloads names the environment variable that stops DuckDB from fetching an extension that a query needs.
const NoDownloads = "ORCHESTRATOR_NO_DOWNLOADS"

// database is one open file. Only one process can have it open, so its table locks are in memory,
// and a process must share one database between all that use the file.
type database struct {
	connector *driver.Connector
	// use makes an attached file the default catalog of a connection.
	use []string

	mu    sync.Mutex
	locks map[string]chan struct{}
}

// Open opens the file, waiting for as long as another process holds it. With readOnly the file is
// left as it is, and a missing one reads as empty.
func Open(ctx context.Context, connection dag.Connection, readOnly bool, log *slog.Logger) (warehouse.Warehouse, error) {
	source, init := connection.Address, connection.Init
	if strings.ContainsAny(source, "?#%") { // The driver reads the path as a URL, and cannot be told not to.
		source, init = dag.InMemory, append([]string{attach(connection, source, readOnly)}, init...)
	}
	_, err := os.Stat(connection.Address)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case connection.Address == dag.InMemory:
	case missing && readOnly:
		source, init = dag.InMemory, append([]string{attach(connection, dag.InMemory, false)}, connection.Init...)
	case missing:
		if err := os.MkdirAll(filepath.Dir(connection.Address), 0o755); err != nil {
			return nil, err
		}
	case readOnly && source != dag.InMemory:
		source += "?access_mode=read_only"
	}
	if os.Getenv(NoDownloads) != "" {
		init = append([]string{"set autoinstall_known_extensions = false"}, init...)
	}
	for waited := false; ; waited = true {
		db, err := open(ctx, source, connection.Database, init)
		if err == nil {
			return db, nil
		}
		_, holder, held := strings.Cut(err.Error(), "Conflicting lock is held in ")
		if !held {
			return nil, err
		}
		if holder, _, _ = strings.Cut(holder, ")"); !waited {
			log.InfoContext(ctx, fmt.Sprintf("waiting for %s, which is held by %s)", filepath.Base(connection.Address), holder))
		}
		if err := warehouse.Pause(ctx, 100*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

func attach(connection dag.Connection, path string, readOnly bool) string {
	return fmt.Sprintf("attach if not exists %s as %s (read_only %t)", dag.Literal(path), dag.Quote(connection.Database), readOnly)
}

func open(ctx context.Context, source, catalog string, init []string) (*database, error) {
	connector, err := driver.NewConnector(source, nil)
	if err != nil {
		return nil, translate(ctx, err, "")
	}
	db := &database{connector: connector, locks: map[string]chan struct{}{}}
	if len(init) > 0 {
		c, err := db.connect(ctx, init)
		if err != nil {
			return nil, errors.Join(err, db.Close())
		}
		_ = c.Close() // Closing a connection that is open cannot fail.
	}
	if source == dag.InMemory {
		db.use = []string{"use " + dag.Quote(catalog)}
	}
	return db, nil
}

func (db *database) Dialect() warehouse.Dialect { return dialect{} }

func (db *database) Close() error { return db.connector.Close() }

func (db *database) Connect(ctx context.Context, options warehouse.Options) (warehouse.Conn, error) {
	c, err := db.connect(ctx, slices.Concat(db.use, options.Setup, []string{"set TimeZone = " + dag.Literal(options.Zone.String())}))
	if err != nil {
		return nil, err
	}
	c.options = options
	return c, nil
}

func (db *database) connect(ctx context.Context, setup []string) (*conn, error) {
	opened, err := db.connector.Connect(ctx)
	if err != nil {
		return nil, translate(ctx, err, "")
	}
	c := &conn{db: db, driver: opened.(*driver.Conn), held: map[string]chan struct{}{}} //nolint:forcetypeassert // The connector makes no other.
	for _, sql := range setup {
		if _, err := c.run(ctx, sql, 0); err != nil {
			return nil, errors.Join(err, c.Close())
		}
	}
	return c, nil
}

// lock is the table's lock: whoever has sent to it holds it, and senders are served in order.
func (db *database) lock(key string) chan struct{} {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.locks[key] == nil {
		db.locks[key] = make(chan struct{}, 1)
	}
	return db.locks[key]
}
