package jinja

import (
	"context"
	"errors"
	"testing"
	"time"
)

// FuzzTemplate checks that any input gives output or a located error, never a
// Go panic, through each way of parsing it.
func FuzzTemplate(f *testing.F) {
	for _, c := range oracleCases(f) {
		f.Add(c.Template)
	}
	f.Add(blocksFile)
	f.Add(benchModel)
	f.Fuzz(func(t *testing.T, text string) {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		verify := func(err error) bool {
			var located *Error
			if err != nil && (errors.Is(err, errInternal) || !errors.As(err, &located)) {
				t.Fatalf("%q: %v", text, err)
			}
			return err == nil
		}
		opts := Options{Lenient: len(text)%2 == 0}
		_, err := render(ctx, text, opts)
		verify(err)
		if _, err := ParseLiteral(text); errors.Is(err, errInternal) {
			t.Fatalf("%q: %v", text, err)
		}
		blocks, err := Blocks("model.sql", text, "macro", "test", "docs")
		verify(err)
		for _, b := range blocks {
			_, err := b.Template()
			verify(err)
			if m, err := b.Macro(); verify(err) {
				_, err := Call(ctx, opts, m, Args{})
				verify(err)
			}
		}
	})
}
