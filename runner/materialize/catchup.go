package materialize

import (
	"context"
	"slices"
	"strings"

	"orchestrator/dag"
	"orchestrator/dag/sqltext"
)

// catchUp runs an ordinary incremental model as usual before its backfill, if it has no table yet or if
// the backfill could move its watermark past rows that it has yet to load.
func (s *series) catchUp(ctx context.Context) (builtWhole bool, err error) {
	if builtWhole = !s.continues(); !builtWhole {
		if behind, err := s.couldSkipRows(ctx); !behind || err != nil {
			return false, err
		}
		s.notice("the model is first run as usual, so that the backfill cannot move its watermark past rows that it lacks")
	}
	if err := s.transaction(ctx, s.incremental); err != nil || builtWhole {
		return builtWhole, err
	}
	s.scope.ReadSelf = false
	return false, s.inspect(ctx)
}

// couldSkipRows reports whether rows from the range could make the model's filter pass over others. A
// filter on the event time does so only if the range starts after the table's last row. One on any other
// column, such as the time of a row's last change, may always.
func (b *build) couldSkipRows(ctx context.Context) (bool, error) {
	plain, filtered := *b.scope, *b.scope
	plain.Incremental, filtered.Incremental = false, true
	without, err := plain.Compile(ctx)
	if err != nil {
		return false, err
	}
	with, err := filtered.Compile(ctx)
	if err != nil || !filtered.ReadSelf {
		return false, err
	}
	more := map[string]int{}
	for query, step := range map[string]int{without: -1, with: 1} {
		for token := range sqltext.Tokens(query) {
			more[strings.ToLower(token.Name())] += step
		}
	}
	event, _ := findColumn(b.table.Columns, b.Model.Config.EventTime)
	if slices.ContainsFunc(b.table.Columns, func(c dag.TypedColumn) bool { return c != event && more[strings.ToLower(c.Name)] > 0 }) {
		return true, nil
	}
	latest, err := b.latestEvent(ctx)
	return latest.Before(Period(b.Model).Containing(b.Windows.Range.Start).Start), err
}
