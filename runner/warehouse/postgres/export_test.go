package postgres

import (
	"time"

	"orchestrator/runner/warehouse"
)

// SetPatience shortens the time for which a connection's exclusive statements try for their locks.
func SetPatience(c warehouse.Conn, patience time.Duration) {
	c.(*conn).server.patience = patience //nolint:forcetypeassert // A test passes no other.
}
