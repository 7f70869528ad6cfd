package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"orchestrator/dag"
	"orchestrator/runner"
	"orchestrator/runner/history"
)

// How much of a run one page shows.
const (
	nodesPerPage  = 200
	failuresShown = 10
	attemptsShown = 100
	logShown      = 200
)

// tally counts nodes or windows by status.
type tally map[history.Status]int

func (t tally) total() (n int) {
	for _, count := range t {
		n += count
	}
	return n
}

func (t tally) done() int { return t[history.Success] + t[history.Warned] + t[history.NoOp] }

// talliesByNode has each node's windows under its ID, and the run's nodes under "".
func talliesByNode(tallies []history.Tally) map[string]tally {
	byNode := map[string]tally{}
	for _, t := range tallies {
		if byNode[t.NodeID] == nil {
			byNode[t.NodeID] = tally{}
		}
		byNode[t.NodeID][t.Status] = t.Count
	}
	return byNode
}

// nodeStatuses is in the order in which they matter.
func nodeStatuses() []history.Status {
	return []history.Status{
		history.Failed, history.Interrupted, history.Warned, history.Running, history.Cancelled, history.Skipped,
		history.Queued, history.Success, history.NoOp,
	}
}

// node is one node's part in a run. The embedded attempt is its last.
type node struct {
	history.Attempt
	Attempts []history.Attempt
	// Cause is the attempt that holds the evidence: that at the first window that failed, or else the last.
	Cause history.Attempt
	Text  history.Text
}

func openNode(ctx context.Context, p pipeline, run int64, id string, limit int) (n node, err error) {
	if n.Attempts, err = p.Store.NodeAttempts(ctx, run, id, limit); err != nil {
		return n, err
	}
	if len(n.Attempts) == 0 {
		return n, refuse(http.StatusNotFound, "run %d has no model %q", run, id)
	}
	var window history.Attempt
	for _, a := range n.Attempts {
		if a.WindowStart.IsZero() {
			n.Attempt = a
		} else if window.Number == 0 || a.WindowStart.Equal(window.WindowStart) {
			window = a
		}
	}
	if n.Cause = n.Attempt; n.Status == history.Failed && window.Status == history.Failed {
		n.Cause = window
	}
	n.Text, err = p.Store.Text(ctx, cmp.Or(n.Cause.TextID, window.TextID))
	return n, err
}

// place is the file, with the failing line if that is known.
func (n node) place() string {
	if n.Cause.FileLine > 0 {
		return n.File + ":" + strconv.Itoa(n.Cause.FileLine)
	}
	return n.File
}

// refused is the SQL that failed and the line at fault, or zero. If that line is in the model's own query,
// the statement around the query is left out, so that lines count much as in the model's file.
func (n node) refused() (sql string, line int) {
	before, _, found := strings.Cut(n.Cause.FailedSQL, n.Text.SQL)
	line = n.Cause.FailedLine - strings.Count(before, "\n")
	if found && n.Text.SQL != "" && line >= 1 && line <= 1+strings.Count(n.Text.SQL, "\n") {
		return n.Text.SQL, line
	}
	return n.Cause.FailedSQL, n.Cause.FailedLine
}

// script is a plan as one text, with each step's purpose as a comment.
func script(steps []history.Step) string {
	var text strings.Builder
	for _, step := range steps {
		text.WriteString("-- " + step.Purpose)
		if step.When != "" {
			text.WriteString(" (" + step.When + ")")
		}
		if step.Destroys {
			text.WriteString(": removes rows")
		}
		text.WriteString("\n" + strings.TrimSpace(step.SQL) + ";\n\n")
	}
	return text.String()
}

// hasPage is false for a run's own hooks, which are not in the graph.
func (n node) hasPage() bool { return n.Kind != dag.Operation || !strings.Contains(n.Name, "-on-run-") }

func (n node) isTest() bool { return n.Kind == dag.Test || n.Kind == dag.UnitTest }

type runView struct {
	pipeline
	Run     history.Run
	Request runner.Request
	// Retries is those of the run and of its retries, oldest first.
	Retries  []history.Run
	Failures []node
	// Opened is the node that the reader asked about, if any.
	Opened  *node
	Tallies map[string]tally
	// Rows is the page numbered Page, from 1, of the nodes that stand at Only, or of all.
	Rows []history.Attempt
	Only history.Status
	Page int
	Log  []history.Line
}

func (s *server) showRun(w http.ResponseWriter, r *http.Request, p pipeline, run history.Run) error {
	ctx := r.Context()
	v := runView{pipeline: p, Run: run, Only: history.Status(r.FormValue("status")), Page: pageNumber(r)}
	var errs [6]error
	var tallies []history.Tally
	var failed []history.Attempt
	v.Request, errs[0] = runner.RequestOf(run)
	v.Retries, errs[1] = p.Store.Retries(ctx, run.ID)
	v.Log, errs[2] = p.Store.Log(ctx, run.ID, logShown)
	v.Rows, errs[3] = p.Store.Outcomes(ctx, run.ID, v.Only, (v.Page-1)*nodesPerPage, nodesPerPage)
	tallies, errs[4] = p.Store.Tallies(ctx, run.ID)
	if v.Tallies = talliesByNode(tallies); v.Tallies[""][history.Failed] > 0 {
		failed, errs[5] = p.Store.Outcomes(ctx, run.ID, history.Failed, 0, failuresShown)
	}
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	// A test that only reports comes after what stopped the build.
	slices.SortStableFunc(failed, func(a, b history.Attempt) int {
		return cmp.Compare(rank(a.Kind == dag.Test), rank(b.Kind == dag.Test))
	})
	for _, a := range failed {
		n, err := openNode(ctx, p, run.ID, a.NodeID, attemptsShown)
		if err != nil {
			return err
		}
		v.Failures = append(v.Failures, n)
	}
	if id := r.FormValue("node"); id != "" {
		n, err := openNode(ctx, p, run.ID, id, attemptsShown)
		if err != nil {
			return err
		}
		v.Opened = &n
	}
	f := frame{Title: fmt.Sprintf("%s: %s #%d", capital(run.Status), p.Name, run.ID)}
	if unfinished(run) || slices.ContainsFunc(v.Retries, unfinished) {
		f.Refresh = pace(true)
	}
	return s.render(w, r, http.StatusOK, f, runPage(v))
}

// rank sorts false before true.
func rank(b bool) int {
	if b {
		return 1
	}
	return 0
}

func pageNumber(r *http.Request) int {
	page, _ := strconv.ParseInt(r.FormValue("page"), 10, 32) // What is not a number means the first.
	return max(int(page), 1)
}

func (v runView) path() string { return runPath(v.Name, v.Run.ID) }

// listed is how many nodes the filter lets through.
func (v runView) listed() int {
	if v.Only != "" {
		return v.Tallies[""][v.Only]
	}
	return v.Tallies[""].total()
}

func (v runView) retryLabel() string {
	switch {
	case v.Request.Command == runner.Backfill:
		return "Resume backfill"
	case len(v.Failures) > 0:
		return "Retry what failed"
	case v.Tallies[""].done() > 0:
		return "Run what is left"
	}
	return "Run again"
}

// gantt places the span from start to end, or to now, on the run's time line.
func (v runView) gantt(start, end time.Time) (x, width string) {
	whole := float64(v.ran(v.Run))
	offset := min(float64(v.elapsed(v.Run.StartedAt, start)), whole*0.995)
	return percent(offset, whole), percent(max(float64(v.elapsed(start, end)), whole*0.005), whole)
}
