package macros

import (
	"testing"

	"orchestrator/dag"
)

// A macro is parsed only when it is called, so nothing else would find a mistake in one that is seldom used.
func TestBuiltinsParse(t *testing.T) {
	l, err := NewLibrary("shop", nil, nil, dag.DuckDB)
	if err != nil || l.In(Builtin, "dateadd") == nil {
		t.Fatalf("the built-in macros are missing: %v", err)
	}
	for _, name := range l.Names(Builtin) {
		if err := l.In(Builtin, name).parse(); err != nil {
			t.Error(err)
		}
	}
}
