package warehousetest_test

import (
	"slices"
	"testing"

	"orchestrator/runner/warehouse/warehousetest"
)

func TestEachTestStartsEmpty(t *testing.T) {
	for range 2 {
		warehousetest.Each(t, func(t *testing.T, target warehousetest.Target) {
			target.Query(t, "create schema "+target.Schema)
			target.Query(t, "create table "+target.Schema+".t as select 2 as a, 'x' as b union all select 1, null")
			got := warehousetest.Lines(target.Query(t, "select * from "+target.Schema+".t"))
			if want := []string{"1|NULL", "2|x"}; !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}
