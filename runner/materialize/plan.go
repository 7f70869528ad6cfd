// Package materialize builds one model. Each kind is a file that turns the model, its query and what is
// in the warehouse into steps; one executor checks those for protection and runs them, or only lists them.
package materialize

import (
	"context"
	"io"

	"orchestrator/dag"
)

// Mode is what a build does to its table.
type Mode string

// The modes. An incremental build's mode is its dag.Strategy.
const (
	Create  Mode = "create"
	Replace Mode = "replace"
	Capture Mode = "capture"
	Check   Mode = "test"
	Script  Mode = "operation"
	Nothing Mode = "no-op"
)

// Plan is what a build does and why.
type Plan struct {
	Mode   Mode
	Reason string
	// Query is the model's compiled SQL.
	Query string
	Steps []Step
	// Notices are what a user should know about this build; Notes only say how settings were applied.
	Notices, Notes []string
}

// Step is one statement.
type Step struct {
	Purpose  string
	SQL      string
	Destroys Loss
	// When makes the step depend on what earlier ones found.
	When Condition

	// exclusive is warehouse.Statement's.
	exclusive bool
	// counts takes the columns of the result's one row or, if it has none, the rows affected.
	counts []counter
	// answer is filled with the result's one row.
	answer []any
	// refuses fails the build with this message, and the rows, if the query gives any.
	refuses string
	// explains goes before the warehouse's message if the step fails.
	explains string
	// publishes marks the step after which readers may see the change.
	publishes bool
	// hook is rendered into steps when its turn comes, as it may read what those before it did.
	hook dag.Script
	load *load
}

type load struct {
	into    dag.Relation
	columns []dag.TypedColumn
	csv     func(io.Writer) error
}

// Loss is what a step throws away.
type Loss int8

// The losses. A protected table allows only those up to ReplacesRows.
const (
	NoLoss Loss = iota
	// ReplacesRows removes rows for which the same build brings successors.
	ReplacesRows
	DropsRows
	DropsColumn
	DropsTable
)

// Condition is something that a build learns as it runs. The zero value always holds.
type Condition string

const (
	emptyBatch Condition = "if the batch is empty"
	manyRows   Condition = "if the table is large"
)

// manyRowsFrom is the size from which a new table gets statistics at once.
const manyRowsFrom = 10_000

type counter int8

const (
	staged counter = iota
	inserted
	updated
	deleted
	counters
)

// Result is a build's plan, as far as it got, and what came of it.
type Result struct {
	Plan
	Inserted, Updated, Deleted, Unchanged int64
	// Counted is false for a build that has no rows to count, such as a view's.
	Counted bool

	// Verdict and Failures are a test's. Summary, if set, says the outcome better than the counts do.
	Verdict  Verdict
	Failures int64
	Summary  string
	// Sample is some of the rows behind a failed test or a refused build.
	Sample *dag.Rows

	// Published says that readers may see a change, or that a user's SQL ran outside a transaction:
	// whatever the error, the build must not simply be tried again.
	Published bool
	// Tainted says that a user's SQL may have changed the connection's settings.
	Tainted bool
}

// Verdict is how a test came out.
type Verdict int8

// The verdicts.
const (
	Pass Verdict = iota
	Warn
	Fail
)

// planner adds the steps that bring a model's table up to date with its query.
type planner func(ctx context.Context, query string) error
