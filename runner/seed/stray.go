package seed

import (
	"bytes"
	"context"
	"math"
	"slices"
	"strconv"
)

const strayHint = "remove the row, or leave out the last rows with csv: {skip_footer: 1}; if it is data, set csv: {skip_footer: 0}"

// strays tracks the rows below the header that may not be data.
type strays struct {
	// remark is one text and no more, and total starts with that word; each is kept only while it is the last row.
	remark, total example
	// header is a repeat of the header, as joining two files leaves it.
	header example
}

// observe says whether the current row may not be data.
func (s *strays) observe(r *rowReader, short bool) bool {
	first, header := trim(r.fields[0]), r.layout.header.fields
	if len(first) == 0 && filled(r.fields) == 0 {
		return false
	}
	s.remark.line, s.total.line = 0, 0
	switch word := bytes.TrimSuffix(first, []byte{':'}); {
	case short && len(r.fields) == 1 && !isValue(first):
		s.remark.keep(r.line, first)
	case len(first) == 0 || first[0] <= '9':
		return false
	case bytes.Equal(bytes.TrimPrefix(r.fields[0], []byte("\ufeff")), header[0]) && slices.EqualFunc(r.fields[1:], header[1:], bytes.Equal):
		s.header.keep(r.line, first)
	case isWord(word, "total"), isWord(word, "totals"), isWord(word, "grand total"), isWord(word, "sum"):
		s.total.keep(r.line, first)
	default:
		return false
	}
	return true
}

// checkStrays refuses a row that is likely not data, unless skip_footer says where the data ends.
func (f *File) checkStrays(ctx context.Context, found strays) error {
	if f.options.footerGiven {
		return nil
	}
	if found.remark.found() {
		return errorAt(found.remark.line, "the last row is only %q, so it may be a footer or cut short", found.remark.text).WithHint(strayHint)
	}
	for i := range f.fields {
		if c := &f.fields[i]; c.stray.found() && c.typed() && !c.other.found() {
			return errorAt(c.stray.line, "this row looks like a total, a remark or a second header: %q is unlike the rest of column %q", c.stray.text, c.Name).
				WithHint(strayHint)
		}
	}
	if found.header.found() {
		f.note(found.header.line, "loaded this row as data, though it repeats the header")
	}
	if !found.total.found() || f.Rows < 3 {
		return nil
	}
	return f.checkTotal(ctx, found.total.line)
}

// checkTotal refuses a last row that holds the sum of some column.
func (f *File) checkTotal(ctx context.Context, line int) error {
	sums := make([]float64, len(f.fields))
	return f.readRows(func(r *rowReader) error {
		for r.next() && ctx.Err() == nil {
			for i, field := range r.fields[:min(len(r.fields), len(f.fields))] {
				c, value := &f.fields[i], trim(field)
				if c.kinds != numberKind || len(value) == 0 {
					continue
				}
				possible := c.numbers.possible()
				_, text, _ := readNumber(nil, value, possible&-possible)
				amount, _ := strconv.ParseFloat(string(text), 64) // What is no number adds nothing.
				if r.line == line && amount != 0 && math.Abs(amount-sums[i]) <= 1e-6*math.Abs(amount) {
					return errorAt(line, "the last row is a total: %q is the sum of column %q", value, c.Name).WithHint(strayHint)
				}
				sums[i] += amount
			}
		}
		return ctx.Err()
	})
}

// footerLine is the line of the first row that skip_footer leaves out, or zero.
func (f *File) footerLine(ctx context.Context) (int, error) {
	if f.options.skipFooter == 0 {
		return 0, nil
	}
	var last []int
	err := f.readRows(func(r *rowReader) error {
		for r.next() && ctx.Err() == nil {
			if filled(r.fields) > 0 {
				last = append(last[max(0, len(last)+1-f.options.skipFooter):], r.line)
			}
		}
		return ctx.Err()
	})
	if err != nil || len(last) == 0 {
		return 0, err
	}
	return last[0], nil
}
