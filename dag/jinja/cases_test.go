package jinja

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// oracleCase is a template with the output or exception that Jinja2 gives.
type oracleCase struct{ Name, Template, Expected, Error string }

func oracleCases(t testing.TB) (cases []oracleCase) {
	t.Helper()
	files, err := filepath.Glob("testdata/*.json")
	if err != nil || len(files) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		var more []oracleCase
		if err := json.Unmarshal(data, &more); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, more...)
	}
	return cases
}

func render(ctx context.Context, text string, opts Options) (string, error) {
	tmpl, err := Parse("model.sql", text)
	if err != nil {
		return "", err
	}
	return tmpl.Render(ctx, opts)
}

func TestAgreesWithJinja2(t *testing.T) {
	for _, c := range oracleCases(t) {
		got, err := render(t.Context(), c.Template, Options{})
		var located *Error
		var undefined *UndefinedError
		switch {
		case c.Error == "" && (err != nil || got != c.Expected):
			t.Errorf("%s\n got %q, %v\nwant %q", c.Template, got, err, c.Expected)
		case c.Error == "":
		case !errors.As(err, &located) || located.Pos.Line == 0 || errors.Is(err, errInternal),
			c.Error == "UndefinedError" && !errors.As(err, &undefined):
			t.Errorf("%s\n got %q, %v\nwant %s", c.Template, got, err, c.Error)
		}
	}
}
