package jinja

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf16"
)

// JSONOptions are the settings of Python's json.dumps.
type JSONOptions struct {
	SortKeys bool
	// Indent, if not empty, puts each item on its own line.
	Indent string
}

// ToJSON is Python's json.dumps(v), whose spacing, escapes and floats differ
// from encoding/json's.
func ToJSON(v Value, opts JSONOptions) (text string, err error) {
	defer catch(&err)
	w := jsonWriter{s: new(State), JSONOptions: opts, multiline: opts.Indent != ""}
	w.value(v, 0)
	return string(w.buf), nil
}

func filterToJSON(s *State, v Value, args Args) Value {
	indent := args.bind("tojson", "indent?")[0]
	w := jsonWriter{s: s, JSONOptions: JSONOptions{SortKeys: true}, multiline: supplied(indent), escaped: "<>&'"}
	if w.multiline {
		w.Indent = indentation(indent)
	}
	w.value(v, 0)
	return s.newStr(string(w.buf))
}

type jsonWriter struct {
	JSONOptions
	s         *State
	multiline bool
	escaped   string // printable characters to escape as well
	buf       []byte
}

func (w *jsonWriter) write(text string) { w.buf = appendText(w.buf, text) }

func (w *jsonWriter) value(v Value, depth int) {
	checkDepth(depth)
	w.s.step(1)
	switch v := v.(type) {
	case Str:
		w.quote(string(v))
	case *List, Tuple, group:
		items := w.s.elements(v)
		w.container("[", "]", len(items), depth, func(i int) { w.value(items[i], depth+1) })
	case Mapping:
		d := v.AsDict()
		keys := d.Keys()
		if w.SortKeys {
			slices.SortStableFunc(keys, w.s.sortOrder)
		}
		w.container("{", "}", len(keys), depth, func(i int) {
			if key, ok := keys[i].(Str); ok {
				w.quote(string(key))
			} else {
				w.quote(w.scalar(keys[i]))
			}
			w.write(": ")
			w.value(d.Get(keys[i]), depth+1)
		})
	default:
		w.write(w.scalar(v))
	}
}

func (w *jsonWriter) scalar(v Value) string {
	switch v := v.(type) {
	case NoneType:
		return "null"
	case Bool:
		return strings.ToLower(w.s.repr(v))
	case Float:
		if math.IsNaN(float64(v)) {
			return "NaN"
		}
		return strings.Replace(w.s.repr(v), "inf", "Infinity", 1)
	case Int, BigInt:
	default:
		failIfUndefined(v)
		failf("an object of type %s cannot be written as JSON", v.TypeName())
	}
	return w.s.repr(v)
}

func (w *jsonWriter) container(opener, closer string, n, depth int, item func(i int)) {
	w.write(opener)
	for i := range n {
		if i > 0 {
			w.write(",")
		}
		if w.multiline {
			w.write("\n" + repeatText(w.Indent, depth+1))
		} else if i > 0 {
			w.write(" ")
		}
		item(i)
	}
	if w.multiline && n > 0 {
		w.write("\n" + repeatText(w.Indent, depth))
	}
	w.write(closer)
}

func (w *jsonWriter) quote(text string) {
	w.s.step(len(text) / 4)
	w.write(`"`)
	for _, r := range text {
		checkBytes(len(w.buf))
		if i := strings.IndexRune("\"\\\n\r\t\b\f", r); i >= 0 {
			w.buf = append(w.buf, '\\', `"\nrtbf`[i])
		} else if ' ' <= r && r <= '~' && !strings.ContainsRune(w.escaped, r) {
			w.buf = append(w.buf, byte(r))
		} else {
			for _, unit := range utf16.AppendRune(nil, r) {
				w.buf = fmt.Appendf(w.buf, `\u%04x`, unit)
			}
		}
	}
	w.write(`"`)
}
