package scheduler

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"orchestrator/dag/load"
	"orchestrator/runner/history"
)

// staleAfter is how old the patrol's last pass may be in a healthy scheduler.
const staleAfter = time.Minute

// Pipeline is how a served pipeline stands. It is read-only.
type Pipeline struct {
	Name, Dir string
	Zone      *time.Location
	// Store is nil if the history cannot be opened.
	Store *history.Store
	// Err is why the pipeline is broken, or nil. It holds no secret; mistakes in files are dag.Diagnostics.
	Err error
	// Warehouse, without credentials, and Nodes are from the last load that worked.
	Warehouse string
	Nodes     int
	Schedules []Schedule
	// LastSuccess is when a run last ended well, whoever started it.
	LastSuccess time.Time
}

// Schedule is how one of a pipeline's schedules stands.
type Schedule struct {
	load.Schedule
	// Next is zero while it is paused.
	Next         time.Time
	Paused, Late bool
	// Due is the oldest past tick that no success has covered, or zero.
	Due         time.Time
	LastSuccess time.Time
}

// Paused reports whether the pipeline has schedules, and all of them are paused.
func (p Pipeline) Paused() bool {
	return len(p.Schedules) > 0 && !slices.ContainsFunc(p.Schedules, func(c Schedule) bool { return !c.Paused })
}

// Late reports whether any schedule is.
func (p Pipeline) Late() bool {
	return slices.ContainsFunc(p.Schedules, func(c Schedule) bool { return c.Late })
}

// Next is the soonest tick of any schedule, or zero.
func (p Pipeline) Next() (next time.Time) {
	for _, c := range p.Schedules {
		next = sooner(next, c.Next)
	}
	return next
}

// Pipelines lists the pipelines by name. It reads no file.
func (s *Scheduler) Pipelines() []Pipeline {
	all := s.all()
	s.mu.Lock()
	defer s.mu.Unlock()
	views := make([]Pipeline, 0, len(all))
	for _, p := range all {
		if !p.removed {
			views = append(views, p.view)
		}
	}
	return views
}

// Pipeline finds one pipeline, or returns ErrNoPipeline.
func (s *Scheduler) Pipeline(name string) (Pipeline, error) {
	_, view, err := s.find(name)
	return view, err
}

func (s *Scheduler) find(name string) (*pipeline, Pipeline, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.pipelines[name]
	if p == nil || p.removed {
		return nil, Pipeline{}, fmt.Errorf("%w: %s", ErrNoPipeline, name)
	}
	return p, p.view, nil
}

// all includes the removed pipelines that still have a run.
func (s *Scheduler) all() []*pipeline {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.pipelines), func(a, b *pipeline) int { return cmp.Compare(a.name, b.name) })
}

func (c *schedule) show(state history.ScheduleState, now time.Time) Schedule {
	shown := Schedule{Schedule: c.Schedule, Paused: state.Paused, LastSuccess: state.LastSuccess}
	if state.Paused {
		return shown
	}
	shown.Next = c.next(later(now, state.LastTick))
	if due := c.next(state.Covered); !state.Covered.IsZero() && !due.After(now) {
		shown.Due, shown.Late = due, c.late(state, now)
	}
	return shown
}

// Health is how the scheduler itself stands. Broken and late pipelines leave it OK.
type Health struct {
	OK        bool      `json:"ok"`
	Problem   string    `json:"problem,omitempty"`
	Stopping  bool      `json:"stopping"`
	StartedAt time.Time `json:"started_at"`
	// Heartbeat is when gocron last woke the scheduler's patrol.
	Heartbeat time.Time `json:"heartbeat"`
	Running   int       `json:"running"`
	Queued    int       `json:"queued"`
	MaxRuns   int       `json:"max_runs"`
	Pipelines int       `json:"pipelines"`
	Broken    int       `json:"broken"`
	Late      int       `json:"late"`
}

// Health reads no file.
func (s *Scheduler) Health() Health {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := Health{Stopping: s.stopping, StartedAt: s.started, Heartbeat: s.heartbeat, Running: s.active, MaxRuns: s.options.MaxRuns}
	for _, p := range s.pipelines {
		if p.removed {
			continue
		}
		h.Pipelines++
		h.Queued += p.queued
		if p.view.Err != nil {
			h.Broken++
		}
		if p.view.Late() {
			h.Late++
		}
	}
	switch silence := s.Now().Sub(s.heartbeat); {
	case s.stopping:
		h.Problem = ErrStopping.Error()
	case silence > staleAfter:
		h.Problem = fmt.Sprintf("the scheduler has not woken for %v", silence.Round(time.Second))
	case s.folderErr != nil:
		h.Problem = s.folderErr.Error()
	}
	h.OK = h.Problem == ""
	return h
}
