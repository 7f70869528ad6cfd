package main

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// shape is a graph of small tables, each of which adds one to its parent's amounts.
type shape struct {
	tables int
	// parent gives the table that table i, above zero, reads.
	parent func(i int) int
	// columns is how many there are besides id and amount.
	columns int
	// tested gives each table four tests, which only the tools that read dbt projects run.
	tested bool
}

func tree(n int) shape { return shape{tables: n, parent: func(i int) int { return (i - 1) / 4 }} }

func rebuildWorkloads(o options) []workload {
	large, chain, fan, wide, tested := tree(o.scaled(500)), tree(o.scaled(500)), tree(o.scaled(500)), tree(o.scaled(50)), tree(o.scaled(500))
	chain.parent, fan.parent, wide.columns, tested.tested = func(i int) int { return i - 1 }, func(int) int { return 0 }, 298, true
	far := tree(o.scaled(100)).workload("shape-far", ", 20 ms away", postgres)
	far.latency = 20 * time.Millisecond
	return []workload{
		tree(10).workload("rebuild-10", "", postgres, target{of: ours, against: bruin, speedup: 1}, target{of: ours, against: dbt, speedup: 30}),
		large.workload("rebuild-500", "", postgres, target{of: ours, against: bruin, speedup: 2}, target{of: ours, against: dbt, speedup: 80}),
		large.workload("rebuild-500", "", duckDB, target{of: ours, against: dbt, speedup: 25}),
		chain.workload("shape-chain", " in one chain", postgres),
		fan.workload("shape-fan", " that all read one", postgres),
		wide.workload("shape-wide", " of 300 columns", postgres),
		tested.workload("shape-tests", " with four tests each", postgres),
		tested.workload("shape-tests", " with four tests each", duckDB),
		far,
	}
}

func (g shape) workload(name, detail string, e engine, targets ...target) workload {
	var extra, check, create, rebuild strings.Builder
	for c := range g.columns {
		fmt.Fprintf(&extra, ", i + %d as c%[1]d", c)
	}
	for i := range g.tables {
		query := g.query(i, "raw.orders", "mart.m%d")
		fmt.Fprintf(&check, "select amount from mart.m%d union all ", i)
		fmt.Fprintf(&create, "create table mart.m%d as %s;\n", i, query)
		fmt.Fprintf(&rebuild, "delete from mart.m%d; insert into mart.m%[1]d %s;\n", i, query)
	}
	w := workload{
		name: name + "-" + string(e), title: fmt.Sprintf("rebuild %d tables of 100 rows%s, %s", g.tables, detail, e.title()), engine: e, targets: targets,
		data:       fmt.Sprintf("create table raw.orders as select i as id, i * 7 as amount%s from %s", &extra, series(100)),
		change:     "update raw.orders set amount = amount + 1",
		check:      "select count(amount) as n, sum(amount) as total from (" + check.String() + "select null) as all_rows",
		contenders: oursAndDbt(contender{project: g.dbtProject(), prime: []string{"run"}, args: []string{"build"}}),
	}
	if g.tested {
		return w
	}
	if e == postgres {
		run := []string{"run", "--workers", strconv.Itoa(threads), "pipeline"}
		w.contenders = append(w.contenders, contender{name: bruin, tool: bruin, project: g.bruinProject, prime: run, args: run})
	}
	if g.columns == 0 { // Otherwise the script is too long for a command line.
		w.contenders = append(w.contenders, contender{
			name: "SQL, delete and insert", tool: plainSQL, primeScript: "create schema mart;\n" + create.String(), script: "begin;\n" + rebuild.String() + "commit",
		})
	}
	return w
}

// query is table i's SQL, given how to name the source and, as a format, another table.
func (g shape) query(i int, source, table string) string {
	from, extra := source, ""
	if i > 0 {
		from = fmt.Sprintf(table, g.parent(i))
	}
	for c := range g.columns {
		extra += ", c" + strconv.Itoa(c)
	}
	return fmt.Sprintf("select id, amount + 1 as amount%s from %s", extra, from)
}

func (g shape) dbtProject() func(*site) error {
	files, properties := map[string]string{}, "models:\n"
	for i := range g.tables {
		files[fmt.Sprintf("models/m%d.sql", i)] = "{{ config(materialized='table') }}\n" + g.query(i, "{{ source('raw', 'orders') }}", "{{ ref('m%d') }}")
		properties += fmt.Sprintf("  - {name: m%d, columns: [{name: id, data_tests: [unique, not_null]}, {name: amount, data_tests: [unique, not_null]}]}\n", i)
	}
	if g.tested {
		files["models/schema.yml"] = properties
	}
	return dbtProject(files, "[{name: orders}]")
}

func (g shape) bruinProject(s *site) error {
	files := map[string]string{"pipeline/pipeline.yml": "name: bench\n"}
	for i := range g.tables {
		depends := ""
		if i > 0 {
			depends = fmt.Sprintf("depends: [mart.m%d]\n", g.parent(i))
		}
		files[fmt.Sprintf("pipeline/assets/m%d.sql", i)] = fmt.Sprintf("/* @bruin\nname: mart.m%d\ntype: pg.sql\nmaterialization:\n  type: table\n%s@bruin */\n%s\n",
			i, depends, g.query(i, "raw.orders", "mart.m%d"))
	}
	if err := exec.Command("git", "init", "-q", s.dir).Run(); err != nil { //nolint:noctx // It takes no time. Bruin works only in a repository.
		return fmt.Errorf("git init: %w", err)
	}
	return s.write(files)
}
