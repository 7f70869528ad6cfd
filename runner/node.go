package runner

import (
	"context"
	"math/rand/v2"
	"time"

	"orchestrator/dag"
	"orchestrator/runner/history"
	"orchestrator/runner/materialize"
	"orchestrator/runner/warehouse"
)

// slowFrom is the past duration from which a query is worth a parallel plan.
const slowFrom = 250 * time.Millisecond

func isTransient(err error) bool {
	cause := warehouse.CauseOf(err)
	return cause == warehouse.Transient || cause == warehouse.Disconnected
}

// backoff is the wait after the given try: it doubles from a quarter of a second to half a minute.
func backoff(try int) time.Duration {
	wait := min(250*time.Millisecond<<min(try-1, 7), 30*time.Second)
	return wait + rand.N(wait/2)
}

// runNode builds one node, trying again after a transient error unless something may have been committed.
func (e *execution) runNode(ctx context.Context, slot int) history.Status {
	node := e.result(slot)
	left := e.leftover.nodes[node.NodeID]
	for retries, again := 0, false; ; node.Number++ {
		node.Status, node.StartedAt = history.Running, e.runner.now()
		e.report(node, false)
		windows := &windowLog{execution: e, node: node}
		var result materialize.Result
		err := dag.Guard(func() (err error) {
			result, err = e.attempt(ctx, node.Model, windows, left, again || retries > 0)
			return err
		})
		if len(windows.planned) > 0 { // An attempt that failed sooner says nothing of which are left.
			left = windows.unfinished()
		}
		ended := e.settle(ctx, node, result, err)
		ended.Windows = len(windows.planned)
		stale := !again && warehouse.CauseOf(err) == warehouse.Stale && node.Kind != dag.Operation
		retry := ctx.Err() == nil && !result.Published && (stale || isTransient(err) && retries < e.Pipeline.Config.Retries)
		if e.report(ended, !retry); !retry {
			return ended.Status
		}
		if again = again || stale; !stale {
			retries++
			e.log.WarnContext(ctx, "trying again after: "+dag.FirstLine(ended.Message), nodeKey, node.Name)
			_ = warehouse.Pause(ctx, backoff(retries)) // If it is cut short, the next attempt ends as cancelled.
		}
	}
}

// attempt builds or verifies a node once. only, unless empty, is the windows that are still to do.
func (e *execution) attempt(ctx context.Context, m *dag.Model, log *windowLog, only []dag.Window, again bool) (result materialize.Result, err error) {
	job, err := e.job(ctx, m)
	if err != nil {
		return result, err
	}
	job.Again = again
	job.Windows.Planned, job.Windows.Borrow = log.plan, e.borrow
	job.Windows.Starting = func(w dag.Window) func(materialize.Result, error) { return log.start(ctx, w) }
	// A rebuild from only some windows would drop the others, so it starts over.
	if rebuilds := (job.FullRefresh || m.Config.FullRefresh == dag.Yes) && !m.Protected(); len(only) > 0 && !rebuilds {
		job.Windows.Only = only
	}
	return e.perform(ctx, job)
}

// perform does a job on a connection of its own.
func (e *execution) perform(ctx context.Context, job materialize.Job) (result materialize.Result, err error) {
	err = e.pool.with(ctx, func(conn warehouse.Conn) (_ bool, err error) {
		switch job.Conn = conn; {
		case job.Model.Resource == resourceHook:
			result, err = materialize.RunScript(ctx, job, job.Model.Script, e.outcomes())
		case e.request.Command == Verify:
			result, err = materialize.Verify(ctx, job, e.request.IgnoreColumns)
			result.Tainted = true
		default:
			result, err = materialize.Build(ctx, job)
		}
		return !result.Tainted, err
	})
	return result, err
}

// job is what the request asks of one node, less the connection.
func (e *execution) job(ctx context.Context, m *dag.Model) (job materialize.Job, err error) {
	request, zone := e.request, e.Pipeline.Zone
	job = materialize.Job{
		Site: e.site, Model: m, FullRefresh: request.FullRefresh, StoreFailures: request.StoreFailures, DryRun: e.recorder == nil,
		CaptureTime: e.captureTime(), Slow: e.durations[m.ID] >= slowFrom,
		Windows: materialize.Windows{Batch: request.Batch, FailFast: request.FailFast, Missing: request.Redo == RedoMissing},
	}
	if !request.From.IsZero() {
		job.Windows.Range = dag.Window{Start: request.From.In(zone), End: request.To.In(zone)}
	}
	if request.Command != Backfill {
		return job, nil
	}
	job.Windows.Backfill = Backfillable(m)
	// Such a model never looks at old rows again, and a backfill has just changed some.
	job.FullRefresh = m.Kind == dag.Aggregate && m.Config.Aggregate.AppendOnly && !m.Protected()
	if request.Redo == RedoFailed && job.Windows.Backfill {
		job.Windows.Only, err = e.failedWindows(ctx, m, job.Windows.Range)
	}
	return job, err
}

// borrow lends a model's windows a worker that is idle.
func (e *execution) borrow(ctx context.Context) (warehouse.Conn, func(reusable bool)) {
	select {
	case e.workers <- struct{}{}:
	default:
		return nil, nil
	}
	conn, err := e.pool.get(ctx)
	if err != nil { // The model goes on with the connections that it has.
		<-e.workers
		return nil, nil
	}
	return conn, func(reusable bool) {
		e.pool.put(conn, reusable)
		<-e.workers
	}
}
