package runner

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"

	"orchestrator/dag"
	"orchestrator/runner/history"
)

// nodeKey is the log attribute that names the node that a line is about.
const nodeKey = "node"

func (e *execution) result(slot int) NodeResult {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.results[slot]
}

func (e *execution) markReady(slot int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.results[slot].ReadyAt = e.runner.now()
}

func (e *execution) skip(slot int, blocker, why string) {
	node := e.result(slot)
	node.Status, node.Blocker, node.Message = history.Skipped, blocker, why
	e.report(node, true)
}

// report records an attempt and tells the observer. final says that the node is done with.
func (e *execution) report(node NodeResult, final bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.recorder.Attempts(node.Attempt)
	if node.WindowStart.IsZero() {
		e.results[node.Position] = node
	}
	if node.Status.Finished() && (node.WindowStart.IsZero() || node.Status == history.Failed) {
		e.logOutcome(node)
	}
	if final {
		if e.Run.Counts.Add(node.Status); node.Status == history.Failed && e.Run.Error == "" {
			e.Run.Error = node.Name + ": " + node.Message
		}
		e.recorder.Update(e.Run)
	}
	if final && node.Kind.KeepsState() && !node.StartedAt.IsZero() {
		e.recorder.Hurry() // The sooner this is on disk, the less a retry after a crash repeats.
	}
	if e.Observer != nil && (final || node.Status == history.Running || !node.WindowStart.IsZero()) {
		e.Observer.Update(node)
	}
}

func (e *execution) logOutcome(node NodeResult) {
	line := history.Line{At: e.runner.now(), Level: history.LevelWarn, Node: node.Name}
	for _, line.Message = range node.Notes {
		e.recorder.Log(line)
	}
	line.Level, line.Message = history.LevelInfo, strings.TrimSuffix(fmt.Sprintf("%s: %s", node.Status, cmp.Or(node.Message, node.Mode)), ": ")
	if node.Status == history.Failed {
		line.Level = history.LevelError
	}
	if !node.WindowStart.IsZero() {
		line.Message = node.Window().String() + " " + line.Message
	}
	e.recorder.Log(line)
}

// outcomes is how the graph's nodes have ended so far, for the hooks at the end of the run.
func (e *execution) outcomes() (outcomes []dag.Outcome) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, node := range e.results {
		if node.Status.Finished() && node.Model.Resource != resourceHook {
			outcomes = append(outcomes, node.Outcome())
		}
	}
	return outcomes
}

// logHandler sends what templates and drivers log to the history and the observer, without secrets.
type logHandler struct {
	*execution
	node string
}

func (*logHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

func (h *logHandler) WithGroup(string) slog.Handler { return h }

func (h *logHandler) WithAttrs(attributes []slog.Attr) slog.Handler {
	derived := *h
	for _, attribute := range attributes {
		if attribute.Key == nodeKey {
			derived.node = attribute.Value.String()
		}
	}
	return &derived
}

func (h *logHandler) Handle(_ context.Context, record slog.Record) error {
	line := history.Line{At: h.runner.now(), Level: history.Level(strings.ToLower(record.Level.String())), Node: h.node, Message: h.Pipeline.Secrets.Redact(record.Message)}
	record.Attrs(func(attribute slog.Attr) bool {
		if attribute.Key == nodeKey {
			line.Node = attribute.Value.String()
		}
		return true
	})
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.recorder != nil {
		h.recorder.Log(line)
	}
	if h.Observer != nil {
		h.Observer.Log(line)
	}
	return nil
}
