package seed

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"orchestrator/dag"
)

// skipTitle drops the rows above the header. The header is the first row, unless that leaves columns
// without a name and a later row names them all.
func (f *File) skipTitle(rows []row) ([]row, error) {
	if f.options.headerGiven {
		return rows, nil
	}
	// A column counts if most rows reach it, so that one row with a stray delimiter adds none.
	widths := make([]int, len(rows))
	for i, r := range rows {
		widths[i] = len(r.fields)
	}
	width := slices.Sorted(slices.Values(widths))[len(rows)/2]
	most := 0
	for _, r := range rows {
		most = max(most, filled(r.fields[:min(width, len(r.fields))]))
	}
	at := slices.IndexFunc(rows, func(r row) bool { return filled(r.fields) >= most })
	if at <= 0 || slices.ContainsFunc(rows[at].fields, isValue) {
		return rows, nil
	}
	header, above := rows[at], rows[:at]
	apart := above[at-1].nextLine < header.line
	typed := headsValues(header, rows[at+1:])
	lone := !slices.ContainsFunc(above, func(r row) bool { return filled(r.fields) > 1 })
	switch {
	case lone && (apart || typed), apart && typed:
		f.layout.foreign = true
		f.note(header.line, "took this line as the header, and skipped those above it")
		return rows[at:], nil
	case typed, lone && len(trim(above[0].fields[0])) > 0:
		return nil, errorAt(header.line, "this row has more values than line %d has names, so either could be the header", above[0].line).
			WithHint("set csv: {skip_rows: %d} if this is the header, or else csv: {skip_rows: %d} and delimiter", header.line-1, above[0].line-1)
	}
	return rows, nil
}

// isValue says whether a field is a number, a date or a boolean, as a column's name seldom is.
func isValue(field []byte) bool { return kindOf(field) != textKind }

// headsValues says whether some column has values, and no text, below the header.
func headsValues(header row, rows []row) bool {
	var plain options
	for i := range header.fields {
		values, texts := 0, 0
		for _, r := range rows {
			switch {
			case i >= len(r.fields) || plain.isNull(trim(r.fields[i])):
			case isValue(r.fields[i]):
				values++
			default:
				texts++
			}
		}
		if values > 0 && texts == 0 {
			return true
		}
	}
	return false
}

// nameColumns names the header's fields as dbt does: an empty name is a letter, and a repeat gains _2.
func (f *File) nameColumns(types map[string]string) {
	header := f.layout.header
	f.fields = make([]column, len(header.fields))
	taken := make(map[string]bool, len(f.fields))
	repeats := map[string]int{}
	for i, field := range header.fields {
		c := &f.fields[i]
		c.Name = string(bytes.TrimSpace(field))
		if c.unnamed = c.Name == ""; c.unnamed {
			c.Name = strings.Repeat(string(rune('a'+i%26)), i/26+1)
		}
		for name := c.Name; taken[c.Name]; {
			repeats[name]++
			if c.Name = fmt.Sprintf("%s_%d", name, repeats[name]+1); !taken[c.Name] && !c.unnamed {
				f.note(header.line, "named a second column %q as %q", name, c.Name)
			}
		}
		taken[c.Name] = true
		declared, ok := types[c.Name]
		if !ok {
			declared = types[string(field)]
		}
		c.declare(declared)
	}
	f.noteUnusedTypes(types)
}

// noteUnusedTypes points out only likely slips, since one column_types often serves a folder of seeds.
func (f *File) noteUnusedTypes(types map[string]string) {
	var undeclared []string
	unused := maps.Clone(types)
	for _, c := range f.fields {
		delete(unused, c.Name)
		if c.Declared == "" {
			undeclared = append(undeclared, c.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(unused)) {
		if near := dag.Nearest(name, undeclared); near != "" {
			f.note(f.layout.header.line, "column_types names %q, which the header does not have; did you mean %q?", name, near)
		}
	}
}

// checkHeader refuses a header that is a row of data: over each typed column it has a value of that kind.
func (f *File) checkHeader() error {
	var first []byte
	for i, c := range f.fields {
		name := trim(f.layout.header.fields[i])
		if c.unnamed || !c.typed() {
			continue
		}
		isYear := len(name) == 4 && (bytes.HasPrefix(name, []byte("19")) || bytes.HasPrefix(name, []byte("20")))
		if kindOf(name) != c.kinds || isYear {
			return nil
		}
		if first == nil {
			first = name
		}
	}
	if first == nil || f.options.headerGiven {
		return nil
	}
	line := f.layout.header.line
	return errorAt(line, "the file seems to have no header: %q is a value like those below it", first).
		WithHint("add a line of column names; if these are the names, set csv: {skip_rows: %d}", line-1)
}
