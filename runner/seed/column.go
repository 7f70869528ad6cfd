package seed

import (
	"bytes"
	"slices"
	"strings"
)

// kind is a set of the sorts of value that a column has.
type kind uint8

const (
	textKind kind = 1 << iota
	booleanKind
	numberKind
	momentKind
)

// column gathers what a column's values have in common, and then says how to write them.
type column struct {
	Column
	unnamed, dropped bool
	// wants is the kind of the declared type, or zero.
	wants kind
	// sqlType is the declared type's first word, in lower case.
	sqlType string

	kinds   kind
	numbers numbers
	moments moments
	// These are texts that do not show the column to be text: N/A and its like, a text in a row that
	// may not be data, and Null, which is also a surname.
	placeholder, stray, nullWord example
	// untidy says that some value of any column, and respell that some value of a typed one, is not canonical.
	untidy, respell bool
}

func (c *column) declare(sqlType string) {
	if c.Declared = strings.TrimSpace(sqlType); c.Declared == "" {
		return
	}
	c.sqlType = strings.ToLower(c.Declared[:strings.IndexAny(c.Declared+" ", " (")])
	switch {
	case strings.HasSuffix(c.Declared, "]"):
		c.wants = textKind
	case strings.HasPrefix(c.sqlType, "timestamp"), c.sqlType == "date", c.sqlType == "datetime":
		c.wants = momentKind
	case c.wantsWhole(), slices.Contains(strings.Fields("numeric decimal dec real double float float4 float8 money"), c.sqlType):
		c.wants = numberKind
	case c.sqlType == "boolean", c.sqlType == "bool":
		c.wants = booleanKind
	default:
		c.wants = textKind
	}
}

func (c *column) wantsWhole() bool {
	return slices.Contains(strings.Fields("int integer tinyint smallint bigint hugeint int2 int4 int8 int16 int32 int64"), strings.TrimPrefix(c.sqlType, "u"))
}

func (c *column) wantsZone() bool {
	return c.sqlType == "timestamptz" || strings.Contains(strings.ToLower(c.Declared), "with time zone")
}

// typed says whether the column has values, all of one kind other than text.
func (c *column) typed() bool {
	return c.kinds == booleanKind || c.kinds == numberKind || c.kinds == momentKind
}

func kindOf(field []byte) kind {
	var c column
	if c.observe(field, 1, false, &options{}); c.typed() {
		return c.kinds
	}
	return textKind
}

// observe takes one field of the column. stray says that its row may not be data.
func (c *column) observe(field []byte, line int, stray bool, o *options) {
	value := trim(field)
	if o.isNull(value) {
		c.untidy = c.untidy || len(field) > 0
		return
	}
	if string(field) == endOfCopy {
		c.untidy = true
	}
	if c.kinds&textKind != 0 || c.wants == textKind {
		c.kinds |= textKind
		return
	}
	c.respell = c.respell || len(value) != len(field)
	switch {
	case c.wants&^numberKind == 0 && c.kinds != momentKind && c.numbers.observe(value, line):
		c.kinds |= numberKind
	case c.wants&^momentKind == 0 && c.moments.observe(value, line, o):
		c.kinds |= momentKind
	case isWord(value, "true"), isWord(value, "false"):
		c.kinds |= booleanKind
		c.respell = c.respell || string(value) != "true" && string(value) != "false"
	case o.nullValues == nil && isWord(value, "null"):
		c.nullWord.keep(line, value)
		c.respell = true
	case stray:
		c.stray.keep(line, value)
	case c.wants != 0: // The warehouse reads it or refuses it.
	case isPlaceholder(value):
		c.placeholder.keep(line, value)
	default:
		c.kinds |= textKind
	}
}

func isWord(value []byte, word string) bool {
	return len(value) == len(word) && bytes.EqualFold(value, []byte(word))
}

func isPlaceholder(value []byte) bool {
	switch strings.ToLower(string(value)) {
	case "n/a", "na", "#n/a", "nan", "none", "(null)", `\n`, "-", "--", "–", "—", "?", ".", "#div/0!", "#value!", "#ref!":
		return true
	}
	return false
}

// settleColumns gives each column its type, once all the values are seen.
func (f *File) settleColumns() error {
	if err := f.checkHeader(); err != nil {
		return err
	}
	shown := f.marksShown()
	for i := range f.fields {
		c := &f.fields[i]
		empty := c.kinds == 0 && !c.placeholder.found() && !c.stray.found() && !c.nullWord.found()
		if c.dropped = c.unnamed && empty; c.dropped {
			f.verbatim = false
			continue
		}
		if c.unnamed {
			f.note(f.layout.header.line, "column %d has no name, so it is named %q", i+1, c.Name)
		}
		if empty && c.wants == 0 {
			c.Type = Integer
		} else if err := f.settle(c, shown); err != nil {
			return err
		}
		f.verbatim = f.verbatim && !c.untidy && (!c.respell || c.writes() == textKind)
		f.Columns = append(f.Columns, c.Column)
	}
	if dropped := len(f.fields) - len(f.Columns); dropped > 0 {
		f.note(f.layout.header.line, "left out the columns with no name and no values (%d)", dropped)
	}
	if len(f.Columns) > maxColumns {
		return tooManyColumns(f.layout.header.line)
	}
	return nil
}

func (f *File) settle(c *column, shown marks) error {
	switch {
	case c.stray.found() && c.typed() && !f.options.footerGiven:
		return errorAt(c.stray.line, "this row looks like a total, a remark or a second header: %q would make column %q text", c.stray.text, c.Name).
			WithHint(strayHint)
	case c.wants == numberKind:
		return f.settleNumbers(c, shown)
	case c.wants == momentKind:
		return f.settleMoments(c)
	case c.wants != 0, !c.typed(), c.stray.found():
	case c.placeholder.found():
		f.note(c.placeholder.line, "column %q is text because of %[2]q; if that means no value, set csv: {null_values: [%[2]q]}", c.Name, c.placeholder.text)
	case c.kinds == numberKind:
		return f.settleNumbers(c, shown)
	case c.kinds == momentKind:
		return f.settleMoments(c)
	default:
		c.Type = Boolean
	}
	return nil
}

// writes is the kind that the settled column is written as.
func (c *column) writes() kind {
	switch {
	case c.wants != 0:
		return c.wants
	case c.Type == Text || c.kinds == 0:
		return textKind
	}
	return c.kinds
}
