package duckdb

import (
	"orchestrator/dag"
	"orchestrator/runner/warehouse"
)

type dialect struct{ warehouse.Standard }

// Traits leaves out Indexes: DuckDB's indexes slow writes and block ALTER, while scans are sped by the
// minimum and maximum that it keeps per block, which is to say by the order of insertion.
func (dialect) Traits() warehouse.Traits {
	return warehouse.Traits{Transactions: true, Replaces: true, FastSameKey: true, Constraints: true}
}

func (dialect) Scratch(_ dag.Relation, name string) dag.Relation {
	return dag.Relation{Database: "temp", Schema: "main", Name: name}
}
