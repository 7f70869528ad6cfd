// Package scheduler keeps a folder of pipelines running: it turns ticks and requests into queued runs,
// starts them within a limit, and alerts on how they end.
//
// gocron only wakes it up. What is due, what is queued and what has been reported are decided inside a
// transaction on each pipeline's history, so a wake-up that comes twice, late or in a second server
// changes nothing.
package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"log/slog"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/go-co-op/gocron/v2"
	"github.com/jonboulle/clockwork"

	"orchestrator/dag/load"
	"orchestrator/runner"
)

// DefaultMaxRuns is how many runs go at once unless Options says otherwise.
const DefaultMaxRuns = 4

const (
	// maxSettling bounds the threads that wait on SQLite when many pipelines tick together.
	maxSettling = 8
	// alertDrain is how long Stop waits for alerts that are still on their way.
	alertDrain = 3 * time.Second
)

// Options says what to serve. Only Folder is needed.
type Options struct {
	// Folder is a pipeline or a folder of pipelines.
	Folder string
	Load   load.Options
	// MaxRuns limits concurrent runs across all pipelines.
	MaxRuns int
	// PublicURL is the address of the web UI, for links in alerts.
	PublicURL string
	Clock     clockwork.Clock
	Log       *slog.Logger
}

// Scheduler serves a folder. It is safe for concurrent use.
type Scheduler struct {
	options Options
	clock   clockwork.Clock
	log     *slog.Logger
	runner  *runner.Runner
	cron    gocron.Scheduler
	metrics *metrics
	client  *http.Client
	folder  folder
	seed    maphash.Seed
	started time.Time

	// lifetime outlasts the runs, whose ends must still be recorded and reported.
	lifetime  context.Context
	end       context.CancelFunc
	runs      context.Context
	interrupt context.CancelCauseFunc

	settling                    chan struct{}
	running, waking, delivering sync.WaitGroup

	mu        sync.Mutex
	pipelines map[string]*pipeline
	// active counts the runs in progress, of which backfills are a part.
	active, backfills int
	heartbeat         time.Time
	// worked is when a run or a load last ended, or zero once the memory that it used has been released.
	worked    time.Time
	folderErr error
	stopping  bool
}

// Start returns once the folder's pipelines are loaded and ticking. They go on until Stop, whatever
// becomes of ctx. A pipeline that is broken is no error here.
func Start(ctx context.Context, o Options) (*Scheduler, error) {
	dirs, err := load.Discover(o.Folder)
	if err != nil {
		return nil, err
	}
	if o.Folder, err = filepath.Abs(o.Folder); err != nil {
		return nil, err
	}
	o.MaxRuns, o.PublicURL = cmp.Or(o.MaxRuns, DefaultMaxRuns), strings.TrimRight(o.PublicURL, "/")
	s := &Scheduler{
		options: o, clock: o.Clock, log: cmp.Or(o.Log, slog.New(slog.DiscardHandler)), client: newWebhookClient(),
		settling: make(chan struct{}, maxSettling), pipelines: map[string]*pipeline{}, seed: maphash.MakeSeed(),
	}
	if s.clock == nil {
		s.clock = clockwork.NewRealClock()
	}
	s.runner, s.metrics = &runner.Runner{Clock: s.clock, Shared: true}, newMetrics(s)
	s.started = s.Now()
	s.heartbeat = s.started
	if s.cron, err = gocron.NewScheduler(gocron.WithClock(s.clock), gocron.WithLocation(time.UTC)); err != nil {
		return nil, fmt.Errorf("start the scheduler: %w", err)
	}
	s.lifetime, s.end = context.WithCancel(context.WithoutCancel(ctx))
	s.runs, s.interrupt = context.WithCancelCause(s.lifetime)
	s.cron.Start()
	s.adopt(ctx, dirs)
	if _, err = s.wakeAt(s.nextPatrol, gocron.NewTask(s.patrol)); err != nil || ctx.Err() != nil {
		return nil, cmp.Or(err, ctx.Err(), s.Stop(ctx))
	}
	return s, nil
}

// Stop starts nothing more, waits for the running runs until ctx ends, and then interrupts them.
// Queued runs stay queued for the next server.
func (s *Scheduler) Stop(ctx context.Context) error {
	s.mu.Lock()
	s.stopping = true
	s.mu.Unlock()
	err := s.cron.Shutdown()
	stop := context.AfterFunc(ctx, func() { s.interrupt(runner.ErrShutdown) })
	defer stop()
	s.running.Wait()
	s.waking.Wait()
	for _, p := range s.all() {
		err = cmp.Or(err, p.close())
	}
	defer time.AfterFunc(alertDrain, s.end).Stop()
	s.delivering.Wait()
	s.end()
	s.client.CloseIdleConnections()
	return err
}

// Runner is the one that executes the runs. Whatever else opens a pipeline's warehouse in this process
// must go through it, so that DuckDB files are shared.
func (s *Scheduler) Runner() *runner.Runner { return s.runner }

// Now is the scheduler's clock, as precise as the history is.
func (s *Scheduler) Now() time.Time { return s.clock.Now().Truncate(time.Microsecond).UTC() }

func (s *Scheduler) isStopping() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stopping
}

// wakeAt has gocron run task at each of the times that next gives.
func (s *Scheduler) wakeAt(next alarm, task gocron.Task) (gocron.Job, error) {
	return s.cron.NewJob(gocron.CronJob("", true), task, gocron.WithCronImplementation(next))
}

// alarm is a gocron.Cron. Our own timetable stands in for gocron's, which skips or doubles ticks when
// the clocks change.
type alarm func(after time.Time) time.Time

func (alarm) IsValid(string, *time.Location, time.Time) error { return nil }

func (a alarm) Next(after time.Time) time.Time { return a(after).UTC() }
