package seed

// settleColumns gives each column its type, once all the values are seen.
func (f *File) settleColumns() error {
	if err := f.checkHeader(); err != nil {
		return err
	}
	shown := f.marksShown()
	for i := range f.fields {
		c := &f.fields[i]
		empty := c.kinds == 0 && !c.other.found() && !c.placeholder.found() && !c.stray.found() && !c.nullWord.found()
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
	const nullHint = "if that means no value, set csv: {null_values: [%q]}"
	switch {
	case c.wants != 0 && c.placeholder.found():
		return errorAt(c.placeholder.line, "%q does not fit column %q, which is declared as %s", c.placeholder.text, c.Name, c.Declared).
			WithHint(nullHint, c.placeholder.text)
	case c.wants == numberKind:
		return f.settleNumbers(c, shown)
	case c.wants == momentKind:
		return f.settleMoments(c)
	case c.wants != 0, c.numbers.padded():
	case c.other.found() && c.amounts == c.others:
		f.note(c.other.line, "column %q is text, since a number would lose the symbols of %q", c.Name, c.other.text)
	case !c.typed(), c.stray.found():
	case c.other.found():
		if c.values > c.others {
			f.note(c.other.line, "column %q is text because of %q, though most of its values are not", c.Name, c.other.text)
		}
	case c.placeholder.found():
		f.note(c.placeholder.line, "column %q is text because of %q; "+nullHint, c.Name, c.placeholder.text, c.placeholder.text)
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
