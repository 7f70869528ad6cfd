package scheduler

import (
	"context"
	"errors"
	"slices"
	"time"

	"orchestrator/dag/load"
	"orchestrator/runner"
	"orchestrator/runner/history"
)

// A lane is a pipeline's runs that go one at a time, in order: those of one schedule, its backfills, or
// all its others. history.Store.Claim holds every server to the same lanes.
type lane struct {
	schedule string
	backfill bool
}

func laneOf(run history.Run) lane { return lane{run.Schedule, run.Command == string(runner.Backfill)} }

// readyRuns finds the first queued run of each lane that no server is working in.
func readyRuns(open []history.Run) (ready []history.Run) {
	taken := map[lane]bool{}
	for _, run := range open {
		if run.Served {
			taken[laneOf(run)] = true
		}
	}
	for _, run := range open {
		if run.Status == history.Queued && !taken[laneOf(run)] {
			ready, taken[laneOf(run)] = append(ready, run), true
		}
	}
	return ready
}

// othersRun reports whether another process has one of these runs of p.
func (s *Scheduler) othersRun(p *pipeline, open []history.Run) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(open, func(run history.Run) bool {
		return run.Status == history.Running && p.busy[laneOf(run)] != run.ID
	})
}

// withdraw starts none of p's runs until it publishes again, and reports whether any is in progress.
func (s *Scheduler) withdraw(p *pipeline) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	p.ready = nil
	return len(p.busy) > 0
}

// hasRoom keeps half the places free of backfills, so that they cannot starve schedules. Where there is
// only one place, a backfill runs beside it.
func (s *Scheduler) hasRoom(l lane) bool {
	limit := s.options.MaxRuns
	switch {
	case limit == 1 && l.backfill:
		return s.backfills == 0
	case limit == 1:
		return s.active == s.backfills
	}
	return s.active < limit && (!l.backfill || s.backfills < limit/2)
}

// dispatch starts ready runs while there is room, longest wait first. A pipeline's wait starts again
// whenever a run of it ends, so that one backlog cannot hold up the others. The caller holds s.mu.
func (s *Scheduler) dispatch() {
	for !s.stopping {
		var chosen *pipeline
		var index int
		var since time.Time
		for _, p := range s.pipelines {
			for i, run := range p.ready {
				free := !p.removed && p.busy[laneOf(run)] == 0 && s.hasRoom(laneOf(run))
				if waited := later(run.QueuedAt, p.ended); free && (chosen == nil || waited.Before(since)) {
					chosen, index, since = p, i, waited
				}
			}
		}
		if chosen == nil {
			return
		}
		run, store := chosen.ready[index], chosen.view.Store
		chosen.ready, chosen.busy[laneOf(run)] = slices.Delete(chosen.ready, index, index+1), run.ID
		chosen.queued--
		s.occupy(laneOf(run), 1)
		s.running.Go(func() { chosen.serve(store, run) })
	}
}

func (s *Scheduler) occupy(l lane, places int) {
	if s.active += places; l.backfill {
		s.backfills += places
	}
}

// serve takes a queued run to its end, unless it was cancelled or another server was quicker.
func (p *pipeline) serve(store *history.Store, run history.Run) {
	s := p.s
	claimed, err := store.Claim(s.lifetime, &run, s.Now())
	if claimed {
		s.log.Info("run started", "pipeline", p.name, "run", run.ID, "trigger", run.Trigger, "logical_time", run.LogicalTime)
		err = p.logEnd(store, run.ID, p.execute(s.runs, store, run))
	}
	if err != nil {
		p.mu.Lock()
		if p.setFault(err); claimed {
			p.stranded = append(p.stranded, run.ID)
		}
		p.mu.Unlock()
	}
	_ = p.settle(nil) // A fault is shown, logged and alerted on.
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(p.busy, laneOf(run))
	p.ended, s.worked = s.Now(), s.Now()
	s.occupy(laneOf(run), -1)
	s.dispatch()
}

// logEnd returns an error only if the run's end is not in the history.
func (p *pipeline) logEnd(store *history.Store, id int64, cause error) error {
	run, err := store.Run(p.s.lifetime, id)
	if err != nil || !run.Status.Finished() {
		return errors.Join(cause, err)
	}
	facts := []any{"pipeline", p.name, "run", id, "status", run.Status, "took", run.FinishedAt.Sub(run.StartedAt).Round(time.Millisecond)}
	if run.Status == history.Success {
		p.s.log.Info("run ended", facts...)
	} else {
		p.s.log.Warn("run ended", append(facts, "error", run.Error)...)
	}
	return nil
}

// execute loads the pipeline afresh, so that the run has the files as they are when it starts, and keeps them.
func (p *pipeline) execute(ctx context.Context, store *history.Store, run history.Run) error {
	request, err := runner.RequestOf(run)
	var loaded *load.Pipeline
	if err == nil { // A shutdown leaves the load alone, so that Execute records the run as interrupted.
		loaded, err = p.s.load(p.s.lifetime, p.dir, p.s.loadOptions(request))
	}
	if known := p.source.status().err; (err == nil) != (known == nil) { // The cause may lie outside the folder.
		p.source.reload(ctx)
	}
	if err != nil {
		return p.s.runner.Fail(ctx, store, run, err)
	}
	_, err = p.s.runner.Execute(ctx, runner.Job{Pipeline: loaded, Store: store, Run: run})
	return err
}
