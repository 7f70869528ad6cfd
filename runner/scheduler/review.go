package scheduler

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"orchestrator/dag/load"
	"orchestrator/runner"
	"orchestrator/runner/history"
)

// remindAfter is how long a schedule that keeps failing stays quiet after an alert.
const remindAfter = time.Hour

// reviewLoad alerts when the pipeline stops loading, breaks in another way, or loads again.
func (r *round) reviewLoad(problem error) {
	state := r.Schedules[""]
	switch {
	case problem != nil && problem.Error() != state.Broken:
		state.Broken = problem.Error()
		r.alerts = append(r.alerts, alert{Event: load.Failure, summary: "does not load", Error: state.Broken})
	case problem == nil && state.Broken != "":
		state.Broken = ""
		r.alerts = append(r.alerts, alert{Event: load.Recovery, summary: "loads again"})
	}
	r.Schedules[""] = state
}

func (r *round) reviewRuns() {
	for _, run := range r.Ended {
		switch run.Status {
		case history.Success:
			r.succeeded(run)
		case history.Failed, history.Interrupted:
			r.failed(run)
		default:
		}
	}
}

// failed alerts on a run that a server ran. Whoever ran a command has seen how it ended.
func (r *round) failed(run history.EndedRun) {
	couldNotLoad := r.Schedules[""].Broken != "" && run.Counts.Total == 0
	state := r.Schedules[run.Origin]
	if !run.Served || couldNotLoad || run.Trigger == history.Schedule && r.now.Before(state.FailureSent.Add(remindAfter)) {
		return
	}
	state.FailureSent = r.now
	r.Schedules[run.Origin] = state
	summary := describe(run) + " failed"
	if run.Status == history.Interrupted {
		summary = describe(run) + " was interrupted"
	} else if run.Model != "" {
		summary += " at " + run.Model
	}
	r.alerts = append(r.alerts, alert{Event: load.Failure, summary: summary, Schedule: run.Origin, RunID: run.ID, Model: run.Model, Error: run.Error})
}

// succeeded credits a run to the pipeline and to each schedule whose work it did, unless it built
// somewhere else, as a developer's does.
func (r *round) succeeded(run history.EndedRun) {
	request, err := runner.RequestOf(run.Run)
	elsewhere := r.warehouse != "" && run.Warehouse != r.warehouse || request.Target != r.options.Target || request.Profile != r.options.Profile ||
		request.SchemaSuffix != r.options.SchemaSuffix || request.TablePrefix != r.options.TablePrefix
	if err != nil || elsewhere && run.Trigger != history.Schedule {
		return
	}
	credited := []string{""}
	for _, c := range r.schedules {
		if c.Name == run.Origin || standsIn(request, c.Schedule) {
			credited = append(credited, c.Name)
		}
	}
	var recovered []string
	for _, name := range credited {
		state := r.Schedules[name]
		troubled := !state.FailureSent.IsZero() || state.LateSent
		state.LastSuccess = later(state.LastSuccess, run.FinishedAt)
		if c := r.schedule(name); c != nil {
			state.Covered = later(state.Covered, sooner(run.LogicalTime, run.FinishedAt))
			state.FailureSent, state.LateSent = time.Time{}, state.LateSent && c.late(state, r.now)
		} else if run.Origin == "" {
			state.FailureSent = time.Time{}
		}
		if troubled && state.FailureSent.IsZero() && !state.LateSent {
			recovered = append(recovered, name)
		}
		r.Schedules[name] = state
	}
	if len(recovered) > 0 {
		r.alerts = append(r.alerts, alert{
			Event: load.Recovery, summary: "recovered: " + describe(run) + " succeeded", Schedule: cmp.Or(append([]string{run.Origin}, recovered...)...), RunID: run.ID,
		})
	}
}

// standsIn reports whether a request, such as one from the command line, does a schedule's work: it
// builds everything, or what the schedule selects.
func standsIn(r runner.Request, c load.Schedule) bool {
	partial := r.Empty || r.Selector != "" || len(r.Resources)+len(r.ExcludedResources) > 0 || !r.From.IsZero()
	everything := len(r.Select)+len(r.Exclude) == 0
	return (r.Command == runner.Build || r.Command == runner.Run) && !partial &&
		(everything || slices.Equal(r.Select, c.Select) && slices.Equal(r.Exclude, c.Exclude))
}

func (r *round) reviewLateness(c *schedule) {
	state := r.Schedules[c.Name]
	if state.LateSent || !c.late(state, r.now) {
		return
	}
	state.LateSent = true
	r.Schedules[c.Name] = state
	due := c.next(state.Covered).In(c.zone).Format(timeFormat)
	r.alerts = append(r.alerts, alert{Event: load.Late, Schedule: c.Name, summary: fmt.Sprintf("is late: schedule %s has had no success since it was due at %s", c.Name, due)})
}

// lateAt is when the oldest tick without a success will have waited too long, or zero for never.
func (t timetable) lateAt(state history.ScheduleState) time.Time {
	due := t.next(state.Covered)
	if state.Paused || t.LateAfter == 0 || due.IsZero() {
		return time.Time{}
	}
	return due.Add(t.LateAfter)
}

func (t timetable) late(state history.ScheduleState, now time.Time) bool {
	at := t.lateAt(state)
	return !at.IsZero() && !now.Before(at)
}

func describe(run history.EndedRun) string {
	if run.Schedule != "" {
		return fmt.Sprintf("run %d (schedule %s)", run.ID, run.Schedule)
	}
	return fmt.Sprintf("run %d (%s)", run.ID, run.Trigger)
}
