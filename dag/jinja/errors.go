package jinja

import (
	"errors"
	"fmt"
	"strings"
)

// Pos is a place in a file. Line and Col count from 1, Col in characters.
type Pos struct {
	File      string
	Line, Col int
}

// String returns file:line:col.
func (p Pos) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Col) }

// Frame is one macro call in progress.
type Frame struct {
	// Macro is the name of the macro that was called.
	Macro string
	// Pos is where it was called; zero if the host made the call outside any template.
	Pos Pos
}

// Error is every error that parsing or rendering returns.
type Error struct {
	// Pos is where it happened, which may be in a macro's file.
	Pos Pos
	// Err is the cause. It is the host's own error if a host function gave one.
	Err error
	// Stack lists the macro calls that led there, innermost first.
	Stack []Frame
}

// Error returns "file:line:col: cause" and a line for each macro call.
func (e *Error) Error() string {
	const shownAtEachEnd = 6
	var b strings.Builder
	if e.Pos.Line > 0 {
		b.WriteString(e.Pos.String() + ": ")
	}
	b.WriteString(e.Err.Error())
	for i, f := range e.Stack {
		switch {
		case i < shownAtEachEnd || i >= len(e.Stack)-shownAtEachEnd:
			b.WriteString("\n  in macro " + f.Macro)
			if f.Pos.Line > 0 {
				b.WriteString(", called at " + f.Pos.String())
			}
		case i == shownAtEachEnd:
			fmt.Fprintf(&b, "\n  ... %d more calls", len(e.Stack)-2*shownAtEachEnd)
		}
	}
	return b.String()
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// UndefinedError is the cause when a template uses an [Undefined].
type UndefinedError struct{ Value Undefined }

func (e *UndefinedError) Error() string {
	switch u := e.Value; {
	case u.Hint != "":
		return u.Hint
	case u.owner != "":
		return fmt.Sprintf("'%s object' has no attribute '%s'", u.owner, u.Name)
	default:
		return fmt.Sprintf("'%s' is undefined", u.Name)
	}
}

// ErrLimit is in the chain of every error that one of the limits causes.
var ErrLimit = errors.New("template limit exceeded")

// errInternal marks a Go panic in the engine or in a host function.
var errInternal = errors.New("internal error")

// failure is the panic that carries an error to the nearest exported function.
type failure struct{ err error }

func failf(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func failIfUndefined(v Value) {
	if u, ok := v.(Undefined); ok {
		check(&UndefinedError{Value: u})
	}
}

// cause returns the error behind a recovered panic.
func cause(recovered any) error {
	if f, ok := recovered.(failure); ok {
		return f.err
	}
	return fmt.Errorf("%w: %v", errInternal, recovered)
}

// catch is deferred by the exported functions that have no position to add.
func catch(err *error) {
	if r := recover(); r != nil {
		*err = cause(r)
	}
}
