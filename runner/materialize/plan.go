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
	// finds is true afterwards if the query gave a row.
	finds finding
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

// finding is something that a build learns as it runs, worded to follow "if".
type finding string

const (
	nullKeys   finding = "the batch has NULL keys"
	emptyBatch finding = "the batch is empty"
	manyRows   finding = "the table is large"
)

// manyRowsFrom is the size from which a new table gets statistics at once.
const manyRowsFrom = 10_000

// Condition is a finding or its opposite. The zero value always holds.
type Condition struct {
	finding finding
	not     bool
}

func (c Condition) String() string {
	switch {
	case c.finding == "":
		return ""
	case c.not:
		return "unless " + string(c.finding)
	}
	return "if " + string(c.finding)
}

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
