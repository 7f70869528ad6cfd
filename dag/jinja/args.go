package jinja

import (
	"fmt"
	"slices"
	"strings"
)

// Func is a host function as a value. A nil result stands for [None].
type Func func(s *State, args Args) (Value, error)

// TypeName implements [Value].
func (Func) TypeName() string { return "function" }

// Call implements [Callable].
func (f Func) Call(s *State, args Args) (Value, error) { return f(s, args) }

// NewFunc returns a function whose arguments reach fn as [Args.Bind] orders them.
func NewFunc(name string, params []string, fn func(s *State, args []Value) (Value, error)) Func {
	return func(s *State, args Args) (Value, error) {
		bound, err := args.Bind(name, params...)
		if err != nil {
			return nil, err
		}
		return fn(s, bound)
	}
}

// Args are the arguments of one call. The callee may keep the slices but must
// not change them.
type Args struct {
	Positional []Value
	Keywords   []Keyword
}

// Keyword is one name=value argument.
type Keyword struct {
	Name  string
	Value Value
}

// Positional returns arguments without keywords.
func Positional(values ...Value) Args { return Args{Positional: values} }

// Keyword returns the keyword argument called name, or nil.
func (a Args) Keyword(name string) Value {
	for _, k := range a.Keywords {
		if k.Name == name {
			return k.Value
		}
	}
	return nil
}

// Bind matches the arguments of the function fn to its parameters as Python
// does, and returns one value for each. A parameter that ends in "?" is
// optional, and nil when left out:
//
//	a, err := args.Bind("var", "name", "default?")
func (a Args) Bind(fn string, params ...string) ([]Value, error) {
	if len(a.Positional) == len(params) && len(a.Keywords) == 0 {
		return a.Positional, nil
	}
	bound := make([]Value, len(params))
	return bound, a.bindInto(bound, fn, params)
}

func (a Args) bindInto(bound []Value, fn string, params []string) error {
	if len(a.Positional) > len(params) {
		return fmt.Errorf("%s() takes at most %d argument(s), got %d", fn, len(params), len(a.Positional))
	}
	copy(bound, a.Positional)
	for _, k := range a.Keywords {
		i := slices.IndexFunc(params, func(p string) bool { return strings.TrimSuffix(p, "?") == k.Name })
		if i < 0 {
			return fmt.Errorf("%s() got an unexpected keyword argument '%s'", fn, k.Name)
		}
		if bound[i] != nil {
			return fmt.Errorf("%s() got multiple values for argument '%s'", fn, k.Name)
		}
		bound[i] = k.Value
	}
	for i, p := range params {
		if bound[i] == nil && !strings.HasSuffix(p, "?") {
			return fmt.Errorf("%s() is missing the argument '%s'", fn, p)
		}
	}
	return nil
}

// bind is [Args.Bind] for the built-ins, none of which has more parameters
// than the array holds. It does not allocate.
func (a Args) bind(fn string, params ...string) (bound [5]Value) {
	check(a.bindInto(bound[:], fn, params))
	return bound
}

// supplied reports whether an optional argument was passed and is not None.
func supplied(v Value) bool { return v != nil && v != None }

func wantStr(v Value) string {
	str, ok := v.(Str)
	if !ok {
		failIfUndefined(v)
		failf("expected a string, got %s", v.TypeName())
	}
	return string(str)
}

func wantInt(v Value) int {
	n, ok := smallInt(v)
	if !ok {
		failIfUndefined(v)
		if _, big := v.(BigInt); big {
			failf("the integer is too large for this use")
		}
		failf("expected an integer, got %s", v.TypeName())
	}
	return int(n)
}

func optionalStr(v Value, fallback string) string {
	if !supplied(v) {
		return fallback
	}
	return wantStr(v)
}

func optionalInt(v Value, fallback int) int {
	if !supplied(v) {
		return fallback
	}
	return wantInt(v)
}

// smallInt returns the number in an Int or Bool.
func smallInt(v Value) (int64, bool) {
	switch v := v.(type) {
	case Int:
		return int64(v), true
	case Bool:
		if v {
			return 1, true
		}
		return 0, true
	}
	return 0, false
}
