package jinja

import (
	"context"
	"errors"
)

// This file declares the part of the API whose implementation comes next.

var errPending = errors.New("jinja: not implemented yet")

// Template is a parsed template.
type Template struct{}

// Parse parses text. file names it in positions.
func Parse(file, text string) (*Template, error) { return nil, errPending }

// ParseExpr parses one expression, written without braces. Its value comes from RenderValue.
func ParseExpr(file, text string) (*Template, error) { return nil, errPending }

// Options are the settings of one render.
type Options struct {
	// Globals supplies free names. It may be nil.
	Globals Resolver
	// Host is the host's state for this render, which State.Host returns.
	Host any
	// Filters are extra filters. Each gets the filtered value as its first argument.
	Filters map[string]Func
	// Lenient makes attributes, items and calls of an Undefined give an Undefined.
	Lenient bool
}

// Render returns the template's text.
func (t *Template) Render(ctx context.Context, opts Options) (string, error) { return "", errPending }

// RenderValue returns the value itself if the template outputs exactly one
// expression and no text, and otherwise the text as a Str.
func (t *Template) RenderValue(ctx context.Context, opts Options) (Value, error) {
	return nil, errPending
}

// Call calls a macro or any other callable as a render of its own.
func Call(ctx context.Context, opts Options, fn Value, args Args) (Value, error) {
	return nil, errPending
}

// State is one render in progress. It belongs to one goroutine.
type State struct{}

// Host returns Options.Host.
func (s *State) Host() any { return nil }

// Context returns the render's context.
func (s *State) Context() context.Context { return context.Background() }

// Pos returns the position of the call or look-up in progress.
func (s *State) Pos() Pos { return Pos{} }

// Stack returns the macro calls in progress, innermost first.
func (s *State) Stack() []Frame { return nil }

// Call calls any callable value within this render.
func (s *State) Call(fn Value, args Args) (Value, error) { return nil, errPending }

// Render renders another template within this render's limits, with its own globals.
func (s *State) Render(t *Template, globals Resolver) (string, error) { return "", errPending }

// Attr is v.name. It gives an Undefined if there is none.
func (s *State) Attr(v Value, name string) (Value, error) { return nil, errPending }

// Item is v[key]. It gives an Undefined if there is none.
func (s *State) Item(v, key Value) (Value, error) { return nil, errPending }

// Binary is a op b.
func (s *State) Binary(op Op, a, b Value) (Value, error) { return nil, errPending }

// Macro is a callable macro. Its free names, its own included, come from the
// resolver given to Bind or else from the render's Options.Globals.
type Macro struct{}

// TypeName implements Value.
func (*Macro) TypeName() string { return "Macro" }

// Call implements Callable.
func (m *Macro) Call(s *State, args Args) (Value, error) { return nil, errPending }

// Name returns the name in the macro's tag.
func (m *Macro) Name() string { return "" }

// Params returns the names of the parameters.
func (m *Macro) Params() []string { return nil }

// Bind returns a copy of the macro whose free names come from globals.
func (m *Macro) Bind(globals Resolver) *Macro { return m }

// Block is a top-level {% tag name ... %} ... {% endtag %}, found but not parsed.
type Block struct {
	Tag, Name string
	// Header is the rest of the opening tag after the name, trimmed: "(a, b)" or ", adapter='x'".
	Header string
	// Body is the text between the tags, after their whitespace control.
	Body string
	// Source is the whole block with its tags.
	Source string
	// Pos is the position of the opening tag.
	Pos Pos
}

// Blocks finds the top-level blocks that have one of the tags, such as "macro" or "test".
func Blocks(file, text string, tags ...string) ([]Block, error) { return nil, errPending }

// Macro parses the block as a macro, whatever its tag. A header that is no parameter list is skipped.
func (b Block) Macro() (*Macro, error) { return nil, errPending }

// Template parses the block's body, with positions in the whole file.
func (b Block) Template() (*Template, error) { return nil, errPending }

// ToString is Python's str(v).
func ToString(v Value) string { return "" }

// Repr is Python's repr(v).
func Repr(v Value) string { return "" }

// Equal is Python's a == b.
func Equal(a, b Value) bool { return false }

// Compare orders a and b as Python does.
func Compare(a, b Value) (int, error) { return 0, errPending }

// Len is Python's len(v); ok is false if v has no length.
func Len(v Value) (n int, ok bool) { return 0, false }

// Elements returns what a for loop over v yields. The caller must not change the slice.
func Elements(v Value) ([]Value, error) { return nil, errPending }

// CheckTree fails if v contains itself or is too deep or large to walk. Call it
// before recursing over a value that a template made.
func CheckTree(v Value) error { return errPending }

// DeepCopy copies the lists, dicts and sets in v, which must pass CheckTree.
func DeepCopy(v Value) Value { return v }

// JSONOptions are the settings of Python's json.dumps.
type JSONOptions struct {
	SortKeys bool
	// Indent, if not empty, puts each item on its own line.
	Indent string
}

// ToJSON is Python's json.dumps(v).
func ToJSON(v Value, opts JSONOptions) (string, error) { return "", errPending }

// ParseLiteral is Python's ast.literal_eval(text).
func ParseLiteral(text string) (Value, error) { return nil, errPending }
