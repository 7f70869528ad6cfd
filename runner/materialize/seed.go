package materialize

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"orchestrator/dag"
	"orchestrator/dag/sqltext"
	"orchestrator/runner/seed"
	"orchestrator/runner/warehouse"
)

var seedTypes = map[seed.Type]warehouse.Type{
	seed.Text: {Class: warehouse.Text}, seed.Boolean: {Class: warehouse.Boolean},
	seed.Integer: {Class: warehouse.Integer, Bits: 32}, seed.BigInt: {Class: warehouse.Integer, Bits: 64},
	seed.Decimal: {Class: warehouse.Decimal}, seed.Double: {Class: warehouse.Float, Bits: 64}, seed.Date: {Class: warehouse.Date},
	seed.Timestamp: {Class: warehouse.Timestamp, Precision: 6}, seed.TimestampTZ: {Class: warehouse.TimestampTZ, Precision: 6},
}

// seed builds an empty table of the file's columns, and loads the rows by the warehouse's bulk path.
func (b *build) seed(ctx context.Context, _ string) error {
	config := b.Model.Config.Seed
	file, err := seed.Open(ctx, b.Model.Pos.File, config)
	if err != nil {
		return err
	}
	for _, note := range file.Notes {
		b.notice("%s", note)
	}
	empty := "select " + list(file.Columns, func(c seed.Column) string {
		t := seedTypes[c.Type]
		if c.Type == seed.Decimal {
			t.Precision, t.Scale = c.Precision, c.Scale
		}
		name := c.Name
		if config.QuoteColumns == dag.No {
			name = b.readAsSQL(name)
		}
		return fmt.Sprintf("cast(null as %s) as %s", cmp.Or(c.Declared, b.dialect.TypeName(t)), dag.Quote(name))
	}) + " where false"
	columns, err := b.Conn.Describe(ctx, empty)
	if err != nil {
		return fmt.Errorf("read the column_types of %s: %w", b.Model.Name, err)
	}
	return b.rebuild(ctx, contents{query: empty, columns: columns, more: func(table dag.Relation) {
		if file.Rows > 0 {
			b.add(Step{Purpose: "load the file", SQL: fmt.Sprintf("-- bulk load of %d rows into %s", file.Rows, table.SQL()),
				load: &load{into: table, columns: columns, csv: file.WriteCSV}, counts: []counter{inserted}})
		}
	}})
}

// readAsSQL is the column that a header names when it is pasted into a statement, as dbt does.
func (b *build) readAsSQL(header string) string {
	if tokens := slices.Collect(sqltext.Tokens(header)); len(tokens) == 1 && tokens[0].Class == sqltext.QuotedName {
		return tokens[0].Name()
	}
	if sqltext.IsWord(header) && b.dialect.Key(header) == header {
		return strings.ToLower(header) // What an engine that tells cases apart makes of a bare name.
	}
	return header
}
