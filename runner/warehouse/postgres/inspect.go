package postgres

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"orchestrator/dag"
	"orchestrator/dag/sqltext"
	"orchestrator/runner/warehouse"
)

// refillRows is the most rows, dead ones included, of a table that is refilled in place. Counting the
// dead ones bounds its bloat: past this it is replaced by a new table.
const refillRows = 20_000

// lastBuiltIn is the highest OID of the types that the server itself defines, none of which is a domain.
const lastBuiltIn = 9999

// inspectSQL takes no lock on the relations, so it never waits for another session. It gives a domain as its
// base type, which is all that the server says of a query's column.
const inspectSQL = `select c.relname, c.relkind::text, c.relpersistence = 'u',
  c.relkind = 'r' and not (c.relhastriggers or c.relhasrules or c.relrowsecurity or c.relhassubclass) and c.relchecks = 0 and not a.required
    and not exists (select from pg_publication where pubdelete)
    and greatest(c.reltuples, pg_stat_get_live_tuples(c.oid) + pg_stat_get_dead_tuples(c.oid)) <= %d,
  coalesce(a.columns, '[]'),
  case when c.relhasindex then (
    select json_agg(json_build_object('Name', x.relname, 'Columns', case when i.indpred is null and i.indexprs is null and i.indisvalid then (
      select json_agg(k.attname order by n) from unnest(i.indkey) with ordinality as u(attnum, n)
      join pg_attribute k on k.attrelid = c.oid and k.attnum = u.attnum) end))
    from pg_index i join pg_class x on x.oid = i.indexrelid where i.indrelid = c.oid) end,
  case c.relkind when 'v' then array_to_string(c.reloptions, ', ') end
from pg_namespace s
left join pg_class c on c.relnamespace = s.oid and c.relkind in ('r', 'p', 'f', 'v', 'm') %s
left join lateral (
  select json_agg(json_build_object('Name', attname, 'Type', coalesce(base, format_type(atttypid, atttypmod))) order by attnum) as columns,
    coalesce(bool_or(attnotnull or attgenerated <> '' or base is not null), false) as required
  from pg_attribute, lateral (select case when atttypid > %d then (
    with recursive chain (type, modifier, depth) as (
      select atttypid, -1, 0
      union all select typbasetype, typtypmod, depth + 1 from chain join pg_type on oid = type and typtype = 'd')
    select format_type(type, modifier) from chain where depth > 0 order by depth desc limit 1) end as base) as domain
  where attrelid = c.oid and attnum > 0 and not attisdropped) a on true
where %s`

var kinds = map[any]dag.Kind{"r": dag.Table, "p": dag.Table, "f": dag.Table, "v": dag.View, "m": dag.MaterializedView}

func (c *conn) Inspect(ctx context.Context, scope dag.Relation) (warehouse.Schema, error) {
	only, in := "", "s.nspname = "+dag.Literal(scope.Schema)
	if scope.Name != "" {
		only = "and c.relname = " + dag.Literal(scope.Name)
	}
	if scope.Schema == "" {
		in = "s.oid = pg_my_temp_schema()"
	}
	sql := fmt.Sprintf(inspectSQL, refillRows, only, lastBuiltIn, in)
	if c.pg.TxStatus() == 'I' { // The planner overrates this query, and compiling it takes far longer than running it.
		sql = "set local jit = off; " + sql
	}
	rows, err := c.run(ctx, sql, 0)
	if err != nil {
		return warehouse.Schema{}, err
	}
	schema := warehouse.Schema{Exists: len(rows.Values) > 0, Tables: make(map[string]*warehouse.Table, len(rows.Values))}
	for _, row := range rows.Values {
		name, ok := row[0].(string)
		if !ok {
			continue
		}
		table := &warehouse.Table{
			Existing: dag.Existing{Relation: scope.Named(name), Kind: kinds[row[1]]},
			Unlogged: row[2] == true, Refillable: row[3] == true,
		}
		table.ViewOptions, _ = row[6].(string)
		if err := errors.Join(fromJSON(row[4], &table.Columns), fromJSON(row[5], &table.Indexes)); err != nil {
			return warehouse.Schema{}, fmt.Errorf("inspect %s: %w", table.Relation, err)
		}
		schema.Tables[name] = table
	}
	return schema, nil
}

func fromJSON[T any](value any, into *T) error {
	text, ok := value.(string)
	if !ok {
		return nil
	}
	return json.Unmarshal([]byte(text), into)
}

// Grantees implements warehouse.Granter.
func (c *conn) Grantees(ctx context.Context, relation dag.Relation) (map[string][]string, error) {
	rows, err := c.run(ctx, fmt.Sprintf(`select lower(a.privilege_type), case a.grantee when 0 then 'public' else pg_get_userbyid(a.grantee) end
from pg_class c, aclexplode(c.relacl) a where c.oid = to_regclass(%s) and a.grantee <> c.relowner`, dag.Literal(relation.SQL())), 0)
	if err != nil {
		return nil, err
	}
	grantees := map[string][]string{}
	for _, row := range rows.Values {
		grantees[dag.Text(row[0])] = append(grantees[dag.Text(row[0])], dag.Quote(dag.Text(row[1])))
	}
	return grantees, nil
}

// Role implements warehouse.Granter. As in dbt, a name that could stand unquoted is read that way.
func (*conn) Role(name string) string {
	if sqltext.IsWord(name) {
		name = strings.ToLower(name)
	}
	return dag.Quote(strings.Trim(name, `"`))
}
