package jinja

import (
	"slices"
	"unicode/utf8"
)

// chain is the result of reaching into or calling an undefined value.
func (s *State) chain(u Undefined) Value {
	if !s.opts.Lenient {
		failIfUndefined(u)
	}
	return u
}

// attr is v.name: an attribute or, failing that, an item.
func (s *State) attr(v Value, name string) Value {
	if found := s.ownAttr(v, name); found != nil {
		return found
	}
	var found Value
	if d, ok := v.(*Dict); ok {
		found = d.GetStr(name)
	} else {
		found = s.ownItem(v, Str(name))
	}
	if found == nil {
		return Undefined{Name: name, owner: v.TypeName()}
	}
	return found
}

// item is v[key]: an item or, failing that, an attribute.
func (s *State) item(v, key Value) Value {
	if found := s.ownItem(v, key); found != nil {
		return found
	}
	name, ok := key.(Str)
	if !ok {
		return Undefined{Hint: v.TypeName() + " object has no element " + s.repr(key)}
	}
	if found := s.ownAttr(v, string(name)); found != nil {
		return found
	}
	return Undefined{Name: string(name), owner: v.TypeName()}
}

func (s *State) ownAttr(v Value, name string) Value {
	switch v := v.(type) {
	case Undefined:
		return s.chain(v)
	case *Namespace:
		return v.attrs.GetStr(name)
	case AttrGetter:
		found, err := v.Attr(s, name)
		if check(err); found != nil {
			return found
		}
	}
	if m, ok := v.(Mapping); ok {
		if method := dictMethod(name); method != nil {
			return bindMethod(method, m.AsDict())
		}
	} else if method := methodOf(v, name); method != nil {
		return bindMethod(method, v)
	}
	return nil
}

func bindMethod(method builtin, owner Value) Func {
	return func(s *State, args Args) (Value, error) { return s.callMethod(method, owner, args), nil }
}

func methodOf(v Value, name string) builtin {
	switch v.(type) {
	case Str:
		return strMethod(name)
	case *List:
		return listMethod(name)
	case *Dict:
		return dictMethod(name)
	case *Set:
		return setMethod(name)
	case Tuple, Range:
		return sequenceMethod(name)
	case Int, BigInt, Float:
		return numberMethod(name)
	}
	return nil
}

func (s *State) ownItem(v, key Value) Value {
	switch v := v.(type) {
	case *Dict:
		if text, ok := key.(Str); ok {
			s.scan(string(text))
		}
		return v.Get(key)
	case *List:
		return elementAt(v.Items, key)
	case Tuple:
		return elementAt(v, key)
	case Str:
		return s.charAt(string(v), key)
	case Range:
		if i, ok := position(key, int(v.length)); ok {
			return Int(v.start + int64(i)*v.step)
		}
		return nil
	case Undefined:
		return s.chain(v)
	case ItemGetter:
		found, err := v.Item(s, key)
		if check(err); found != nil {
			return found
		}
	}
	if m, ok := v.(Mapping); ok {
		return m.AsDict().Get(key)
	}
	return nil
}

// position resolves an index, which may count from the end, among n items.
func position(key Value, n int) (int, bool) {
	i, ok := smallInt(key)
	if i < 0 {
		i += int64(n)
	}
	return int(i), ok && 0 <= i && i < int64(n)
}

func elementAt(items []Value, key Value) Value {
	if i, ok := position(key, len(items)); ok {
		return items[i]
	}
	return nil
}

func (s *State) charAt(text string, key Value) Value {
	s.scan(text)
	i, ok := position(key, utf8.RuneCountInString(text))
	if !ok {
		return nil
	}
	return Str(substring(text, i, i+1))
}

// substring returns the characters from start up to stop.
func substring(text string, start, stop int) string {
	text = text[byteOffset(text, start):]
	return text[:byteOffset(text, stop-start)]
}

// byteOffset returns where character n starts, or the length of text.
func byteOffset(text string, n int) int {
	for offset := range text {
		if n--; n < 0 {
			return offset
		}
	}
	return len(text)
}

// span is the indexes that a slice picks.
type span struct{ start, step, count int }

// spanOf resolves start:stop:step among n items.
func spanOf(bounds [3]Value, n int) span {
	step := max(-n-1, min(optionalInt(bounds[2], 1), n+1))
	if step == 0 {
		failf("a slice's step cannot be zero")
	}
	low, high := 0, n
	if step < 0 {
		low, high = -1, n-1
	}
	resolve := func(bound Value, fallback int) int {
		if !given(bound) {
			return fallback
		}
		i := wantInt(bound)
		if i < 0 {
			i += n
		}
		return max(low, min(i, high))
	}
	if step < 0 {
		start, stop := resolve(bounds[0], high), resolve(bounds[1], low)
		return span{start, step, max(0, (start-stop-step-1)/-step)}
	}
	start, stop := resolve(bounds[0], low), resolve(bounds[1], high)
	return span{start, step, max(0, (stop-start+step-1)/step)}
}

func pick[T any](items []T, bounds [3]Value) []T {
	sp := spanOf(bounds, len(items))
	picked := make([]T, sp.count)
	for i := range picked {
		picked[i] = items[sp.start+i*sp.step]
	}
	return picked
}

func (s *State) slice(v Value, bounds [3]Value) Value {
	var items []Value
	switch v := v.(type) {
	case Str:
		s.scan(string(v))
		if sp := spanOf(bounds, utf8.RuneCountInString(string(v))); sp.step == 1 {
			return Str(substring(string(v), sp.start, sp.start+sp.count))
		}
		return s.newStr(string(pick([]rune(v), bounds)))
	case *List:
		return s.newList(pick(v.Items, bounds))
	case Range:
		sp := spanOf(bounds, int(v.length))
		start, step := v.start+int64(sp.start)*v.step, int64(sp.step)*v.step
		return Range{start, start + int64(sp.count)*step, step, int64(sp.count)}
	case Undefined:
		return s.chain(v)
	case Tuple:
		items = v
	case *Set, dictView:
		failf("'%s' object cannot be sliced; apply the list filter first", v.TypeName())
	case Iterable:
		items = v.Elements()
	default:
		failf("'%s' object cannot be sliced", v.TypeName())
	}
	return Tuple(s.newList(pick(items, bounds)).Items)
}

// Len is Python's len(v); ok is false if v has no length.
func Len(v Value) (n int, ok bool) {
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

// CheckTree fails if v contains itself or is too deep or large to walk. Call it
// before recursing over a value that a template made.
func CheckTree(v Value) (err error) {
	defer catch(&err)
	new(State).walk(v, 0)
	return nil
}

func (s *State) walk(v Value, depth int) {
	checkDepth(depth)
	s.allocate(itemBytes)
	var children []Value
	switch v := v.(type) {
	case Str:
		s.allocate(len(v))
	case *Dict:
		for key, value := range v.All() {
			s.walk(key, depth+1)
			s.walk(value, depth+1)
		}
	case *iterator:
		children = v.rest
	case *List, Tuple, *Set, dictView, group:
		children = s.elements(v)
	}
	for _, child := range children {
		s.walk(child, depth+1)
	}
}

// DeepCopy copies the lists, dicts and sets in v, which must pass [CheckTree].
func DeepCopy(v Value) Value {
	switch v := v.(type) {
	case *List:
		return &List{Items: deepCopyAll(v.Items)}
	case Tuple:
		return Tuple(deepCopyAll(v))
	case *Set:
		return &Set{members: *v.members.Copy()}
	case *Dict:
		d := v.Copy()
		for i := range d.entries {
			d.entries[i].value = DeepCopy(d.entries[i].value)
		}
		return d
	}
	return v
}

func deepCopyAll(items []Value) []Value {
	copies := make([]Value, len(items))
	for i, item := range items {
		copies[i] = DeepCopy(item)
	}
	return copies
}
