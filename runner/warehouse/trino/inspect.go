package trino

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"orchestrator/dag"
	"orchestrator/runner/warehouse"
)

// qualify names a relation as Trino stores it: in a catalog, and in lower case.
func (c *conn) qualify(r dag.Relation) dag.Relation {
	return dag.Relation{Database: strings.ToLower(cmp.Or(r.Database, c.catalog)), Schema: strings.ToLower(r.Schema), Name: strings.ToLower(r.Name)}
}

func (c *conn) Inspect(ctx context.Context, scope dag.Relation) (warehouse.Schema, error) {
	stored := c.qualify(scope)
	where, named := "table_schema = "+dag.Literal(stored.Schema), ""
	if scope.Name != "" {
		where, named = where+" and table_name = "+dag.Literal(stored.Name), " and name = "+dag.Literal(stored.Name)
	}
	// information_schema calls a materialized view a table.
	rows, err := c.run(ctx, fmt.Sprintf(`select '', '' from %[1]s.information_schema.schemata where schema_name = %[2]s
union all select table_name, table_type from %[1]s.information_schema.tables where %[3]s
union all select name, 'MATERIALIZED' from system.metadata.materialized_views where catalog_name = %[4]s and schema_name = %[2]s%[5]s`,
		dag.Quote(stored.Database), dag.Literal(stored.Schema), where, dag.Literal(stored.Database), named), 0)
	if err != nil {
		return warehouse.Schema{}, err
	}
	schema := warehouse.Schema{Exists: len(rows.Values) > 0, Tables: map[string]*warehouse.Table{}}
	for _, row := range rows.Values {
		name, kind := dag.Text(row[0]), dag.Table
		switch row[1] {
		case "VIEW":
			kind = dag.View
		case "MATERIALIZED":
			kind = dag.MaterializedView
		}
		if name != "" && (schema.Tables[name] == nil || kind == dag.MaterializedView) {
			schema.Tables[name] = &warehouse.Table{Existing: dag.Existing{Relation: scope.Named(name), Kind: kind}}
		}
	}
	if table := schema.Tables[stored.Name]; table != nil {
		table.Columns, err = c.columns(ctx, table, stored.Database, where)
	}
	return schema, err
}

// columns asks a table itself, since information_schema passes over one that it cannot read in silence.
// A view may no longer bind, so there the stored columns must do.
func (c *conn) columns(ctx context.Context, table *warehouse.Table, catalog, where string) ([]dag.TypedColumn, error) {
	if table.Kind == dag.Table {
		return c.Describe(ctx, "select * from "+table.Relation.SQL())
	}
	rows, err := c.run(ctx, fmt.Sprintf("select column_name, data_type from %s.information_schema.columns where %s order by ordinal_position", dag.Quote(catalog), where), 0)
	if err != nil {
		return nil, err
	}
	columns := make([]dag.TypedColumn, len(rows.Values))
	for i, row := range rows.Values {
		columns[i] = dag.TypedColumn{Name: dag.Text(row[0]), Type: storedType(dag.Text(row[1]))}
	}
	return columns, nil
}

// Describe gives the columns that a table made from the query would have.
func (c *conn) Describe(ctx context.Context, query string) ([]dag.TypedColumn, error) {
	rows, err := c.run(ctx, "select * from (\n"+query+"\n) limit 0", 0)
	if err != nil {
		return nil, err
	}
	for i, column := range rows.Columns {
		rows.Columns[i] = dag.TypedColumn{Name: strings.ToLower(column.Name), Type: storedType(column.Type)}
	}
	return rows.Columns, nil
}

var sizedType = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(varchar|timestamp|time)\(\d+\)`) })

// storedType is what Iceberg makes of a type: its texts have no limit, and its times count microseconds.
func storedType(spelled string) string {
	return sizedType().ReplaceAllStringFunc(spelled, func(sized string) string {
		name, _, _ := strings.Cut(sized, "(")
		if name == "varchar" {
			return name
		}
		return name + "(6)"
	})
}
