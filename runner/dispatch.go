package runner

import (
	"cmp"
	"container/heap"
	"context"
	"errors"

	"orchestrator/dag"
	"orchestrator/runner/history"
)

var errFailFast = errors.New("another node failed, and --fail-fast is set")

// dispatch runs each task once those before it are done, on as many workers as there are threads. A
// failure skips what follows it and nothing else; a blocker given here skips everything.
func (e *execution) dispatch(ctx context.Context, tasks []task, blocker string) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var ready readyTasks
	var release func(t *task)
	pass := func(t *task) {
		for _, next := range t.next {
			next.blocker = cmp.Or(next.blocker, t.blocker)
			if next.waiting--; next.waiting == 0 {
				release(next)
			}
		}
	}
	release = func(t *task) {
		switch {
		case t.slot < 0:
			pass(t)
		case t.blocker != "":
			e.skip(t.slot, t.blocker, t.blocker+" failed")
			pass(t)
		default:
			e.markReady(t.slot)
			heap.Push(&ready, t)
		}
	}
	var roots []*task
	for i := range tasks {
		if tasks[i].blocker = blocker; tasks[i].waiting == 0 {
			roots = append(roots, &tasks[i])
		}
	}
	for _, root := range roots {
		release(root)
	}

	done := make(chan *task)
	for running := 0; running > 0 || len(ready) > 0 && ctx.Err() == nil; {
		workers, stopped := e.workers, ctx.Done()
		if len(ready) == 0 || ctx.Err() != nil {
			workers, stopped = nil, nil
		}
		select {
		case <-stopped:
		case workers <- struct{}{}:
			t, _ := heap.Pop(&ready).(*task)
			running++
			go func() {
				if e.runNode(ctx, t.slot) == history.Failed {
					t.blocker = t.model.Label()
				}
				done <- t
			}()
		case t := <-done:
			running--
			<-e.workers
			if pass(t); t.blocker != "" && e.request.FailFast {
				stop(errFailFast)
			}
		}
	}
}

// runInTurn runs hooks one after the other, and returns the name of the one that failed, if any.
func (e *execution) runInTurn(ctx context.Context, hooks []*dag.Model, slots map[*dag.Model]int, blocker string) string {
	for _, hook := range hooks {
		switch {
		case ctx.Err() != nil:
		case blocker != "":
			e.skip(slots[hook], blocker, blocker+" failed")
		case e.runNode(ctx, slots[hook]) == history.Failed:
			blocker = hook.Name
		}
	}
	return blocker
}
