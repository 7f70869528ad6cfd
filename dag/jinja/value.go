package jinja

import "math/big"

// Value is anything that a template can hold. The built-in kinds are
// [NoneType], [Undefined], [Bool], [Int], [BigInt], [Float], [Str], [*List],
// [Tuple], [*Dict], [*Set], [Range], [*Namespace], [Func] and [*Macro]; dict
// views and iterators are read with [Elements]. A host type gains behaviour
// from the optional interfaces, such as [AttrGetter].
//
// Compare values with [Equal]: Go's == panics on two tuples or functions.
type Value interface {
	// TypeName is Python's name for the type, used in messages.
	TypeName() string
}

// NoneType is the type of [None].
type NoneType uint8

// None is Python's None.
const None NoneType = 0

// Undefined is a missing name, attribute or item. It prints as nothing, is
// false and iterates as empty; most other uses are an [*UndefinedError].
type Undefined struct {
	// Name is what was looked up.
	Name string
	// Hint, if set, replaces the message "'Name' is undefined".
	Hint string
	// owner is the type that lacks the attribute, if it was one.
	owner string
}

// Bool is Python's bool. It counts as 0 or 1 in arithmetic.
type Bool bool

// Int is a Python int that fits 64 bits. Arithmetic that overflows gives a [BigInt].
type Int int64

// BigInt is a Python int that does not fit 64 bits. Make one with [NewInt].
type BigInt struct{ n *big.Int }

// NewInt returns n as an [Int] if it fits and as a [BigInt] if not. The caller
// must not change n afterwards.
func NewInt(n *big.Int) Value {
	if n.IsInt64() {
		return Int(n.Int64())
	}
	return BigInt{n}
}

// Float is Python's float.
type Float float64

// Str is Python's str: UTF-8, indexed by code point.
type Str string

// List is Python's list. Every holder of the pointer sees its changes.
type List struct{ Items []Value }

// NewList returns a list that owns items.
func NewList(items ...Value) *List { return &List{Items: items} }

// StrList returns a new list of the strings.
func StrList(strs []string) *List {
	items := make([]Value, len(strs))
	for i, str := range strs {
		items[i] = Str(str)
	}
	return &List{Items: items}
}

// Tuple is Python's tuple.
type Tuple []Value

// Range is the result of range().
type Range struct{ start, stop, step, length int64 }

// Namespace is the result of namespace(), whose attributes a set tag can assign.
type Namespace struct{ attrs Dict }

// iterator is a Python generator: always true, without a length, and empty
// once read.
type iterator struct{ rest []Value }

// NewIterator returns a value that yields items once, as zip() does in Python.
func NewIterator(items []Value) Value { return &iterator{rest: items} }

// TypeName implements [Value].
func (NoneType) TypeName() string { return "NoneType" }

// TypeName implements [Value].
func (Undefined) TypeName() string { return "Undefined" }

// TypeName implements [Value].
func (Bool) TypeName() string { return "bool" }

// TypeName implements [Value].
func (Int) TypeName() string { return "int" }

// TypeName implements [Value].
func (BigInt) TypeName() string { return "int" }

// TypeName implements [Value].
func (Float) TypeName() string { return "float" }

// TypeName implements [Value].
func (Str) TypeName() string { return "str" }

// TypeName implements [Value].
func (*List) TypeName() string { return "list" }

// TypeName implements [Value].
func (Tuple) TypeName() string { return "tuple" }

// TypeName implements [Value].
func (Range) TypeName() string { return "range" }

// TypeName implements [Value].
func (*Namespace) TypeName() string { return "Namespace" }

func (*iterator) TypeName() string { return "generator" }

// Truth is Python's bool(v). A nil value is false.
func Truth(v Value) bool {
	switch v := v.(type) {
	case Bool:
		return bool(v)
	case Str:
		return v != ""
	case nil, NoneType, Undefined:
		return false
	case Int:
		return v != 0
	case Float:
		return v != 0
	case Truther:
		return v.Truth()
	}
	n, sized := length(v)
	return !sized || n > 0
}

// IsUndefined reports whether v is an [Undefined].
func IsUndefined(v Value) bool {
	_, ok := v.(Undefined)
	return ok
}
