package seed

import (
	"bytes"
	"time"
)

// orders is a set of the orders in which a date's parts may stand.
type orders uint8

const (
	dayFirst orders = 1 << iota
	monthFirst
	yearFirst
)

// moment is a date as it is written, with any time and offset.
type moment struct {
	parts, widths [3]int
	// named is the place of a month's name among the parts, counted from 1, or zero.
	named     int
	separator byte

	hasClock, hasZone    bool
	hour, minute, second int
	fraction             []byte
	offset               int // minutes east of UTC
	// iso says that dbt takes it for a date or a timestamp, and canonical that it needs no respelling.
	iso, canonical bool
}

// cursor is the text that is still to be read.
type cursor []byte

func (c *cursor) skip(b byte) bool {
	if len(*c) == 0 || (*c)[0] != b {
		return false
	}
	*c = (*c)[1:]
	return true
}

func (c *cursor) skipWord(word string) bool {
	if len(*c) < len(word) || !isWord((*c)[:len(word)], word) {
		return false
	}
	*c = (*c)[len(word):]
	return true
}

// digits reads a number of up to limit digits.
func (c *cursor) digits(limit int) (value, width int) {
	text := *c
	for ; width < len(text) && width < limit && text[width]-'0' <= 9; width++ {
		value = value*10 + int(text[width]-'0')
	}
	*c = text[width:]
	return value, width
}

func (c *cursor) month() int {
	for month := time.January; month <= time.December; month++ {
		if name := month.String(); c.skipWord(name) || month == time.September && c.skipWord("sept") || c.skipWord(name[:3]) {
			return int(month)
		}
	}
	return 0
}

// readDate reads the three parts of a date.
func (m *moment) readDate(c *cursor) bool {
	for i := range m.parts {
		if m.parts[i], m.widths[i] = c.digits(4); m.widths[i] == 0 {
			if m.parts[i] = c.month(); m.parts[i] == 0 || m.named != 0 || i == 2 {
				return false
			}
			m.named = i + 1
		}
		if i == 2 {
			break
		}
		if len(*c) == 0 {
			return false
		}
		separator := (*c)[0]
		if !c.skip('-') && !c.skip('/') && !c.skip('.') && !c.skip(',') && !c.skip(' ') {
			return false
		}
		if separator == '.' || separator == ',' {
			c.skip(' ')
		}
		if i == 1 && m.named == 0 && (separator != m.separator || separator == ' ' || separator == ',') {
			return false
		}
		m.separator = separator
	}
	return true
}

// read parses a value, without judging which part is the day.
func (m *moment) read(value []byte) bool {
	c := cursor(value)
	if !m.readDate(&c) {
		return false
	}
	m.iso = m.widths[0] == 4 && m.named == 0 && m.separator == '-'
	m.canonical = m.iso && len(value)-len(c) == len(time.DateOnly)
	if len(c) == 0 {
		return true
	}
	withT := c.skip('T')
	if !withT && c.skip(',') {
		m.iso = false
	}
	if !withT && !c.skip(' ') {
		return false
	}
	size := len(c)
	if !m.readClock(&c) {
		return false
	}
	plainClock := size-len(c) == len(time.TimeOnly)
	clock := len(c)
	if !m.readMeridiem(&c) {
		return false
	}
	m.iso = m.iso && len(c) == clock && (withT || len(c) == 0 && len(m.fraction) == 0 && bytes.Count(value, []byte{':'}) == 2)
	m.canonical = m.canonical && m.iso && !withT && plainClock
	return (len(c) == 0 || m.readZone(&c)) && len(c) == 0
}

func (m *moment) readClock(c *cursor) bool {
	var width int
	if m.hour, width = c.digits(2); width == 0 || !c.skip(':') {
		return false
	}
	if m.minute, width = c.digits(2); width != 2 {
		return false
	}
	if c.skip(':') {
		if m.second, width = c.digits(2); width != 2 {
			return false
		}
		if c.skip('.') || c.skip(',') {
			n := countDigits(*c)
			m.fraction, *c = bytes.TrimRight((*c)[:n], "0"), (*c)[n:]
		}
	}
	m.hasClock = true
	return m.hour < 24 && m.minute < 60 && m.second < 60
}

func (m *moment) readMeridiem(c *cursor) bool {
	if len(*c) == 0 {
		return true
	}
	rest := cursor(bytes.TrimLeft(*c, " \u00a0\u202f"))
	afternoon := rest.skipWord("pm")
	if !afternoon && !rest.skipWord("am") {
		return true
	}
	ok := m.hour >= 1 && m.hour <= 12
	if m.hour %= 12; afternoon {
		m.hour += 12
	}
	*c = rest
	return ok
}

func (m *moment) readZone(c *cursor) bool {
	m.hasZone = true
	c.skip(' ')
	if c.skip('Z') || c.skipWord("utc") || c.skipWord("gmt") {
		return true
	}
	west := c.skip('-')
	if !west && !c.skip('+') {
		return false
	}
	hours, width := c.digits(2)
	c.skip(':')
	minutes, minutesWidth := c.digits(2)
	if m.offset = hours*60 + minutes; west {
		m.offset = -m.offset
	}
	return width == 2 && minutesWidth != 1 && hours <= 14 && minutes < 60
}

// shapes is the orders that the parts' widths and the month's name allow.
func (m *moment) shapes() orders {
	var all orders
	switch first, last := m.widths[0], m.widths[2]; {
	case m.widths[1] > 2:
	case first == 4 && last <= 2:
		all = yearFirst
	case first <= 2 && last == 4:
		all = dayFirst | monthFirst
	case first == 2 && last == 2:
		all = dayFirst | monthFirst | yearFirst
	case first <= 2 && last == 2:
		all = dayFirst | monthFirst
	}
	return all & [...]orders{all, monthFirst, dayFirst | yearFirst}[m.named]
}

func (m *moment) shortYear() bool { return m.widths[0] != 4 && m.widths[2] != 4 }

// date reads the parts in one order. A year of two digits is in the century that starts at firstYear.
func (m *moment) date(order orders, firstYear int) (year, month, day int, ok bool) {
	switch p := m.parts; order {
	case dayFirst:
		day, month, year = p[0], p[1], p[2]
	case monthFirst:
		month, day, year = p[0], p[1], p[2]
	default:
		year, month, day = p[0], p[1], p[2]
	}
	if m.shortYear() {
		year = firstYear + (year+100-firstYear%100)%100
	} else if year == 0 {
		return 0, 0, 0, false
	}
	ok = month >= 1 && month <= 12 && day >= 1 &&
		(day <= 28 || time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Day() == day)
	return year, month, day, ok
}

// appendISO writes the moment, taking order where its shape allows more than one.
func (m *moment) appendISO(out []byte, order orders, firstYear int, withClock bool) []byte {
	if shapes := m.shapes(); shapes&order == 0 || shapes&(shapes-1) == 0 {
		order = shapes & -shapes
	}
	year, month, day, _ := m.date(order, firstYear)
	out = appendPair(appendPair(out, year/100), year%100)
	out = appendPair(append(appendPair(append(out, '-'), month), '-'), day)
	if !withClock && !m.hasClock {
		return out
	}
	out = appendPair(append(out, ' '), m.hour)
	out = appendPair(append(appendPair(append(out, ':'), m.minute), ':'), m.second)
	if len(m.fraction) > 0 {
		out = append(append(out, '.'), m.fraction...)
	}
	if !m.hasZone {
		return out
	}
	sign, offset := byte('+'), m.offset
	if offset < 0 {
		sign, offset = '-', -offset
	}
	return appendPair(append(appendPair(append(out, sign), offset/60), ':'), offset%60)
}

func appendPair(out []byte, n int) []byte { return append(out, byte('0'+n/10), byte('0'+n%10)) }
