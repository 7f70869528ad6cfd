package jinja

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// source is a file's text. Nodes hold byte offsets into it, which become lines
// and columns only when somebody asks.
type source struct{ file, text string }

func newSource(file, text string) (*source, error) {
	if len(text) > maxSourceBytes {
		return nil, &Error{
			Pos: Pos{File: file, Line: 1, Col: 1},
			Err: fmt.Errorf("%w: the file is over %d MiB", ErrLimit, maxSourceBytes>>20),
		}
	}
	text = strings.TrimPrefix(text, "\ufeff")
	if strings.IndexByte(text, '\r') >= 0 {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	}
	return &source{file: file, text: text}, nil
}

func (src *source) pos(offset int) Pos {
	if src == nil {
		return Pos{}
	}
	return Pos{File: src.file, Line: 1, Col: 1}.after(src.text[:offset])
}

// after returns the position reached by reading text from p.
func (p Pos) after(text string) Pos {
	if i := strings.LastIndexByte(text, '\n'); i >= 0 {
		p.Line += strings.Count(text, "\n")
		p.Col = 1
		text = text[i+1:]
	}
	p.Col += utf8.RuneCountInString(text)
	return p
}

// isSpace is Python's str.isspace, which adds four separators to Unicode's set.
func isSpace(r rune) bool { return unicode.IsSpace(r) || '\x1c' <= r && r <= '\x1f' }

func trimLeft(text string) string  { return strings.TrimLeftFunc(text, isSpace) }
func trimRight(text string) string { return strings.TrimRightFunc(text, isSpace) }
func trim(text string) string      { return strings.TrimFunc(text, isSpace) }
