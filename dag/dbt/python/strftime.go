package python

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// layout is Go's spelling of a directive, or empty if it has none.
func layout(directive byte) string {
	const directives = "aAbhBcdDeFHIjmMpRSTxXyYzZ"
	layouts := [len(directives)]string{
		"Mon", "Monday", "Jan", "Jan", "January", time.ANSIC, "02", "01/02/06", "_2", time.DateOnly, "15", "03", "002",
		"01", "04", "PM", "15:04", "05", time.TimeOnly, "01/02/06", time.TimeOnly, "06", "2006", "-0700", "MST",
	}
	if i := strings.IndexByte(directives, directive); i >= 0 {
		return layouts[i]
	}
	return ""
}

func strftime(m moment, format string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(format, "%")
		if !found || after == "" {
			return out.String() + format
		}
		unpadded := after[0] == '-' && len(after) > 1
		if unpadded {
			after = after[1:]
		}
		text := directive(m, after[0])
		for unpadded && len(text) > 1 && (text[0] == '0' || text[0] == ' ') {
			text = text[1:]
		}
		out.WriteString(before + text)
		format = after[1:]
	}
}

func directive(m moment, letter byte) string {
	t := m.at
	isoYear, isoWeek := t.ISOWeek()
	fromMonday := int(t.Weekday()+6) % 7
	switch letter {
	case '%':
		return "%"
	case 'f':
		return fmt.Sprintf("%06d", t.Nanosecond()/1000)
	case 'G':
		return strconv.Itoa(isoYear)
	case 'V':
		return fmt.Sprintf("%02d", isoWeek)
	case 'u':
		return strconv.Itoa(fromMonday + 1)
	case 'w':
		return strconv.Itoa(int(t.Weekday()))
	case 'U':
		return fmt.Sprintf("%02d", (t.YearDay()+6-int(t.Weekday()))/7)
	case 'W':
		return fmt.Sprintf("%02d", (t.YearDay()+6-fromMonday)/7)
	case 's':
		return strconv.FormatInt(m.instant().Unix(), 10)
	case 'z', 'Z':
		if !m.aware {
			return ""
		}
	}
	if spelled := layout(letter); spelled != "" {
		return t.Format(spelled)
	}
	return "%" + string(rune(letter))
}

// strptime cuts the text into one field for each directive, and has Go parse the fields. Literal text
// is matched here, since in a Go layout it could be taken for a field.
func strptime(text, format string) (moment, error) {
	mismatch := fmt.Errorf("time data %q does not match the format %q", text, format)
	m, microseconds := blank(datetimeClass), 0
	var layouts, fields []string
	if !strings.Contains(format, "%Y") && !strings.Contains(format, "%y") {
		layouts, fields = []string{"2006"}, []string{"1900"}
	}
	for format != "" {
		if format[0] != '%' || strings.HasPrefix(format, "%%") {
			if text == "" || !strings.EqualFold(text[:1], format[:1]) {
				return m, mismatch
			}
			text, format = text[1:], strings.TrimPrefix(format, "%")[1:]
			continue
		}
		if len(format) < 2 || layout(format[1]) == "" && format[1] != 'f' {
			return m, fmt.Errorf("the format has the unknown directive %.2s", format)
		}
		letter := format[1]
		field := leadingField(text, letter)
		text, format = text[len(field):], format[2:]
		switch spelled := layout(letter); {
		case field == "":
			return m, mismatch
		case letter == 'f':
			microseconds, _ = strconv.Atoi((field + "00000")[:6])
		case letter == 'z':
			m.aware, layouts, fields = true, append(layouts, "Z0700"), append(fields, strings.ReplaceAll(field, ":", ""))
		case strings.Trim(field, digits) == "" && letter != 'Y':
			layouts, fields = append(layouts, spelled), append(fields, fmt.Sprintf("%0*s", len(spelled), field))
		default:
			layouts, fields = append(layouts, spelled), append(fields, strings.ToUpper(field))
		}
	}
	t, err := time.ParseInLocation(strings.Join(layouts, "|"), strings.Join(fields, "|"), time.UTC)
	if err != nil || text != "" {
		return m, mismatch
	}
	m.at = t.Add(time.Duration(microseconds) * time.Microsecond)
	return m, nil
}

const digits = "0123456789"

// leadingField is the start of text that a directive can stand for.
func leadingField(text string, letter byte) string {
	allowed, width := digits, len(layout(letter))
	switch letter {
	case 'f':
		width = 6
	case 'z':
		allowed, width = digits+"+-:Z", 6
	case 'a', 'A', 'b', 'h', 'B', 'p', 'Z':
		allowed, width = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", len(text)
	}
	text = text[:min(width, len(text))]
	return text[:len(text)-len(strings.TrimLeft(text, allowed))]
}
