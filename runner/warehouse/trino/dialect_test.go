package trino

import (
	"fmt"
	"strings"
	"testing"

	"orchestrator/dag"
	"orchestrator/runner/warehouse"
)

func TestPartitionTransforms(t *testing.T) {
	for _, c := range [][4]string{
		{"ts", "timestamp(6)", "ts", `day("ts")`},
		{"ts", "timestamp(6)", "DATE(ts)", `day("ts")`},
		{"ts", "timestamp(6) with time zone", "TIMESTAMP_TRUNC(ts, HOUR)", `hour("ts")`},
		{"d", "date", "date_trunc('month', d)", `month("d")`},
		{"d", "date", "day(d)", `"d"`},
		{"month", "date", "month", `"month"`},
		{"month", "date", "year(month)", `year("month")`},
		{"Order Date", "timestamp(6)", `month("Order Date")`, `month("order date")`},
		{"id", "bigint", "bucket(id, 16)", `bucket("id", 16)`},
		{"id", "bigint", "RANGE_BUCKET(id, GENERATE_ARRAY(0, 1000, 10))", `truncate("id", 10)`},
		{"region", "varchar", "region", `"region"`},
	} {
		if got := transform(warehouse.Partition{Column: dag.TypedColumn{Name: c[0], Type: c[1]}, Expression: c[2]}); got != c[3] {
			t.Errorf("%s: got %s, want %s", c[2], got, c[3])
		}
	}
}

func TestLayoutReachesIceberg(t *testing.T) {
	c, schema := sandbox(t, address(t))
	table := schema.Named("t")
	query(t, c, dialect{}.CreateTable(warehouse.TableSpec{
		Relation: table, SortBy: []string{"Größe"},
		PartitionBy: []warehouse.Partition{{Column: dag.TypedColumn{Name: "Order Date", Type: "timestamp(6)"}, Expression: `DATE("Order Date")`}},
		Query:       `select n as "Größe", date_add('hour', n, timestamp '2024-01-01 00:00:00') as "Order Date" from unnest(sequence(0, 71)) as t (n)`,
	}))
	expect(t, c, "select record_count from "+schema.Named("t$partitions").SQL(), "24;24;24")
	if got := query(t, c, "show create table "+table.SQL()); !strings.Contains(got, "sorted_by") {
		t.Errorf("no sort order in %s", got)
	}
}

func TestSameKeyIsAHashJoin(t *testing.T) {
	c := connect(t, open(t, address(t)), warehouse.Options{})
	for typeName, values := range map[string]string{
		"varchar": "'', 'a'", "bigint": "0, 1", "boolean": "false, true", "timestamp(6)": "timestamp '1970-01-01 00:00:00', timestamp '2024-01-01 00:00:00'",
	} {
		sql := fmt.Sprintf("select count(*) from (values null, %s) as a (k) join (values null, %[1]s) as b (k) on %s",
			values, dialect{}.SameKey("a.k", "b.k", warehouse.ParseType(typeName)))
		expect(t, c, sql, "3")
		if plan := query(t, c, "explain "+sql); !strings.Contains(plan, "InnerJoin[criteria") {
			t.Errorf("%s is not joined by hash:\n%s", typeName, plan)
		}
	}
	expect(t, c, "select "+dialect{}.MD5("'é'"), "66ddcd97cfdeabb2f6fb8a999b4bc76f")
}
