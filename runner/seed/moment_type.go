package seed

import "bytes"

// moments sums up a column's dates and timestamps.
type moments struct {
	// notDayFirst and notMonthFirst rule an order out; twoWays is another date in each.
	notDayFirst, notMonthFirst, twoWays example
	// shortYear has a year of two digits that the settings do not explain; impossible is in no calendar.
	shortYear, impossible example
	// foreign is spelled in a way that dbt takes for text; shifted has an offset other than zero.
	foreign, shifted                     example
	days, local, zoned, tooFine, respell bool
	order                                orders
}

// observe says whether value is a date. declared says that the warehouse will read it if it is not.
func (ms *moments) observe(value []byte, line int, declared bool, o *options) bool {
	var m moment
	if !m.read(value) {
		if declared && mayBeMisread(value) {
			ms.impossible.keep(line, value)
		}
		return false
	}
	if !ms.observeOrder(&m, value, line, o) {
		ms.impossible.keep(line, value)
		return false
	}
	if !m.iso {
		ms.foreign.keep(line, value)
	}
	if m.offset != 0 {
		ms.shifted.keep(line, value)
	}
	ms.days = ms.days || !m.hasClock
	ms.local = ms.local || m.hasClock && !m.hasZone
	ms.zoned = ms.zoned || m.hasZone
	ms.tooFine = ms.tooFine || len(m.fraction) > 6
	ms.respell = ms.respell || !m.canonical
	return true
}

// mayBeMisread says whether a warehouse could take a day for a month in a spelling that is not known
// here, such as 01 02 2024: it has digits, but neither a month's name nor a year to start them.
func mayBeMisread(value []byte) bool {
	at := bytes.IndexAny(value, "0123456789")
	if at < 0 {
		return false
	}
	for i := range value {
		if c := cursor(value[i:]); value[i] >= 'A' && c.month() != 0 {
			return false
		}
	}
	digits := value[at:]
	century := bytes.HasPrefix(digits, []byte("19")) || bytes.HasPrefix(digits, []byte("20")) || bytes.HasPrefix(digits, []byte("9999"))
	return countDigits(digits) != 4 && (countDigits(digits) < 8 || !century)
}

// observeOrder learns what a date says of the order of its parts. It is false if no order gives a date.
func (ms *moments) observeOrder(m *moment, value []byte, line int, o *options) bool {
	shapes := m.shapes()
	var valid orders
	for order := dayFirst; order <= shapes; order <<= 1 {
		if shapes&order == 0 {
			continue
		}
		if _, _, _, ok := m.date(order, o.firstYear); ok {
			valid |= order
		}
	}
	switch {
	case valid == 0:
		return false
	case m.shortYear() && (o.firstYear == 0 || o.orders == 0):
		ms.shortYear.keep(line, value)
	case shapes&(shapes-1) == 0:
	case o.orders != 0:
		if valid&o.orders == 0 {
			ms.notDayFirst.keep(line, value)
		}
	case valid == dayFirst:
		ms.notMonthFirst.keep(line, value)
	case valid == monthFirst:
		ms.notDayFirst.keep(line, value)
	case m.parts[0] != m.parts[1]:
		ms.twoWays.keep(line, value)
	}
	return true
}

func (f *File) settleMoments(c *column) (err error) {
	ms := &c.moments
	const shortYearHint = "write the year in full, or give the order and the earliest year, as in csv: {date_order: dmy, first_year: 1950}"
	switch {
	case c.wants != 0 && ms.impossible.found():
		return errorAt(ms.impossible.line, "%q in column %q is not a date", ms.impossible.text, c.Name).
			WithHint("write it as 2026-01-31 or 2026-01-31 09:30:00")
	case c.wants != 0 && ms.shortYear.found():
		return errorAt(ms.shortYear.line, "%q in column %q has a year of two digits", ms.shortYear.text, c.Name).WithHint(shortYearHint)
	case c.wants != 0:
	case ms.shortYear.found():
		f.note(ms.shortYear.line, "column %q is text; if %q is a date, %s", c.Name, ms.shortYear.text, shortYearHint)
		return nil
	case ms.tooFine, ms.zoned && (ms.local || ms.days), f.options.isoDates && ms.days && ms.local:
		return nil
	case f.options.isoDates && ms.foreign.found():
		f.note(ms.foreign.line, "column %q is text, as in dbt; to read %q as a date, declare the column's type or set csv: {dates: any}", c.Name, ms.foreign.text)
		return nil
	case ms.zoned:
		c.Type = TimestampTZ
	case ms.local:
		c.Type, c.respell = Timestamp, c.respell || ms.days
	default:
		c.Type = Date
	}
	c.respell = c.respell || ms.respell
	ms.order, err = f.chooseOrder(c)
	if c.wants != 0 && ms.shifted.found() && !c.wantsZone() {
		f.note(ms.shifted.line, "column %q is declared as %s, which cannot hold the offset of %q; timestamp with time zone can", c.Name, c.Declared, ms.shifted.text)
	}
	return err
}

// chooseOrder settles whether the day or the month comes first, by the setting or the column's own dates.
func (f *File) chooseOrder(c *column) (orders, error) {
	day, month := c.moments.notMonthFirst, c.moments.notDayFirst
	const orText = "; to load the column as it is written, declare it as text in column_types"
	switch twoWays := c.moments.twoWays; {
	case f.options.orders != 0 && month.found():
		return 0, errorAt(month.line, "%q in column %q is not a date in the order that date_order gives", month.text, c.Name).
			WithHint("correct the value or the setting" + orText)
	case f.options.orders != 0:
		return f.options.orders, nil
	case day.found() && month.found():
		return 0, errorAt(max(day.line, month.line), "column %q has the day first in %q (line %d) and the month first in %q (line %d)",
			c.Name, day.text, day.line, month.text, month.line).WithHint("write all its dates as 2026-01-31" + orText)
	case day.found():
		f.note(day.line, "read column %q with the day first, as %q shows", c.Name, day.text)
	case month.found():
		f.note(month.line, "read column %q with the month first, as %q shows", c.Name, month.text)
		return monthFirst, nil
	case twoWays.found():
		return 0, errorAt(twoWays.line, "%q in column %q could have the day or the month first", twoWays.text, c.Name).
			WithHint("set csv: {date_order: dmy} or csv: {date_order: mdy}" + orText)
	}
	return dayFirst, nil
}
