package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/go-co-op/gocron/v2"

	"orchestrator/dag/load"
	"orchestrator/runner/history"
)

// restBefore is how far off its next round must be for a pipeline to close its history meanwhile.
const restBefore = 10 * time.Second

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

// publish shows the last round to the rest of the server, and starts what it has made ready. It
// reports whether the history is not needed for now.
func (p *pipeline) publish() (idle bool) {
	now := p.s.Now()
	view := Pipeline{Name: p.name, Dir: p.dir, Zone: cmp.Or(p.config.Zone, time.UTC), Store: p.store, LastSuccess: p.agenda.Schedules[""].LastSuccess}
	loaded := p.source.status()
	view.Err, view.Warehouse, view.Nodes = errors.Join(p.fault, loaded.err), loaded.warehouse, loaded.nodes
	var deadline time.Time
	for _, c := range p.schedules {
		shown := c.show(p.agenda.Schedules[c.Name], now)
		view.Schedules = append(view.Schedules, shown)
		if state := p.agenda.Schedules[c.Name]; !state.Paused {
			deadline = sooner(deadline, c.next(state.LastTick))
			if !state.LateSent {
				deadline = sooner(deadline, c.lateAt(state))
			}
		}
	}
	if p.config.KeepHistory > 0 {
		deadline = sooner(deadline, p.pruneAt)
	}
	if p.s.othersRun(p, p.agenda.Open) { // Their process may die, which changes no file.
		deadline = now
	}
	ready := readyRuns(p.agenda.Open)
	if p.fault != nil {
		ready, deadline = nil, p.reopenAt
	}
	p.s.mu.Lock()
	defer p.s.mu.Unlock()
	p.view, p.ready, p.queued, p.deadline = view, ready, 0, deadline
	for _, run := range p.agenda.Open {
		if run.Status == history.Queued && p.busy[laneOf(run)] != run.ID {
			p.queued++
		}
	}
	p.s.dispatch()
	inUse := slices.ContainsFunc(p.agenda.Open, func(run history.Run) bool { return p.busy[laneOf(run)] == run.ID })
	return !inUse && (deadline.IsZero() || deadline.Sub(now) > restBefore)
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
