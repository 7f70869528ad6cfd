package jinja

import (
	"slices"
	"unicode/utf8"
)

// length is Python's len(v); ok is false if v has no length.
func length(v Value) (n int, ok bool) {
	switch v := v.(type) {
	case Str:
		return utf8.RuneCountInString(string(v)), true
	case *List:
		return len(v.Items), true
	case Tuple:
		return len(v), true
	case Range:
		return int(v.length), true
	case Undefined:
		return 0, true
	case Sized:
		return v.Len(), true
	case Mapping:
		return v.AsDict().Len(), true
	}
	return 0, false
}

// Elements returns what a for loop over v yields. The caller must not change the slice.
func Elements(v Value) (items []Value, err error) {
	defer catch(&err)
	return new(State).elements(v), nil
}

func isIterable(v Value) bool {
	switch v.(type) {
	case *List, Tuple, Str, Range, Undefined, *iterator, Iterable, Mapping:
		return true
	}
	return false
}

func (s *State) elements(v Value) (items []Value) {
	switch v := v.(type) {
	case *List:
		items = v.Items
	case Tuple:
		items = v
	case Str:
		n := utf8.RuneCountInString(string(v))
		s.reserve(n)
		items = make([]Value, 0, n)
		for _, r := range string(v) {
			items = append(items, Str(r))
		}
	case Range:
		s.reserve(int(v.length))
		items = make([]Value, v.length)
		for i := range items {
			items[i] = Int(v.start + int64(i)*v.step)
		}
	case Undefined:
	case *iterator:
		items, v.rest = v.rest, nil
	case Iterable:
		items = v.Elements()
	case Mapping:
		items = v.AsDict().Keys()
	default:
		failf("'%s' object is not iterable", v.TypeName())
	}
	s.step(1 + len(items))
	return items
}

// listOf is Python's list(v).
func (s *State) listOf(v Value) *List { return s.newList(slices.Clone(s.elements(v))) }
