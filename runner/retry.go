package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"orchestrator/dag"
	"orchestrator/dag/load"
	"orchestrator/runner/history"
	"orchestrator/runner/materialize"
)

// ErrSucceeded is why a run that left nothing undone is not retried.
var ErrSucceeded = errors.New("succeeded, so there is nothing to retry")

// errOvertaken ends a retry that was asked for at the same moment as another of the same run.
var errOvertaken = errors.New("is already retried")

// LastRetry is the run from which a retry of this one goes on, so that nothing is done twice: the last
// in its chain of retries, or itself. Of several retries of one run only the first does any work.
func LastRetry(ctx context.Context, store *history.Store, run history.Run) (history.Run, error) {
	chain, err := ancestry(ctx, store, run.ID)
	if err != nil {
		return run, err
	}
	run = chain[len(chain)-1]
	retries, err := store.Retries(ctx, run.ID)
	for _, retry := range retries {
		if retry.RetryOf == run.ID {
			run = retry
		}
	}
	return run, err
}

// ancestry lists a run, the run that it retried, and so on, as far as the history still has them.
func ancestry(ctx context.Context, store *history.Store, id int64) (chain []history.Run, err error) {
	for len(chain) == 0 || id != 0 {
		run, err := store.Run(ctx, id)
		if errors.Is(err, history.ErrNoRun) && len(chain) > 0 {
			break
		} else if err != nil {
			return nil, err
		}
		chain, id = append(chain, run), run.RetryOf
	}
	return chain, nil
}

// RetryRequest does again what run, which LastRetry gives, left undone, with its time, windows and vars.
// The vars given here go over the run's.
func RetryRequest(run history.Run, vars ...dag.Field) (Request, error) {
	if run.Status == history.Success {
		return Request{}, fmt.Errorf("run %d %w", run.ID, ErrSucceeded)
	} else if !run.Status.Finished() {
		return Request{}, fmt.Errorf("run %d is still %s", run.ID, run.Status)
	}
	r, err := RequestOf(run)
	for _, name := range r.Withheld {
		if _, given := dag.Fields(vars).Get(name); !given {
			return r, fmt.Errorf("the var %s of run %d held a secret, so it was not stored: give it again, with orchestrator retry --vars", name, run.ID)
		}
	}
	r.Trigger, r.Schedule, r.RetryOf, r.Vars, r.Withheld = history.Retry, "", run.ID, r.Vars.With(vars), nil
	return r, err
}

// checkFirst refuses a stored retry unless it is the first of its run.
func checkFirst(ctx context.Context, store *history.Store, retry history.Run) error {
	if retry.RetryOf == 0 || retry.ID == 0 {
		return nil
	}
	retries, err := store.Retries(ctx, retry.RetryOf)
	if len(retries) > 0 && retries[0].ID != retry.ID {
		return fmt.Errorf("run %d %w, by run %d", retry.RetryOf, errOvertaken, retries[0].ID)
	}
	return err
}

// leftover is what a run left undone of one node. Without windows it is the whole node.
type leftover struct {
	windows []dag.Window
}

// readLeftover finds, by node ID, what the retried run did not finish. It is nil if the request is no
// retry, or retries a run that never got as far as choosing its nodes.
func readLeftover(ctx context.Context, p *load.Pipeline, store *history.Store, request Request) (left map[string]leftover, err error) {
	if request.RetryOf == 0 {
		return nil, nil
	}
	chain, err := ancestry(ctx, store, request.RetryOf)
	if err != nil {
		return nil, err
	}
	// placed is the run that says where the work belongs: the last that did any, or else the first.
	var placed history.Run
	// A retry that was stopped early knows less than the run before it, so each is asked in turn.
	for _, run := range chain {
		if left == nil && run.Warehouse != "" {
			placed = run
		}
		attempts, err := store.Attempts(ctx, run.ID)
		if err != nil {
			return nil, err
		}
		earlier := unfinished(attempts, p.Zone)
		if left == nil && len(attempts) > 0 {
			left = earlier
		}
		for node, now := range left {
			if now.windows == nil {
				left[node] = earlier[node]
			}
		}
	}
	if now := DescribeWarehouse(p); placed.Warehouse != "" && placed.Warehouse != now {
		return nil, dag.Errorf(dag.Pos{}, "run %d was on %s, and this is %s", placed.ID, placed.Warehouse, now).
			WithHint("pass the same --warehouse as that run, or start a new run")
	}
	return left, nil
}

// leftOf keeps the nodes that are left to do.
func leftOf(nodes []*dag.Model, left map[string]leftover) []*dag.Model {
	return slices.DeleteFunc(slices.Clone(nodes), func(m *dag.Model) bool { _, is := left[m.ID]; return !is })
}

func unfinished(attempts []history.Attempt, zone *time.Location) map[string]leftover {
	left := map[string]leftover{}
	for i, a := range attempts {
		isLast := i+1 == len(attempts) || attempts[i+1].NodeID != a.NodeID || !attempts[i+1].WindowStart.Equal(a.WindowStart)
		node, nodeLeft := left[a.NodeID]
		switch {
		case !isLast || a.Status.OK():
		case a.WindowStart.IsZero():
			left[a.NodeID] = leftover{}
		case nodeLeft:
			left[a.NodeID] = leftover{append(node.windows, dag.Window{Start: a.WindowStart.In(zone), End: a.WindowEnd.In(zone)})}
		}
	}
	return left
}

// failedWindows lists the model's windows in span whose latest attempt failed or was cut short.
func (e *execution) failedWindows(ctx context.Context, m *dag.Model, span dag.Window) ([]dag.Window, error) {
	windows, err := materialize.Period(m).Covering(span)
	if err != nil || e.Store == nil {
		return []dag.Window{}, err
	}
	attempts, err := e.Store.WindowAttempts(ctx, m.ID, dag.Window{Start: windows[0].Start, End: windows[len(windows)-1].End})
	failed := map[dag.Window]bool{}
	for _, a := range attempts {
		first, _ := slices.BinarySearchFunc(windows, a.WindowStart, func(w dag.Window, at time.Time) int { return w.Start.Compare(at) })
		for i := first; i < len(windows) && windows[i].Start.Before(a.WindowEnd) && !a.StartedAt.IsZero(); i++ {
			failed[windows[i]] = a.Status.Finished() && !a.Status.OK()
		}
	}
	return slices.DeleteFunc(windows, func(w dag.Window) bool { return !failed[w] }), err
}
