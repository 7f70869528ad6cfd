package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"orchestrator/dag"
	"orchestrator/runner/history"
	"orchestrator/runner/pipelinetest"
	"orchestrator/runner/warehouse/warehousetest"
)

const newRows = "select * from $s.src {% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}"

// TestKilledRunsLoseAndDuplicateNothing takes two copies of a pipeline through the same days. One's runs
// are killed at a random moment and run again. ORCHESTRATOR_TEST_KILLS sets how many are.
func TestKilledRunsLoseAndDuplicateNothing(t *testing.T) {
	kills, err := strconv.Atoi(cmp.Or(os.Getenv("ORCHESTRATOR_TEST_KILLS"), "3"))
	if err != nil {
		t.Fatal(err)
	}
	pipelinetest.Each(t, func(t *testing.T, victim *pipelinetest.Pipeline) {
		twin := pipelinetest.New(t, warehousetest.New(t, victim.Engine))
		random := rand.New(rand.NewPCG(1, 2))
		var before map[string][]string
		killed, midway := 0, 0
		for round := 0; killed < kills; round++ {
			flags := []string{"--at", twin.Now.AddDate(0, 0, round).Format(time.RFC3339), "--full-refresh=" + fmt.Sprint(round%8 == 7)}
			setUpRound(twin, round)
			setUpRound(victim, round)
			started := time.Now()
			mustBuild(t, twin, flags...)
			took, after := time.Since(started), tables(twin)
			if round > 0 && killAfter(t, buildCommand(t, victim, flags...), time.Duration(random.Int64N(int64(took)))) {
				killed++
				left := tables(victim)
				if !maps.EqualFunc(left, before, slices.Equal) && !maps.EqualFunc(left, after, slices.Equal) {
					midway++
				}
				for name, rows := range left {
					// Windows commit one by one, and without transactions a new column comes before its rows.
					whole := slices.Equal(rows, before[name]) || slices.Equal(rows, after[name])
					if !whole && name != "windowed" && name != "_orchestrator_ledger" && victim.Engine != dag.Trino {
						t.Fatalf("round %d: the kill left %s half written", round, name)
					}
				}
			}
			mustBuild(t, victim, flags...)
			got := tables(victim)
			for _, name := range slices.Concat(slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(after))) {
				if !slices.Equal(got[name], after[name]) {
					t.Fatalf("round %d: %s differs from the undisturbed table: it has %d rows, and that has %d", round, name, len(got[name])-1, len(after[name])-1)
				}
			}
			before = after
		}
		if running, err := victim.Store().Runs(t.Context(), history.Filter{Status: history.Running}); err != nil || len(running) > 0 {
			t.Errorf("%d killed runs are still shown as running (%v)", len(running), err)
		}
		t.Logf("%d kills, of which %d came between the first commit and the last", killed, midway)
	})
}

// setUpRound gives the source a day's changes: 40 rows come, 40 go, some change, and at times so do the columns.
func setUpRound(p *pipelinetest.Pipeline, round int) {
	const incremental = "materialized='incremental', on_schema_change='sync_all_columns'"
	p.Model("appended", incremental, newRows)
	p.Model("kept", incremental+", protected=true", newRows)
	for name, config := range map[string]string{
		"merged":   incremental + ", incremental_strategy='merge', unique_key='id'",
		"replaced": incremental + ", unique_key='id'",
		"history":  "materialized='snapshot', strategy='check', check_cols=['v'], unique_key='id', hard_deletes='new_record'",
		"totals":   "materialized='aggregate', group_by=['v'], watermark='ts', measures={'n': 'count(*)', 'total': 'sum(id)'}",
		"days":     "materialized='daily_snapshot'",
		"whole":    "materialized='table', indexes=[{'columns': ['id']}]",
	} {
		p.Model(name, config, "select * from $s.src")
	}
	// A full refresh starts from begin, so that moves on to keep it short.
	p.Model("windowed", incremental+", incremental_strategy='microbatch', event_time='ts', batch_size='day', lookback=3, begin='"+
		p.Now.AddDate(0, 0, round-5).Format(time.DateOnly)+"'", "select * from $s.src")
	p.Model("seen", "materialized='view'", "select id, v from {{ ref('whole') }}")
	p.Write("seeds/today.csv", fmt.Sprintf("round\n%d\n", round))
	columns, extra := "id integer, v integer, ts date", ""
	if round%5 >= 3 {
		columns, extra = columns+", extra integer", "|1"
	}
	var rows []string
	for id := 40 * round; id < 40*(round+4); id++ {
		rows = append(rows, fmt.Sprintf("%d|%d|%s%s", id, (id+round)/3, p.Now.AddDate(0, 0, id/40-3).Format(time.DateOnly), extra))
	}
	p.Source("src", columns, rows...)
}

// tables gives each relation's rows, and one line more so that an empty one differs from a missing one.
func tables(p *pipelinetest.Pipeline) map[string][]string {
	all := map[string][]string{}
	for _, described := range p.Relations() {
		name, _, _ := strings.Cut(described, " ")
		switch {
		case strings.HasPrefix(name, "_orchestrator_state"): // It counts runs. The aggregate's own table shows whether it is right.
			name = "_orchestrator_state"
		case strings.HasPrefix(name, "_orchestrator_tmp"): // On Trino a killed run's statement may still drop it.
		default:
			all[name] = p.Exec("select * from $s." + name)
		}
		for i, line := range all[name] {
			all[name][i] = strings.ReplaceAll(line, p.Schema, "")
		}
		all[name] = append(all[name], name)
	}
	return all
}

func buildCommand(t *testing.T, p *pipelinetest.Pipeline, flags ...string) *exec.Cmd {
	t.Helper()
	p.Release()
	return exec.CommandContext(t.Context(), "orchestrator", append([]string{"build", p.Dir, "--warehouse", p.URL}, flags...)...)
}

func mustBuild(t *testing.T, p *pipelinetest.Pipeline, flags ...string) {
	t.Helper()
	if output, err := buildCommand(t, p, flags...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

// killAfter reports whether the command was still running when it was killed.
func killAfter(t *testing.T, cmd *exec.Cmd, delay time.Duration) bool {
	t.Helper()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	timer := time.AfterFunc(delay, func() { _ = cmd.Process.Kill() }) // It may have just ended.
	defer timer.Stop()
	exit, failed := errors.AsType[*exec.ExitError](cmd.Wait())
	if failed && exit.Exited() {
		t.Fatalf("the run failed by itself: %v", exit)
	}
	return failed
}

func TestProcessesAtTheSameMomentDuplicateNothing(t *testing.T) {
	pipelinetest.Each(t, func(t *testing.T, p *pipelinetest.Pipeline) {
		p.Model("m", "materialized='incremental'", newRows)
		for _, rows := range [][]string{{"1"}, {"1", "2"}} {
			p.Source("src", "id integer", rows...)
			done := make(chan error, 3)
			for range cap(done) {
				cmd := buildCommand(t, p)
				go func() {
					output, err := cmd.CombinedOutput()
					if err != nil {
						err = fmt.Errorf("%w\n%s", err, output)
					}
					done <- err
				}()
			}
			if err := errors.Join(<-done, <-done, <-done); err != nil {
				t.Fatal(err)
			}
			p.Want("select * from $s.m", rows...)
		}
	})
}

func TestAHeldDuckDBFileIsWaitedFor(t *testing.T) {
	t.Parallel()
	p := pipelinetest.New(t, warehousetest.New(t, dag.DuckDB))
	p.Model("m", "materialized='table'", "select 1 as id")
	cmd := buildCommand(t, p)
	output, err := cmd.StdoutPipe()
	cmd.Stderr = cmd.Stdout
	p.Conn()
	if err := errors.Join(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(output)
	if lines.Scan(); !strings.Contains(lines.Text(), "waiting for warehouse.duckdb") || !strings.Contains(lines.Text(), strconv.Itoa(os.Getpid())) {
		t.Errorf("it does not say for whom it waits: %s", lines.Text())
	}
	p.Release()
	if err := cmd.Wait(); err != nil {
		t.Fatal(err)
	}
	p.Want("select * from $s.m", "1")
}

func TestRetryResumesAKilledBackfill(t *testing.T) {
	t.Parallel()
	p := pipelinetest.New(t, warehousetest.New(t, dag.Postgres)) // Its locks can stop a run at a chosen window.
	p.Settings("threads: 1")
	p.Model("m", "materialized='incremental', incremental_strategy='microbatch', event_time='ts', batch_size='day', begin='2026-03-01'",
		`select ts, v from $s.src {% if model.batch.id == '20260303' %} where pg_advisory_xact_lock(1) is not null {% endif %}`)
	p.Source("src", "ts date, v varchar", "2026-03-01|old", "2026-03-02|old", "2026-03-03|old", "2026-03-04|old")
	p.Exec("select pg_advisory_lock(1)")
	cmd := exec.CommandContext(t.Context(), "orchestrator", "backfill", p.Dir, "--warehouse", p.URL, "--from", "2026-03-01", "--to", "2026-03-05")
	store := p.Store()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	third := func(a history.Attempt) bool { return a.WindowStart.Day() == 3 && a.Status == history.Running }
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if attempts, err := store.Attempts(t.Context(), 1); slices.ContainsFunc(attempts, third) {
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("the third window never started: %v, %v", attempts, err)
		}
	}
	if err := cmd.Process.Kill(); err != nil || cmd.Wait() == nil {
		t.Fatal("the backfill was not killed: ", err)
	}
	p.Exec("update $s.src set v = 'new'; select pg_advisory_unlock(1)")
	if output, err := exec.CommandContext(t.Context(), "orchestrator", "retry", p.Dir, "--warehouse", p.URL).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	p.Want("select * from $s.m", "2026-03-01|old", "2026-03-02|old", "2026-03-03|new", "2026-03-04|new")
	if run, err := store.Run(t.Context(), 1); run.Status != history.Interrupted {
		t.Errorf("the killed run is %s (%v)", run.Status, err)
	}
}
