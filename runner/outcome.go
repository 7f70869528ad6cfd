package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"orchestrator/dag"
	"orchestrator/dag/files"
	"orchestrator/runner/history"
	"orchestrator/runner/materialize"
	"orchestrator/runner/warehouse"
)

// settle turns what came of a build into the attempt's record.
func (e *execution) settle(ctx context.Context, node NodeResult, result materialize.Result, err error) NodeResult {
	redact := e.Pipeline.Secrets.Redact
	node.FinishedAt, node.Status, node.Mode = e.runner.now(), history.Success, string(result.Mode)
	node.Reason, node.Notes = redact(result.Reason), each(result.Notices, redact)
	node.Text = history.Text{SQL: redact(result.Query), Steps: e.steps(result.Plan)}
	if result.Sample != nil {
		node.Sample = append(node.Sample, each(result.Sample.Columns, func(c dag.TypedColumn) string { return redact(c.Name) }))
		for _, row := range result.Sample.Values {
			node.Sample = append(node.Sample, each(row, func(value any) string { return clip(redact(dag.Text(value))) }))
		}
	}
	cause := context.Cause(ctx)
	switch {
	case err != nil && cause != nil && !errors.Is(cause, errTimeout):
		node.Status, node.Message = history.Cancelled, "cancelled"
	case err != nil && cause != nil:
		node.Status, node.Message = history.Failed, cause.Error()
	case err != nil:
		node.Status, node.Message = history.Failed, redact(err.Error())
		e.locate(&node, result, err)
		if result.Published && warehouse.CauseOf(err) == warehouse.Disconnected {
			node.Message += "\nThe change may have been committed, so it was not tried again."
		}
	case result.Mode == materialize.Nothing:
		node.Status, node.Message = history.NoOp, node.Reason
	case node.Model.IsTest() || e.request.Command == Verify:
		node.Verdict, node.Rows, node.Message = true, result.Failures, redact(result.Summary)
		if result.Verdict == materialize.Fail || result.Verdict == materialize.Warn && e.request.WarnError {
			node.Status = history.Failed
		} else if result.Verdict == materialize.Warn {
			node.Status = history.Warned
		}
		if node.Message == "" && node.Status != history.Success {
			node.Message = dag.Count(result.Failures, "failing row")
		}
	default:
		node.Inserted, node.Updated, node.Deleted, node.Unchanged = result.Inserted, result.Updated, result.Deleted, result.Unchanged
		if node.Message = redact(summarize(result)); result.Counted {
			node.Rows = result.Inserted + result.Updated
		}
	}
	return node
}

func (e *execution) steps(plan materialize.Plan) []history.Step {
	return each(plan.Steps, func(s materialize.Step) history.Step {
		return history.Step{Purpose: s.Purpose, SQL: e.Pipeline.Secrets.Redact(s.SQL), When: string(s.When), Destroys: s.Destroys != materialize.NoLoss}
	})
}

func summarize(r materialize.Result) string {
	var parts []string
	if r.Summary != "" {
		parts = append(parts, r.Summary)
	}
	switch {
	case !r.Counted:
	case r.Mode == materialize.Mode(dag.Merge):
		parts = append(parts, fmt.Sprintf("%d inserted, %d updated, %d unchanged", r.Inserted, r.Updated, r.Unchanged))
	case r.Mode == materialize.Mode(dag.Snapshot):
		parts = append(parts, fmt.Sprintf("%s opened, %d closed", dag.Count(r.Inserted, "version"), r.Updated))
	case r.Deleted > 0 && r.Updated == 0:
		parts = append(parts, fmt.Sprintf("%d inserted, %d deleted", r.Inserted, r.Deleted))
	default:
		parts = append(parts, dag.Count(r.Inserted+r.Updated, "row"))
	}
	return strings.Join(parts, ", ")
}

// locate finds the statement that the warehouse refused, and the line of the model's file that it points at.
func (e *execution) locate(node *NodeResult, result materialize.Result, err error) {
	refusal, ok := errors.AsType[*warehouse.Error](err)
	if !ok {
		return
	}
	node.FailedSQL, node.FailedLine = e.Pipeline.Secrets.Redact(refusal.SQL), refusal.Line
	source, readErr := files.Read(e.Pipeline.Dir, node.File)
	offending := strings.TrimSpace(refusal.Offending())
	if readErr != nil || offending == "" {
		return
	}
	// Of the file's lines that could have become this one, take the nearest to its place in the query.
	before, _, _ := strings.Cut(refusal.SQL, result.Query)
	place, best := refusal.Line-strings.Count(before, "\n"), 0
	for i, line := range strings.Split(source, "\n") {
		if couldRender(strings.TrimSpace(line), offending) && (best == 0 || abs(i+1-place) < abs(best-place)) {
			best = i + 1
		}
	}
	node.FileLine = best
}

// couldRender reports whether a template's line agrees with a rendered one up to its first placeholder and
// after its last.
func couldRender(line, rendered string) bool {
	open, end := strings.IndexAny(line, "{$"), strings.LastIndex(line, "}")
	if open < 0 || end < open {
		return line == rendered
	}
	head, tail := line[:open], line[end+1:]
	return head+tail != "" && strings.HasPrefix(rendered, head) && strings.HasSuffix(rendered, tail)
}

func abs(n int) int { return max(n, -n) }

// maxCell is how many characters of a sample's value are kept.
const maxCell = 200

func clip(text string) string {
	if runes := []rune(text); len(runes) > maxCell {
		return string(runes[:maxCell]) + "…"
	}
	return text
}
