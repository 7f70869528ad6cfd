package dag_test

import (
	"strings"
	"testing"

	"orchestrator/dag"
)

func TestParseConnection(t *testing.T) {
	t.Setenv("PGDATABASE", "")
	t.Setenv("HOME", "/home/etl")
	for address, want := range map[string]string{
		"duckdb:data/my.shop.duckdb":                    "duckdb:/shop/data/my.shop.duckdb my",
		"duckdb:///var/main.db":                         "duckdb:/var/main.db main_db",
		"duckdb:~/shop.duckdb":                          "duckdb:/home/etl/shop.duckdb shop",
		"duckdb::memory:":                               "duckdb::memory: memory",
		" PostgreSQL://etl:s3%2Fcret@db:6432/sales ":    "postgres://db:6432/sales sales",
		"postgres://db?dbname=sales&password=s3%2Fcret": "postgres://db/sales sales",
		"trino://etl:s3%2Fcret@db:8080/lake/mart":       "trino://db:8080/lake lake",
	} {
		var secrets dag.Secrets
		c, err := dag.ParseConnection(address, "/shop", &secrets)
		if got := c.String() + " " + c.Database; err != nil || got != want {
			t.Errorf("%s: got %s, %v", address, got, err)
		}
		if shown := secrets.Redact(c.Address + " s3/cret"); c.Engine != dag.DuckDB && strings.Contains(shown, "cret") {
			t.Errorf("%s is shown as %s", address, shown)
		}
	}
}

func TestABadAddressIsNotRepeated(t *testing.T) {
	for _, address := range []string{"mysql://etl:s3cret@db/a", "postgres://etl:s3cret/x@db/a", "postgres://etl:s3cret#x@db/a", "postgres://etl:12?s3cret@db/a", "postgres:etl:s3cret@db", "host=db password=s3cret"} {
		if _, err := dag.ParseConnection(address, "/", &dag.Secrets{}); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}
