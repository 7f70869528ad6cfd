package jinja

// Shorthands for hosts, to whom a missing value, None and an Undefined mostly mean the same.

// Given reports whether v is something other than nil, [None] or an [Undefined].
func Given(v Value) bool { return supplied(v) && !IsUndefined(v) }

// Text is [ToString], but empty for a value that is not [Given].
func Text(v Value) string {
	if !Given(v) {
		return ""
	}
	return ToString(v)
}

// StrOrNone is the reverse of [Text]: None for the empty text.
func StrOrNone(text string) Value {
	if text == "" {
		return None
	}
	return Str(text)
}

// Or returns v, or fallback if v is nil.
func Or(v, fallback Value) Value {
	if v == nil {
		return fallback
	}
	return v
}

// Constant returns a function that gives v, whatever its arguments.
func Constant(v Value) Func {
	return func(*State, Args) (Value, error) { return v, nil }
}
