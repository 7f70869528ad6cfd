package web

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"orchestrator/runner"
	"orchestrator/runner/history"
	"orchestrator/runner/scheduler"
)

func (s *server) getHealth(w http.ResponseWriter, _ *http.Request) error {
	health := s.scheduler.Health()
	if !health.OK {
		return writeJSON(w, http.StatusServiceUnavailable, health)
	}
	return writeJSON(w, http.StatusOK, health)
}

type pipelineJSON struct {
	Name        string         `json:"name"`
	State       state          `json:"state"`
	Timezone    string         `json:"timezone"`
	Warehouse   string         `json:"warehouse,omitempty"`
	Errors      []string       `json:"errors"`
	LastRun     *history.Run   `json:"last_run"`
	FailingRun  *history.Run   `json:"failing_run"`
	LastSuccess *time.Time     `json:"last_success"`
	NextTick    *time.Time     `json:"next_tick"`
	Schedules   []scheduleJSON `json:"schedules"`
}

type scheduleJSON struct {
	Name     string     `json:"name"`
	Cron     string     `json:"cron"`
	Select   []string   `json:"select,omitempty"`
	Exclude  []string   `json:"exclude,omitempty"`
	Paused   bool       `json:"paused"`
	Late     bool       `json:"late"`
	NextTick *time.Time `json:"next_tick"`
}

func orNull(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}

func (s *server) describe(ctx context.Context, p scheduler.Pipeline) pipelineJSON {
	st := standingOf(ctx, s.view(p), 1)
	described := pipelineJSON{
		Name: p.Name, State: st.state(), Timezone: p.Zone.String(), Warehouse: p.Warehouse, Errors: mistakes(st.Err),
		FailingRun: st.Failing, LastSuccess: orNull(st.LastSuccess), NextTick: orNull(p.Next()), Schedules: []scheduleJSON{},
	}
	if len(st.Recent) > 0 {
		described.LastRun = &st.Recent[0]
	}
	for _, one := range p.Schedules {
		described.Schedules = append(described.Schedules, scheduleJSON{one.Name, one.Cron, one.Select, one.Exclude, one.Paused, one.Late, orNull(one.Next)})
	}
	return described
}

func (s *server) getPipelines(w http.ResponseWriter, r *http.Request) error {
	all := []pipelineJSON{}
	for _, p := range s.scheduler.Pipelines() {
		all = append(all, s.describe(r.Context(), p))
	}
	return writeJSON(w, http.StatusOK, all)
}

func (s *server) getPipeline(w http.ResponseWriter, r *http.Request) error {
	p, err := s.scheduler.Pipeline(r.PathValue("name"))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, s.describe(r.Context(), p))
}

func (s *server) getAllRuns(w http.ResponseWriter, r *http.Request) error {
	return s.writeRuns(w, r, r.FormValue("pipeline"))
}

func (s *server) getRuns(w http.ResponseWriter, r *http.Request, p pipeline) error {
	return s.writeRuns(w, r, p.Name)
}

func (s *server) writeRuns(w http.ResponseWriter, r *http.Request, only string) error {
	page, err := s.listRuns(r, only)
	if err != nil {
		return err
	}
	runs := []history.Run{}
	for _, row := range page.Rows {
		runs = append(runs, row.Run)
	}
	if page.Older != "" {
		w.Header().Set("Link", "<"+page.Older+`>; rel="next"`)
	}
	return writeJSON(w, http.StatusOK, runs)
}

func (s *server) getRun(w http.ResponseWriter, r *http.Request, p pipeline, run history.Run) error {
	models, modelsErr := p.Store.Outcomes(r.Context(), run.ID, "", 0, 0)
	tallies, talliesErr := p.Store.Tallies(r.Context(), run.ID)
	retries, retriesErr := p.Store.Retries(r.Context(), run.ID)
	request, requestErr := runner.RequestOf(run)
	if err := cmp.Or(modelsErr, talliesErr, retriesErr, requestErr); err != nil {
		return err
	}
	type modelJSON struct {
		history.Attempt
		WindowCounts tally `json:"window_counts,omitempty"`
	}
	// The run's own fields go without its MarshalJSON, which would hide those beside them.
	type runFields history.Run
	answer := struct {
		runFields
		StartedAt   *time.Time  `json:"started_at"`
		FinishedAt  *time.Time  `json:"finished_at"`
		CommandLine string      `json:"command_line"`
		RetriedBy   []int64     `json:"retried_by"`
		Models      []modelJSON `json:"models"`
	}{runFields(run), orNull(run.StartedAt), orNull(run.FinishedAt), request.CommandLine(p.Dir), []int64{}, []modelJSON{}}
	byNode := talliesByNode(tallies)
	for _, a := range models {
		answer.Models = append(answer.Models, modelJSON{a, byNode[a.NodeID]})
	}
	for _, retry := range retries {
		answer.RetriedBy = append(answer.RetriedBy, retry.ID)
	}
	return writeJSON(w, http.StatusOK, answer)
}

func (s *server) getLog(w http.ResponseWriter, r *http.Request, p pipeline, run history.Run) error {
	lines, err := p.Store.Log(r.Context(), run.ID, -1)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, lines)
}

func (s *server) getAttempts(w http.ResponseWriter, r *http.Request, p pipeline, run history.Run) error {
	name := r.PathValue("model")
	outcomes, err := p.Store.Outcomes(r.Context(), run.ID, "", 0, 0)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(outcomes, func(a history.Attempt) bool { return a.NodeID == name || a.Name == name })
	if at < 0 {
		return refuse(http.StatusNotFound, "run %d has no model %q", run.ID, name)
	}
	node, err := openNode(r.Context(), p, outcomes[at].RunID, outcomes[at].NodeID, 0)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, struct {
		Attempts []history.Attempt `json:"attempts"`
		history.Text
	}{node.Attempts, node.Text})
}
