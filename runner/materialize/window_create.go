package materialize

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"orchestrator/dag"
	"orchestrator/dag/sqltext"
)

// createWindows builds the table from scratch, from the given windows, as one change. If each depends on
// those before it, the table takes the old one's place after the first, and the rest go in before the commit.
func (b *build) createWindows(ctx context.Context, windows []dag.Window, dependent bool) (err error) {
	if b.result.Query, err = b.renderWindow(ctx, windows[0], false); err != nil {
		return err
	}
	if err := b.open(ctx, nil); err != nil {
		return err
	}
	columns, err := b.describe(ctx, b.result.Query)
	if err != nil {
		return err
	}
	event, err := b.eventColumn(columns)
	if err != nil {
		return err
	}
	whole, later := contents{query: b.clip(b.result.Query, windows[0], event), columns: columns}, windows[1:]
	if !dependent && len(later) > 0 {
		if whole.more, err = b.insertWindows(ctx, later, columns, event); err != nil {
			return err
		}
		later = nil
	}
	if b.keysMove() {
		k, err := b.key(columns)
		if err != nil {
			return err
		}
		whole.checks = func(table dag.Relation) { b.refuseRepeats(k, table, qualified("s")) }
	}
	if len(later) > 0 && !b.traits.Transactions {
		if whole, err = b.draft(ctx, whole, later); err != nil {
			return err
		}
		later = nil
	}
	if !b.record.windowed { // First, or a crash without transactions would leave a table that looks like another tool's.
		b.add(b.remember(entryWindowed, "", ""))
	}
	if err := b.rebuild(ctx, whole); err != nil {
		return err
	}
	if err := b.addWindows(ctx, later); err != nil {
		return err
	}
	for _, w := range joinWindows(windows, len(windows)) {
		b.recordWindow(w)
	}
	return b.close(ctx, nil)
}

// insertWindows renders windows, and gives what plans their insertion into a new table.
func (b *build) insertWindows(ctx context.Context, windows []dag.Window, columns []dag.TypedColumn, event dag.TypedColumn) (func(dag.Relation), error) {
	names, queries := list(columnNames(columns), dag.Quote), make([]string, len(windows))
	for i, w := range windows {
		query, err := b.renderWindow(ctx, w, true)
		if err != nil {
			return nil, err
		}
		queries[i] = selectFrom(names, b.clip(query, w, event))
	}
	return func(table dag.Relation) {
		for i, w := range windows {
			b.add(Step{Purpose: "add the window " + w.String(), counts: []counter{inserted},
				SQL: fmt.Sprintf("insert into %s (%s)\n%s", table.SQL(), names, queries[i])})
		}
	}, nil
}

// addWindows writes windows, each after the one before it, into the table that the pending steps make.
func (b *build) addWindows(ctx context.Context, windows []dag.Window) (err error) {
	for i, w := range windows {
		if b.DryRun {
			b.note("each further window goes into the new table before readers see it")
			break
		}
		b.dropScratch()
		if err := b.run(ctx); err != nil {
			return err
		}
		if i == 0 {
			if err := b.inspect(ctx); err != nil {
				return err
			}
		}
		b.consulted = false
		if b.result.Query, err = b.renderWindow(ctx, w, true); err != nil {
			return err
		}
		if b.target != b.Model.Target {
			if b.result.Query, err = b.redirect(b.result.Query, b.target); err != nil {
				return err
			}
		}
		if err := b.writeWindow(ctx, w, i == 0); err != nil {
			return err
		}
	}
	return nil
}

// draft stands in for a transaction: it builds the windows in a scratch table, and gives that table's rows.
func (b *build) draft(ctx context.Context, first contents, later []dag.Window) (contents, error) {
	table, draft := b.table, b.newScratch("draft")
	b.target, b.scratch, b.columns = draft, nil, first.columns
	b.createTable(draft, first, false)
	err := b.addWindows(ctx, later)
	b.target, b.table, b.scratch = b.Model.Target, table, append(b.scratch, draft)
	return contents{query: "select * from " + draft.SQL(), columns: b.columns, counted: true}, err
}

// redirect has a rendered query read a draft in place of the model's table. That cannot be done if the query
// may name the table in some other way, or if its template has itself looked at the warehouse.
func (b *build) redirect(query string, draft dag.Relation) (string, error) {
	if !b.scope.ReadSelf {
		return query, nil
	}
	var redirected strings.Builder
	own, done, unsure := b.Model.Target, 0, b.consulted
	tokens := slices.Collect(sqltext.Tokens(query))
	follows := func(i int, name string) bool {
		return i >= 2 && tokens[i-1].Is(".") && strings.EqualFold(tokens[i-2].Name(), name)
	}
	for i, token := range tokens {
		name, _, isMetadata := strings.Cut(token.Name(), "$") // As in "orders$partitions".
		if !strings.EqualFold(name, own.Name) && !strings.EqualFold(token.Name(), own.Name) {
			continue
		}
		if !isMetadata && follows(i, own.Schema) && follows(i-2, own.Database) {
			redirected.WriteString(query[done:tokens[i-4].Offset] + draft.SQL())
			done = token.End()
		} else {
			unsure = true
		}
	}
	if unsure {
		return "", fmt.Errorf("%s reads its own table in a way that a copy cannot stand in for", b.Model.Name)
	}
	return redirected.String() + query[done:], nil
}
