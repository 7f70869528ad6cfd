package postgres

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"orchestrator/dag"
)

// read gathers the results of the statements that succeeded. The error is the driver's.
func (c *conn) read(reader *pgconn.MultiResultReader, limit int) ([]*dag.Rows, error) {
	var results []*dag.Rows
	for reader.NextResult() {
		one := reader.ResultReader()
		fields := one.FieldDescriptions()
		rows := &dag.Rows{Affected: -1}
		for _, field := range fields {
			rows.Columns = append(rows.Columns, dag.TypedColumn{Name: field.Name, Type: plainTypes[field.DataTypeOID]})
		}
		for one.NextRow() {
			if limit > 0 && len(rows.Values) == limit {
				continue
			}
			row := make([]any, len(fields))
			for i, raw := range one.Values() {
				if raw != nil {
					row[i] = c.plain(string(raw), fields[i].DataTypeOID)
				}
			}
			rows.Values = append(rows.Values, row)
		}
		tag, err := one.Close()
		if err != nil {
			break
		}
		if text := tag.String(); len(fields) == 0 && text != "" && text[len(text)-1] <= '9' {
			rows.Affected = tag.RowsAffected()
		}
		results = append(results, rows)
	}
	return results, reader.Close()
}

// plain reads a value's text. What Go cannot hold, such as the date infinity, stays text.
func (c *conn) plain(text string, oid uint32) any {
	switch oid {
	case pgtype.BoolOID:
		return text == "t"
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID:
		whole, _ := strconv.ParseInt(text, 10, 64)
		return whole
	case pgtype.Float4OID, pgtype.Float8OID:
		number, _ := strconv.ParseFloat(text, 64)
		return number
	case pgtype.NumericOID:
		return dag.Decimal(text)
	case pgtype.DateOID:
		if t, err := time.Parse(time.DateOnly, text); err == nil {
			return dag.Date(t)
		}
	case pgtype.TimestampOID:
		if t, err := time.Parse(time.DateTime, text); err == nil {
			return dag.LocalTime(t)
		}
	case pgtype.TimestamptzOID:
		var t pgtype.Timestamptz
		if t.Scan(text) == nil && t.InfinityModifier == pgtype.Finite {
			return t.Time.In(c.options.Zone)
		}
	}
	return text
}

// plainTypes spells the common types, when they have no modifier, as format_type does.
var plainTypes = map[uint32]string{
	pgtype.BoolOID: "boolean", pgtype.Int2OID: "smallint", pgtype.Int4OID: "integer", pgtype.Int8OID: "bigint",
	pgtype.Float4OID: "real", pgtype.Float8OID: "double precision", pgtype.NumericOID: "numeric",
	pgtype.TextOID: "text", pgtype.VarcharOID: "character varying", pgtype.DateOID: "date",
	pgtype.TimestampOID: "timestamp without time zone", pgtype.TimestamptzOID: "timestamp with time zone",
	pgtype.JSONOID: "json", pgtype.JSONBOID: "jsonb", pgtype.UUIDOID: "uuid", pgtype.IntervalOID: "interval",
}

type typeKey struct {
	oid      uint32
	modifier int32
}

func (c *conn) Describe(ctx context.Context, query string) ([]dag.TypedColumn, error) {
	description, err := c.pg.Prepare(ctx, "", query, nil)
	if err != nil {
		return nil, translate(ctx, err, query)
	}
	columns := make([]dag.TypedColumn, len(description.Fields))
	for i, field := range description.Fields {
		columns[i].Name = field.Name
		if columns[i].Type, err = c.typeName(ctx, typeKey{field.DataTypeOID, field.TypeModifier}); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

func (c *conn) typeName(ctx context.Context, key typeKey) (string, error) {
	if name, ok := plainTypes[key.oid]; ok && key.modifier < 0 {
		return name, nil
	}
	name, ok := c.server.typeNames.Load(key)
	if !ok {
		rows, err := c.run(ctx, fmt.Sprintf("select format_type(%d, %d)", key.oid, key.modifier), 0)
		if err != nil {
			return "", err
		}
		name = rows.Values[0][0]
		c.server.typeNames.Store(key, name)
	}
	return dag.Text(name), nil
}
