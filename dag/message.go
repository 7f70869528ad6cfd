package dag

import (
	"fmt"
	"strings"
)

// FirstLine is as much of a message as fits where there is room for one line.
func FirstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// Count words a number of things, as in "1 row" and "2 rows".
func Count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
