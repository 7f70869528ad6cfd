package scheduler

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"orchestrator/dag/load"
	"orchestrator/runner"
	"orchestrator/runner/history"
)

const (
	// maxCatchUp is the most runs that catch_up: all keeps queued for a schedule.
	maxCatchUp = 100
	// onTime is how late a tick may be noticed, as after a suspend, and not count as missed.
	onTime = time.Minute
	// maxAhead is how far in the future a claimed tick may lie before the clock that claimed it is taken
	// to have been wrong.
	maxAhead = 24 * time.Hour
)

// tickOutcome is what became of count ticks of a schedule: queued, skipped or missed.
type tickOutcome struct {
	schedule, outcome string
	count             int
}

// forgetRemoved makes a schedule that comes back apply from then on, as an edited one does. It stays paused.
func (r *round) forgetRemoved() {
	for name, state := range r.Schedules {
		if name != "" && r.schedule(name) == nil {
			r.Schedules[name] = history.ScheduleState{Paused: state.Paused, LastTick: state.LastTick, LastSuccess: state.LastSuccess}
		}
	}
}

// claimTicks turns the ticks that have come since the last claimed one into runs.
func (r *round) claimTicks(c *schedule) error {
	state, known := r.Schedules[c.Name]
	defer func() { r.Schedules[c.Name] = state }()
	if state.LastTick.After(r.now.Add(maxAhead)) {
		state.LastTick, state.Covered = r.now, r.now
	}
	if state.Spec != c.spec() {
		state.Spec, state.LastTick, state.Covered = c.spec(), later(state.LastTick, c.since), later(state.Covered, c.since)
	}
	if !known && c.CatchUp != load.CatchUpNone {
		state.LastTick = r.now
		return r.queue(c, r.now)
	}
	if state.Paused {
		return nil
	}
	waiting := r.waiting(c.Name)
	wanted := 1
	if c.CatchUp == load.CatchUpAll {
		wanted = max(1, maxCatchUp-len(waiting))
	}
	ticks := c.last(wanted, state.LastTick, r.now)
	if len(ticks) == 0 {
		return nil
	}
	if err := r.passOver(c, state.LastTick, ticks[0]); err != nil {
		return err
	}
	state.LastTick = ticks[len(ticks)-1]
	for _, tick := range ticks {
		if err := r.admit(c, tick, waiting); err != nil {
			return err
		}
	}
	return nil
}

// admit queues or skips one tick. It may wait behind one run of its schedule, which is running or has
// not yet found room, or behind any number that make up for downtime.
func (r *round) admit(c *schedule, tick time.Time, waiting []history.Run) error {
	running := slices.ContainsFunc(r.Open, func(run history.Run) bool { return run.Schedule == c.Name && run.Status == history.Running })
	full := len(waiting) > 1 || running && len(waiting) > 0
	missed := !tick.After(c.since) || r.now.Sub(tick) > onTime
	switch {
	case missed && c.CatchUp == load.CatchUpNone:
		r.ticks = append(r.ticks, tickOutcome{c.Name, "missed", 1})
		return nil
	case missed && c.CatchUp == load.CatchUpAll:
		full = len(waiting) >= maxCatchUp
	case c.CatchUp == load.CatchUpAll:
		full = full && slices.ContainsFunc(waiting, func(run history.Run) bool { return run.LogicalTime.After(c.since) })
	}
	if !full {
		return r.queue(c, tick)
	}
	r.ticks = append(r.ticks, tickOutcome{c.Name, "skipped", 1})
	return r.skip(c, tick, fmt.Sprintf("run %d of this schedule was still waiting to start", waiting[len(waiting)-1].ID))
}

// passOver accounts for the ticks strictly between two times, which get no run. They leave a record
// unless dropping them is just what catch_up asks for after downtime.
func (r *round) passOver(c *schedule, after, before time.Time) error {
	count := c.count(after, before)
	if count == 0 {
		return nil
	}
	r.ticks = append(r.ticks, tickOutcome{c.Name, "missed", count})
	last, number := c.last(1, after, before.Add(-time.Microsecond))[0], strconv.Itoa(count)
	if count == maxCounted {
		number = "at least " + number
	}
	reason := "the server was held up"
	if c.CatchUp == load.CatchUpAll {
		reason = fmt.Sprintf("catch_up keeps at most %d runs waiting", maxCatchUp)
	} else if !last.After(c.since) {
		return nil
	}
	return r.skip(c, last, fmt.Sprintf("%s; ticks passed over since %s: %s", reason, c.next(after).In(c.zone).Format(timeFormat), number))
}

func (r *round) queue(c *schedule, tick time.Time) error {
	run, err := r.newRun(c, tick)
	r.Add(&run)
	r.ticks = append(r.ticks, tickOutcome{c.Name, "queued", 1})
	return err
}

func (r *round) skip(c *schedule, tick time.Time, reason string) error {
	run, err := r.newRun(c, tick)
	run.Status, run.FinishedAt, run.Error = history.Skipped, r.now, reason
	r.Add(&run)
	return err
}

// newRun leaves the request unpinned, so that a snapshot is never dated to a tick that it missed.
func (r *round) newRun(c *schedule, tick time.Time) (history.Run, error) {
	return withOptions(runner.Request{
		Command: runner.Build, Trigger: history.Schedule, Schedule: c.Name, At: tick, Select: c.Select, Exclude: c.Exclude,
	}, r.options, r.secrets).NewRun(r.now)
}

// setPaused pauses or resumes a schedule. Pausing drops its waiting runs; no tick of a pause is ever owed.
func (r *round) setPaused(name string, paused bool) {
	state := r.Schedules[name]
	if state.Paused == paused {
		return
	}
	state.Paused, state.LateSent = paused, false
	state.LastTick, state.Covered = later(state.LastTick, r.now), later(state.Covered, r.now)
	r.Schedules[name] = state
	for _, run := range r.waiting(name) {
		r.Skip(run.ID, "the schedule was paused", r.now)
	}
}
