package seed

import (
	"bytes"
	"context"
	"slices"
)

// tally counts the rows of some sort, and keeps the line of the first.
type tally struct{ count, line int }

func (t *tally) add(line int) {
	if t.count++; t.count == 1 {
		t.line = line
	}
}

// rowReader gives the rows below the header that belong in the table.
type rowReader struct {
	*scanner
	layout *layout
	// skipped counts the empty rows that were left out, and kept those that were not.
	skipped, kept tally
	// blank says that the current row is a blank line, which in a file of one column is a NULL.
	blank bool
}

func (f *File) readRows(each func(*rowReader) error) error {
	l := &f.layout
	text, err := f.openText(l.header.end)
	if err != nil {
		return err
	}
	defer text.Close()
	r := &rowReader{scanner: newScanner(text, l.delimiter, l.header.nextLine), layout: l}
	r.skipSpace = l.trim
	if err := each(r); err != nil {
		return err
	}
	return r.err
}

func (r *rowReader) next() bool {
	for r.scanner.next() {
		r.blank = false
		if len(trim(r.fields[0])) > 0 || filled(r.fields) > 0 {
			return true
		}
		r.blank = len(r.fields) == 1
		if r.layout.keepEmpty && (!r.blank || r.layout.width == 1) {
			r.kept.add(r.line)
			return true
		}
		r.skipped.add(r.line)
	}
	return false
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

// survey shows every value to its column, and counts the rows.
func (f *File) survey(ctx context.Context) error {
	footer, err := f.footerLine(ctx)
	if err != nil {
		return err
	}
	return f.readRows(func(r *rowReader) error {
		var short tally
		var remark example // The last row, if it is one text and no more.
		var trailing int64
		for r.next() && r.line != footer {
			if f.Rows++; f.Rows%4096 == 0 && ctx.Err() != nil {
				return ctx.Err()
			}
			if trailing++; !r.blank {
				trailing, remark = 0, example{}
			}
			if err := f.checkWidth(r); err != nil {
				return err
			}
			if len(r.fields) < len(f.fields) {
				r.irregular = true
				if slices.ContainsFunc(f.fields[len(r.fields):], func(c column) bool { return !c.unnamed }) {
					short.add(r.line)
					if len(r.fields) == 1 && !isValue(r.fields[0]) {
						remark.keep(r.line, r.fields[0])
					}
				}
			}
			stray := remark.found() || f.isStray(r.fields)
			for i, field := range r.fields[:min(len(r.fields), len(f.fields))] {
				f.fields[i].observe(field, r.line, stray, &f.options)
			}
		}
		if r.err != nil {
			return r.err
		}
		if remark.found() && !f.options.footerGiven {
			return errorAt(remark.line, "the last row is only %q, so it may be a footer or cut short", remark.text).WithHint(strayHint)
		}
		f.Rows -= trailing
		r.kept.count -= int(trailing)
		f.verbatim = !r.irregular && r.skipped.count == 0 && trailing == 0 && footer == 0 &&
			f.layout.delimiter == "," && !f.layout.trim
		f.noteRows(r, short)
		return nil
	})
}

const strayHint = "remove the row, or leave out the last rows with csv: {skip_footer: 1}; if it is data, set csv: {skip_footer: 0}"

func (f *File) checkWidth(r *rowReader) error {
	names, n := len(f.fields), len(r.fields)
	if n <= names {
		return nil
	}
	// One more field, even an empty one, may mean that a delimiter in a value has shifted the rest.
	if n == f.layout.width && filled(r.fields[names:]) == 0 || filled(r.fields) == 0 {
		r.irregular = true
		return nil
	}
	return errorAt(r.line, "the row has %d values, but the header on line %d has %d", n, f.layout.header.line, names).
		WithHint("put quotes around a value that contains %q; if the header is further down, set csv: {skip_rows: N}; for another delimiter, set delimiter", f.layout.delimiter)
}

// isStray says whether a row looks like a total or a repeat of the header.
func (f *File) isStray(fields [][]byte) bool {
	first := trim(fields[0])
	if len(first) == 0 || first[0] <= '9' {
		return false
	}
	header := f.layout.header.fields
	if bytes.Equal(bytes.TrimPrefix(fields[0], []byte("\ufeff")), header[0]) {
		return slices.EqualFunc(fields[1:], header[1:], bytes.Equal)
	}
	first = bytes.TrimSuffix(first, []byte{':'})
	return isWord(first, "total") || isWord(first, "totals") || isWord(first, "sum") || isWord(first, "grand total")
}

func (f *File) noteRows(r *rowReader, short tally) {
	if short.count > 0 {
		f.note(short.line, "filled short rows with NULL (%d, from this line on)", short.count)
	}
	if r.skipped.count > 0 {
		f.note(r.skipped.line, "skipped empty rows (%d, from this line on)", r.skipped.count)
	}
	if r.kept.count > 0 && f.options.keepEmpty == nil {
		f.note(r.kept.line, "loaded rows with no values as NULLs (%d, from this line on); csv: {empty_rows: skip} leaves them out", r.kept.count)
	}
}
