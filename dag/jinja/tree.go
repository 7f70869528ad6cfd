package jinja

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
	case Mapping:
		for key, value := range v.AsDict().All() {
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
