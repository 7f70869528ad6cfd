package materialize

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"orchestrator/dag"
	"orchestrator/dag/sqltext"
	"orchestrator/runner/warehouse"
)

func (b *build) add(steps ...Step) { b.pending = append(b.pending, steps...) }

// run executes the pending steps, in as few batches as their conditions and checks allow. It is the only
// way to a write, so the protection check here covers every plan.
func (b *build) run(ctx context.Context) error {
	steps := b.pending
	b.pending = nil
	if err := b.checkProtection(steps); err != nil {
		return err
	}
	var batch []Step
	for _, step := range steps {
		if mustWait(batch, step) {
			if err := b.send(ctx, batch); err != nil {
				return err
			}
			batch = nil
		}
		var err error
		switch {
		case !b.DryRun && !b.holds(step.When):
		case step.hook != nil:
			err = b.runHook(ctx, step)
		case step.load != nil:
			err = b.runLoad(ctx, step)
		case step.SQL != "":
			batch = append(batch, step)
		}
		if err != nil {
			return err
		}
	}
	return b.send(ctx, batch)
}

// ask runs the pending steps and then a query of one row. A dry run only lists it, and gives NULLs.
func (b *build) ask(ctx context.Context, purpose string, selected []string, from string) ([]any, error) {
	row := make([]any, len(selected))
	b.add(Step{Purpose: purpose, SQL: "select " + commas(selected) + "\nfrom " + from, answer: row})
	return row, b.run(ctx)
}

// mustWait reports whether next needs the results of the batch before it can be sent.
func mustWait(batch []Step, next Step) bool {
	if len(batch) == 0 {
		return false
	}
	last := batch[len(batch)-1]
	if next.hook != nil || next.load != nil || next.When != "" {
		return true
	}
	isProbe := func(s Step) bool { return s.refuses != "" || s.answer != nil }
	return isProbe(last) && !isProbe(next)
}

func (b *build) holds(c Condition) bool {
	switch c {
	case emptyBatch:
		return b.counts[staged] == 0
	case manyRows:
		return b.counts[inserted] >= manyRowsFrom
	default:
		return true
	}
}

func (b *build) send(ctx context.Context, batch []Step) error {
	if len(batch) == 0 || b.DryRun {
		b.result.Steps = append(b.result.Steps, batch...)
		return nil
	}
	statements := make([]warehouse.Statement, len(batch))
	for i, step := range batch {
		statements[i] = warehouse.Statement{SQL: step.SQL, Exclusive: step.exclusive}
	}
	results, err := b.Conn.Batch(ctx, statements)
	reached := batch[:min(len(results)+1, len(batch))]
	b.result.Steps = append(b.result.Steps, reached...)
	lost, _ := errors.AsType[*warehouse.Error](err)
	for i, step := range batch {
		// Once the connection is lost, any statement that was sent may have run. Only a transaction's go together.
		sent := i == len(results) || b.traits.Transactions && lost != nil && !lost.Last
		if step.publishes && (i < len(results) || sent && warehouse.CauseOf(err) == warehouse.Disconnected) {
			b.result.Published = true
		}
	}
	for i, rows := range results {
		if err := b.absorb(batch[i], rows); err != nil {
			return err
		}
	}
	if why := reached[len(reached)-1].explains; err != nil && why != "" {
		return fmt.Errorf("%s: %w", why, err)
	}
	return err
}

func (b *build) absorb(step Step, rows *dag.Rows) error {
	if step.refuses != "" && len(rows.Values) > 0 {
		b.result.Sample = rows
		return errors.New(strings.Replace(step.refuses, rowsMark, listRows(rows), 1))
	}
	if step.answer != nil {
		copy(step.answer, rows.Values[0])
	}
	for i, c := range step.counts {
		n := rows.Affected
		if len(rows.Values) > 0 {
			n = wholeNumber(rows.Values[0][i])
		}
		b.counts[c] += max(n, 0)
		b.result.Counted = true
	}
	return nil
}

// rowsMark stands for the offending rows in Step.refuses.
const rowsMark = "\x00rows"

func listRows(rows *dag.Rows) string {
	listed := make([]string, len(rows.Values))
	for i, row := range rows.Values {
		cells := make([]string, len(row))
		for j, value := range row {
			cells[j] = rows.Columns[j].Name + "=" + dag.Text(value)
		}
		listed[i] = "(" + strings.Join(cells, ", ") + ")"
	}
	return strings.Join(listed, ", ")
}

func wholeNumber(value any) int64 {
	if n, ok := value.(int64); ok {
		return n
	}
	n, _ := strconv.ParseFloat(dag.Text(value), 64) // NULL, as from a sum of no rows, counts as none.
	return int64(n)
}

func (b *build) runHook(ctx context.Context, step Step) error {
	statements, err := b.scope.Statements(ctx, step.hook)
	if err != nil && b.DryRun && ctx.Err() == nil {
		statements, err = []string{"-- It cannot be rendered before the build: " + dag.FirstLine(err.Error())}, nil
	}
	for _, sql := range statements {
		if err != nil {
			break
		}
		b.result.Steps = append(b.result.Steps, Step{Purpose: step.Purpose, SQL: sql})
		if !b.DryRun {
			b.result.Published = b.result.Published || step.publishes
			_, err = b.Conn.Query(ctx, sql, 1)
			b.session.RanSQL = true
			if !step.publishes {
				b.followHook(sql)
			}
		}
	}
	return err
}

// followHook notices a hook that ends the build's transaction, as dbt projects do before a VACUUM. What
// came before it is then published.
func (b *build) followHook(sql string) {
	for _, statement := range sqltext.Split(sql) {
		var words []sqltext.Token
		for token := range sqltext.Tokens(statement) {
			if words = append(words, token); len(words) == 2 {
				break
			}
		}
		switch first := words[0]; {
		case first.Is("commit"), first.Is("end"), first.Is("rollback") && !words[len(words)-1].Is("to"):
			b.result.Published, b.adrift = true, true
		case first.Is("begin"), first.Is("start"):
			b.adrift = false
		}
	}
}

func (b *build) runLoad(ctx context.Context, step Step) error {
	b.result.Steps = append(b.result.Steps, step)
	if b.DryRun {
		return nil
	}
	n, err := b.Conn.Load(ctx, step.load.into, step.load.columns, step.load.csv)
	if err != nil {
		return err
	}
	return b.absorb(step, &dag.Rows{Affected: n})
}
