package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/go-co-op/gocron/v2"

	"orchestrator/dag/load"
	"orchestrator/runner/history"
)

const (
	// reopenEvery is how often a history that is at fault is tried again.
	reopenEvery = 15 * time.Second
	pruneEvery  = time.Hour
	// restBefore is how far off its next round must be for a pipeline to close its history meanwhile.
	restBefore = 10 * time.Second
)

// schedule is a timetable that this server follows, and has followed since a time.
type schedule struct {
	timetable
	since time.Time
	job   gocron.Job
}

// pipeline is one served folder.
type pipeline struct {
	s                   *Scheduler
	name, dir, stateDir string
	source              source
	outbox              outbox

	// mu makes rounds take turns. It is taken before Scheduler.mu, never after.
	mu     sync.Mutex
	config load.Config
	// configured says that pipeline.yml has been read without a mistake at least once.
	configured bool
	schedules  []*schedule
	agenda     history.Agenda
	store      *history.Store
	opened     os.FileInfo
	// fault is why the history cannot be used, until a round has worked again.
	fault             error
	reopenAt, pruneAt time.Time
	// stranded holds the runs that have ended, but that the history still has as running.
	stranded []int64
	// reviewedLoad is the revision of the source that a round has last seen.
	reviewedLoad int
	closed       bool

	// The rest is guarded by Scheduler.mu.
	view Pipeline
	// ready holds the first queued run of each lane that no server is working in.
	ready  []history.Run
	queued int
	busy   map[lane]int64
	// ended is when a run of it last ended in this server.
	ended time.Time
	// deadline is when it needs a round even if no file changes.
	deadline     time.Time
	watch        watch
	woken, again bool
	removed      bool
}

// wake has a round happen soon, without waiting for it.
func (p *pipeline) wake() {
	p.s.mu.Lock()
	defer p.s.mu.Unlock()
	if p.again = true; p.woken || p.s.stopping {
		return
	}
	p.woken = true
	p.s.waking.Go(func() {
		for p.takeWake() {
			p.s.settling <- struct{}{}
			_ = p.settle(nil) // A fault is shown, logged and alerted on.
			<-p.s.settling
		}
	})
}

func (p *pipeline) takeWake() bool {
	p.s.mu.Lock()
	defer p.s.mu.Unlock()
	p.woken, p.again = p.again && !p.s.stopping, false
	return p.woken
}

// settle brings the pipeline up to now: it follows pipeline.yml, claims ticks, reviews ended runs and
// starts what may start. It can be called at any time, any number of times. change may be nil.
func (p *pipeline) settle(change func(*round)) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, err := os.Stat(p.dir); p.closed || err != nil { // Opening its history would bring a removed folder back.
		p.s.withdraw(p)
		return fmt.Errorf("%w: %s", ErrNoPipeline, p.name)
	}
	ctx := p.s.lifetime
	p.configure()
	err := p.open(ctx)
	if err == nil {
		if err = p.decide(ctx, change); err == nil {
			err = p.prune(ctx)
		}
		p.setFault(err)
	}
	if idle := p.publish(); idle && p.store != nil {
		p.store.Rest()
	}
	return err
}

// configure follows pipeline.yml. One with a mistake changes nothing but the webhook, if that is right.
func (p *pipeline) configure() {
	config, err := load.ReadConfig(p.dir)
	if err != nil {
		if config.Notify.Webhook != "" {
			p.config.Notify = config.Notify
		}
		return
	}
	if config.KeepHistory != p.config.KeepHistory {
		p.pruneAt = time.Time{}
	}
	old := p.schedules
	p.config, p.configured, p.schedules = config, true, nil
	for _, entry := range config.Schedules {
		times, err := newTimetable(entry, config.Zone)
		if err != nil {
			continue // ReadConfig has checked it.
		}
		c := &schedule{timetable: times, since: p.s.Now()}
		if i := slices.IndexFunc(old, func(o *schedule) bool { return o.Name == c.Name && o.spec() == c.spec() }); i >= 0 {
			c.since, c.job = old[i].since, old[i].job
			old = slices.Delete(old, i, i+1)
		} else if !p.s.isStopping() {
			c.job, _ = p.s.wakeAt(times.next, gocron.NewTask(p.wake)) // Without a job, the patrol wakes it.
		}
		p.schedules = append(p.schedules, c)
	}
	p.removeJobs(old)
}

func (p *pipeline) removeJobs(schedules []*schedule) {
	for _, c := range schedules {
		if c.job != nil && !p.s.isStopping() {
			_ = p.s.cron.RemoveJob(c.job.ID()) // gocron may have dropped it already.
		}
	}
}

// open makes sure of a history that can be written. It opens it afresh after a fault, or if the file
// has been replaced, but never under a run.
func (p *pipeline) open(ctx context.Context) error {
	file := filepath.Join(p.stateDir, history.FileName)
	info, _ := os.Stat(file)
	same := info != nil && p.opened != nil && os.SameFile(info, p.opened)
	if same && p.fault == nil {
		return nil
	}
	if unchanged := same || info == nil && p.opened == nil; unchanged && p.fault != nil && p.s.Now().Before(p.reopenAt) {
		return p.fault
	}
	if inUse := p.s.withdraw(p); inUse && same {
		p.reopenAt = p.s.Now().Add(reopenEvery)
		return p.store.CheckWritable(ctx)
	} else if inUse {
		p.setFault(cmp.Or(p.fault, fmt.Errorf("history %s: it was removed or replaced during a run, and is opened again after it", file)))
		return p.fault
	}
	if p.store != nil {
		_ = p.store.Close() // Its fault is known.
	}
	p.store, p.agenda.Open, p.stranded = nil, nil, nil
	_, err := load.MakeStateDir(p.dir)
	if err == nil {
		p.store, err = history.Open(ctx, p.stateDir, p.name)
	}
	if err == nil {
		err = p.store.CheckWritable(ctx)
	}
	p.opened, _ = os.Stat(file)
	if err != nil {
		p.setFault(err)
	}
	return err
}

// setFault alerts from memory, as the history is what does not work.
func (p *pipeline) setFault(err error) {
	switch {
	case err != nil && p.fault == nil:
		p.s.log.Error("pipeline cannot use its history", "pipeline", p.name, "error", err)
		p.send(alert{Event: load.Failure, summary: "cannot use its history, and runs nothing", Error: err.Error()})
	case err == nil && p.fault != nil:
		p.s.log.Info("pipeline can use its history again", "pipeline", p.name)
		p.send(alert{Event: load.Recovery, summary: "can use its history again"})
	}
	p.fault, p.reopenAt = err, p.s.Now().Add(reopenEvery)
}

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

func (p *pipeline) prune(ctx context.Context) error {
	now := p.s.Now()
	if p.config.KeepHistory == 0 || now.Before(p.pruneAt) {
		return nil
	}
	p.pruneAt = now.Add(pruneEvery)
	return p.store.Prune(ctx, now.Add(-p.config.KeepHistory))
}

// close lets go of a pipeline that has no run left in this server.
func (p *pipeline) close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.removeJobs(p.schedules)
	store := p.store
	if p.closed, p.store, p.schedules = true, nil, nil; store == nil {
		return nil
	}
	return store.Close()
}
