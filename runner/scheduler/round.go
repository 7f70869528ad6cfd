package scheduler

import (
	"context"
	"slices"
	"time"

	"orchestrator/dag"
	"orchestrator/dag/load"
	"orchestrator/runner/history"
)

// A round is one decision about a pipeline. It only changes the agenda and itself: its alerts are sent,
// and its outcomes counted, once the agenda has been stored.
type round struct {
	*history.Agenda
	now       time.Time
	schedules []*schedule
	// options and warehouse say how and where the server builds.
	options   load.Options
	warehouse string
	secrets   *dag.Secrets

	alerts []alert
	ticks  []tickOutcome
}

func (r *round) schedule(name string) *schedule {
	if i := slices.IndexFunc(r.schedules, func(c *schedule) bool { return c.Name == name }); i >= 0 {
		return r.schedules[i]
	}
	return nil
}

func (r *round) waiting(schedule string) (runs []history.Run) {
	for _, run := range r.Open {
		if run.Schedule == schedule && run.Status == history.Queued {
			runs = append(runs, run)
		}
	}
	return runs
}

// decide plays rounds, each in one transaction on the history, until every ended run has been reviewed.
func (p *pipeline) decide(ctx context.Context, change func(*round)) error {
	for ; len(p.stranded) > 0; p.stranded = p.stranded[1:] {
		if err := p.store.Abandon(ctx, p.stranded[0]); err != nil {
			return err
		}
	}
	if p.s.othersRun(p, p.agenda.Open) {
		if err := p.store.Recover(ctx); err != nil {
			return err
		}
	}
	for {
		var loaded loadStatus
		r := &round{schedules: p.schedules, options: p.s.options.Load}
		agenda, err := p.store.Amend(ctx, func(agenda *history.Agenda) error {
			loaded = p.source.status() // Only now is it as new as the runs that a broken load has failed.
			r.Agenda, r.now, r.warehouse, r.secrets = agenda, p.s.Now(), loaded.warehouse, loaded.secrets
			if loaded.revision != p.reviewedLoad {
				r.reviewLoad(loaded.err)
			}
			return p.play(r, change)
		})
		if err != nil {
			return err
		}
		p.report(r)
		p.agenda, p.reviewedLoad = history.Agenda{Schedules: agenda.Schedules, Open: agenda.Open}, loaded.revision
		if len(agenda.Ended) < history.ReviewBatch {
			return nil
		}
		change = nil
	}
}

func (p *pipeline) play(r *round, change func(*round)) error {
	if change != nil {
		change(r)
	}
	if p.configured {
		r.forgetRemoved()
	}
	if p.s.isStopping() { // The ticks of a drain are left to the next server's catch-up.
		r.reviewRuns()
		return nil
	}
	for _, c := range r.schedules {
		if err := r.claimTicks(c); err != nil {
			return err
		}
	}
	r.reviewRuns()
	if len(r.Ended) < history.ReviewBatch { // Otherwise the success that it is owed may be in the next batch.
		for _, c := range r.schedules {
			r.reviewLateness(c)
		}
	}
	return nil
}

// report counts, logs and sends what a stored round has decided.
func (p *pipeline) report(r *round) {
	for _, tick := range r.ticks {
		p.s.metrics.countTicks(p.name, tick)
		if tick.outcome != "queued" {
			p.s.log.Warn("ticks "+tick.outcome, "pipeline", p.name, "schedule", tick.schedule, "count", tick.count)
		}
	}
	for _, run := range r.Ended {
		p.s.metrics.count(run.Run)
	}
	for _, a := range r.alerts {
		if a.Event == load.Late {
			p.s.log.Warn("schedule is late", "pipeline", p.name, "schedule", a.Schedule)
		}
		p.send(a)
	}
}
