package history

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"time"
)

// ReviewBatch is the most ended runs that one Agenda holds.
const ReviewBatch = 500

// ScheduleState is what servers remember of a schedule. Under the empty name it is what they remember
// of the pipeline as a whole.
type ScheduleState struct {
	// Spec is the cron text and zone that LastTick was reached under.
	Spec string
	// LastTick is the time up to which every tick has been claimed.
	LastTick time.Time
	Paused   bool
	// Covered is the time up to which no tick is still owed a success.
	Covered     time.Time
	LastSuccess time.Time
	// FailureSent is when the failure that still stands was last reported, and LateSent says the same of lateness.
	FailureSent time.Time
	LateSent    bool
	// Broken is the load error that was reported and still stands.
	Broken string
}

// OpenRun is a queued or running run.
type OpenRun struct {
	Run
	// Served says that a server is running it, and not a command.
	Served bool
}

// EndedRun is a finished run that no server has reviewed.
type EndedRun struct {
	Run
	Served bool
	// Origin is the schedule of the run or of the one that it retries, and Model its first node to fail.
	Origin, Model string
}

// Agenda is all that a server decides by.
type Agenda struct {
	// Schedules is stored as the caller leaves it.
	Schedules map[string]ScheduleState
	// Open is oldest first.
	Open []OpenRun
	// Ended is in order of finishing. Each run is handed out once, among all processes.
	Ended []EndedRun

	added   []*Run
	skipped []Run
}

// Add stores a new run, queued or skipped. It has its ID once Amend returns.
func (a *Agenda) Add(run *Run) { a.added = append(a.added, run) }

// Skip ends a queued run without starting it.
func (a *Agenda) Skip(id int64, reason string, now time.Time) {
	a.skipped = append(a.skipped, Run{ID: id, Error: reason, FinishedAt: now})
}

// Amend hands decide the agenda and stores its changes, all in one transaction that no other process
// can overlap: that is what claims a tick only once. It returns the agenda as it then stands.
func (s *Store) Amend(ctx context.Context, decide func(*Agenda) error) (Agenda, error) {
	var a Agenda
	err := s.write(ctx, func(tx *sql.Tx) (err error) {
		if a, err = s.readAgenda(ctx, tx); err != nil {
			return err
		}
		before := maps.Clone(a.Schedules)
		if err := decide(&a); err != nil {
			return err
		}
		if err := s.writeAgenda(ctx, tx, a, before); err != nil || len(a.added)+len(a.skipped) == 0 {
			return err
		}
		a.Open, err = s.openRuns(ctx, tx)
		return err
	})
	return a, s.explain(err)
}

func (s *Store) readAgenda(ctx context.Context, tx *sql.Tx) (a Agenda, err error) {
	a.Schedules = map[string]ScheduleState{}
	err = eachRow(ctx, tx, func(rows *sql.Rows) error {
		var name string
		var c ScheduleState
		err := rows.Scan(&name, &c.Spec, instant{&c.LastTick}, &c.Paused, instant{&c.Covered}, instant{&c.LastSuccess},
			instant{&c.FailureSent}, &c.LateSent, &c.Broken)
		a.Schedules[name] = c
		return err
	}, "select name, spec, last_tick, paused, covered, last_success, failure_sent, late_sent, broken from schedules")
	if err != nil {
		return a, err
	}
	if a.Open, err = s.openRuns(ctx, tx); err != nil {
		return a, err
	}
	a.Ended, err = s.endedRuns(ctx, tx)
	return a, err
}

func (s *Store) openRuns(ctx context.Context, tx *sql.Tx) (open []OpenRun, err error) {
	err = eachRow(ctx, tx, func(rows *sql.Rows) error {
		run, err := s.scanRun(rows)
		open = append(open, OpenRun{Run: run})
		return err
	}, selectRuns+"where status in ('queued', 'running') order by id")
	for i := 0; i < len(open) && err == nil; i++ {
		if open[i].Status == Running {
			err = tx.QueryRowContext(ctx, "select served from runs where id = ?", open[i].ID).Scan(&open[i].Served)
		}
	}
	return open, err
}

func (s *Store) endedRuns(ctx context.Context, tx *sql.Tx) (ended []EndedRun, err error) {
	err = eachRow(ctx, tx, func(rows *sql.Rows) error {
		run, err := s.scanRun(rows)
		ended = append(ended, EndedRun{Run: run})
		return err
	}, selectRuns+"where reviewed = 0 and status not in ('queued', 'running') order by finished_at, id limit ?", ReviewBatch)
	for i := 0; i < len(ended) && err == nil; i++ {
		run := &ended[i]
		err = tx.QueryRowContext(ctx, `
with recursive chain (retry_of, schedule) as (
  select retry_of, schedule from runs where id = ?1
  union select runs.retry_of, runs.schedule from runs join chain on runs.id = chain.retry_of)
update runs set reviewed = 1 where id = ?1
returning served, (select max(schedule) from chain),
  coalesce((select name from attempts a where run_id = ?1 and a.status = 'failed' and window_start = 0
    and attempt = (select max(attempt) from attempts where run_id = ?1 and node_id = a.node_id and window_start = 0)
    order by a.finished_at, position limit 1), '')`, run.ID).Scan(&run.Served, &run.Origin, &run.Model)
	}
	return ended, err
}

func (s *Store) writeAgenda(ctx context.Context, tx *sql.Tx, a Agenda, before map[string]ScheduleState) error {
	for name, c := range a.Schedules {
		if c == before[name] {
			continue
		}
		_, err := tx.ExecContext(ctx, "insert or replace into schedules values (?, ?, ?, ?, ?, ?, ?, ?, ?)", name, c.Spec,
			micros(c.LastTick), c.Paused, micros(c.Covered), micros(c.LastSuccess), micros(c.FailureSent), c.LateSent, c.Broken)
		if err != nil {
			return err
		}
	}
	for _, run := range a.skipped {
		_, err := tx.ExecContext(ctx, "update runs set status = 'skipped', error = ?, finished_at = ? where id = ? and status = 'queued'",
			run.Error, micros(run.FinishedAt), run.ID)
		if err != nil {
			return err
		}
	}
	for _, run := range a.added {
		if err := s.insertRun(ctx, tx, run); err != nil {
			return err
		}
	}
	return nil
}

// Serve is Claim for a server. It also reports false while any server runs another run of the same
// lane: the same schedule or, for runs without one, both backfills or both not.
func (s *Store) Serve(ctx context.Context, run *Run, now time.Time) (bool, error) {
	owner, err := s.own()
	if err != nil {
		return false, s.explain(err)
	}
	claimed, err := s.change(ctx, `
update runs set status = 'running', served = 1, owner = ?, started_at = ?
where id = ? and status = 'queued' and not exists (
  select 1 from runs other where other.status = 'running' and other.served and other.schedule = runs.schedule
    and (other.command = 'backfill') = (runs.command = 'backfill'))`, owner, micros(now), run.ID)
	if claimed {
		run.Status, run.StartedAt = Running, now
	}
	return claimed, err
}

// CheckWritable writes to the file without changing what it says. Opening and reading succeed on a
// read-only file and on a full disk.
func (s *Store) CheckWritable(ctx context.Context) error {
	_, err := s.change(ctx, `insert into schedules values ('', '', 0, 0, 0, 0, 0, 0, '') on conflict do update set last_tick = last_tick + 1`)
	return err
}

func eachRow(ctx context.Context, tx *sql.Tx, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := tx.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for err == nil && rows.Next() {
		err = scan(rows)
	}
	return errors.Join(err, rows.Err())
}

// Rest closes the connections that are not in use, with their memory and open files. The next call opens one again.
func (s *Store) Rest() {
	s.db.SetMaxIdleConns(0)
	s.db.SetMaxIdleConns(1)
}

// Abandon marks as interrupted a run of this process whose end could not be written at the time.
func (s *Store) Abandon(ctx context.Context, id int64) error {
	const nobody = "abandoned"
	return s.explain(s.write(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, "update runs set owner = ? where id = ? and status = 'running'", nobody, id); err != nil {
			return err
		}
		return interrupt(ctx, tx, nobody)
	}))
}
