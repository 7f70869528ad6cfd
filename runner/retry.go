package runner

import (
	"context"
	"errors"
	"slices"
	"time"

	"orchestrator/dag"
	"orchestrator/runner/history"
	"orchestrator/runner/materialize"
)

// leftover is what a run left undone of one node. Without windows it is the whole node.
type leftover struct {
	windows []dag.Window
}

// readLeftover finds, by node ID, what the retried run did not finish. It is nil if the request is no
// retry, or retries a run that never got as far as choosing its nodes.
func (e *execution) readLeftover(ctx context.Context) (map[string]leftover, error) {
	var left map[string]leftover
	// A retry that was stopped early knows less than the run before it, so each is asked in turn.
	for id := e.request.RetryOf; id != 0; {
		run, err := e.Store.Run(ctx, id)
		if errors.Is(err, history.ErrNoRun) && id != e.request.RetryOf {
			break
		} else if err != nil {
			return nil, err
		}
		if now := e.Pipeline.Connection.String(); left == nil && run.Counts.Total > 0 && run.Warehouse != now {
			return nil, dag.Errorf(dag.Pos{}, "run %d was on %s, and this is %s", run.ID, run.Warehouse, now).WithHint("pass the same --warehouse as that run")
		}
		attempts, err := e.Store.Attempts(ctx, id)
		if err != nil {
			return nil, err
		}
		earlier := unfinished(attempts, e.Pipeline.Zone)
		if left == nil && len(attempts) > 0 {
			left = earlier
		}
		for node, now := range left {
			if now.windows == nil {
				left[node] = earlier[node]
			}
		}
		id = run.RetryOf
	}
	return left, nil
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
