package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"orchestrator/dag"
	"orchestrator/dag/load"
	"orchestrator/runner"
	"orchestrator/runner/history"
)

// warehouseWait is how long a request waits for the warehouse, which a run in another process may hold.
const warehouseWait = 15 * time.Second

// terms is a selection, which JSON gives as one string or as several.
type terms []string

func (t *terms) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) == nil {
		*t = strings.Fields(one)
		return nil
	}
	var many []string
	if json.Unmarshal(data, &many) != nil {
		return errors.New("select and exclude take a string or an array of strings")
	}
	*t = strings.Fields(strings.Join(many, " "))
	return nil
}

func (t terms) String() string { return strings.Join(t, " ") }

// runOrder is all that a caller may ask of a run. Nothing in it, or in backfillOrder, reaches SQL or a template.
type runOrder struct {
	Command     runner.Command `json:"command"`
	Select      terms          `json:"select"`
	Exclude     terms          `json:"exclude"`
	FullRefresh bool           `json:"full_refresh"`
	DryRun      bool           `json:"dry_run"`
}

func (o runOrder) request() (runner.Request, error) {
	request := runner.Request{Command: cmp.Or(o.Command, runner.Build), Select: o.Select, Exclude: o.Exclude, FullRefresh: o.FullRefresh}
	return request, oneOf("command", request.Command, runner.Build, runner.Run, runner.Seed, runner.Snapshot, runner.Test, runner.Verify)
}

type backfillOrder struct {
	From    string      `json:"from"`
	To      string      `json:"to"`
	Select  terms       `json:"select"`
	Exclude terms       `json:"exclude"`
	Redo    runner.Redo `json:"redo"`
	DryRun  bool        `json:"dry_run"`
}

func (o backfillOrder) request(zone *time.Location) (runner.Request, error) {
	request := runner.Request{Command: runner.Backfill, Select: o.Select, Exclude: o.Exclude, Redo: cmp.Or(o.Redo, runner.RedoAll)}
	if strings.TrimSpace(o.From) == "" || strings.TrimSpace(o.To) == "" {
		return request, refuse(http.StatusBadRequest, "a backfill needs both from and to, such as 2026-01-01 and 2026-02-01")
	}
	var fromErr, toErr error
	request.From, fromErr = readTime("from", o.From, zone)
	request.To, toErr = readTime("to", o.To, zone)
	return request, cmp.Or(fromErr, toErr, oneOf("redo", request.Redo, runner.RedoAll, runner.RedoMissing, runner.RedoFailed))
}

// readTime gives zero for no text.
func readTime(field, text string, zone *time.Location) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	t, err := dag.ParseTime(text, zone)
	if err != nil {
		return t, refuse(http.StatusBadRequest, "%s: %w", field, err)
	}
	return t, nil
}

// oneOf lets the empty value through too.
func oneOf[S ~string](field string, value S, allowed ...S) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return refuse(http.StatusBadRequest, "%s: %q is not one of %q", field, value, allowed)
}

// scope is what a request would work on. Rebuilt and Protected are for a full refresh: the tables whose
// rows it would replace, and those that keep theirs.
type scope struct {
	Selected  []string `json:"selected"`
	Rebuilt   []string `json:"rebuilt"`
	Protected []string `json:"protected"`
}

func (s *server) scopeOf(ctx context.Context, p pipeline, request runner.Request) (scope, error) {
	found := scope{[]string{}, []string{}, []string{}}
	loaded, err := s.checked(ctx, p, request)
	if err != nil {
		return found, err
	}
	models, err := runner.Select(ctx, loaded, p.Store, request)
	if err != nil {
		return found, refusal{http.StatusBadRequest, err}
	}
	for _, m := range models {
		found.Selected = append(found.Selected, m.Label())
		switch {
		case !request.FullRefresh || !m.Kind.KeepsState() || m.Disabled:
		case m.Protected() || m.Config.FullRefresh == dag.No:
			found.Protected = append(found.Protected, m.Label())
		default:
			found.Rebuilt = append(found.Rebuilt, m.Label())
		}
	}
	return found, nil
}

// checked is the pipeline as it now loads, if the request makes sense for it.
func (s *server) checked(ctx context.Context, p pipeline, request runner.Request) (*load.Pipeline, error) {
	loaded, err := s.scheduler.Loaded(ctx, p.Name)
	if err != nil {
		return nil, err
	}
	if err := s.scheduler.Runner().Check(loaded, request); err != nil {
		return nil, refusal{http.StatusBadRequest, err}
	}
	return loaded, nil
}

func (s *server) preview(ctx context.Context, p pipeline, request runner.Request) (preview runner.Preview, err error) {
	loaded, err := s.checked(ctx, p, request)
	if err != nil {
		return preview, err
	}
	run, err := request.NewRun(p.now)
	if err != nil {
		return preview, err
	}
	return askWarehouse(ctx, loaded, func(ctx context.Context) (runner.Preview, error) {
		return s.scheduler.Runner().Preview(ctx, runner.Job{Pipeline: loaded, Store: p.Store, Run: run})
	})
}

// askWarehouse bounds the wait for a read-only question, and keeps secrets out of its error.
func askWarehouse[T any](ctx context.Context, loaded *load.Pipeline, ask func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, warehouseWait)
	defer cancel()
	answer, err := ask(ctx)
	switch {
	case err == nil:
		return answer, nil
	case ctx.Err() != nil:
		return answer, refuse(http.StatusGatewayTimeout, "the warehouse did not answer within %s: it may be busy with a run, so try again later", warehouseWait)
	}
	return answer, refuse(http.StatusBadGateway, "%s", loaded.Secrets.Redact(err.Error()))
}

// retryOf is the request that does what run, and its retries, left undone.
func retryOf(ctx context.Context, p pipeline, run history.Run) (runner.Request, error) {
	run, err := runner.LastRetry(ctx, p.Store, run)
	if err != nil {
		return runner.Request{}, err
	}
	request, err := runner.RetryRequest(run)
	if err != nil {
		return request, refusal{http.StatusConflict, err}
	}
	return request, nil
}
