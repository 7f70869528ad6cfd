// Package jinja parses and renders Jinja 3.1 templates with Python's value
// semantics.
//
// The dialect is Jinja's default one (no autoescaping, no block trimming, one
// trailing newline dropped, every line ending read as "\n") plus the do,
// break and continue tags and return(x), which ends the innermost macro with
// any value. There is no loader, so include, import and extends are errors.
//
// A [Template] or [Macro] is immutable and may be used from many goroutines.
// Lists, dicts and sets are mutable and unlocked: give each render its own
// (see [DeepCopy]) unless renders run one at a time.
//
// Inside the package an error unwinds by panic, as in text/template. Every
// exported function recovers it, so none reaches the host.
package jinja
