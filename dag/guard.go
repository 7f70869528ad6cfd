package dag

import (
	"fmt"
	"runtime/debug"
)

// Guard turns a panic into an error, so that a fault of ours fails one window, node or run and not the process.
func Guard(work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("internal error: %v\n%s", value, debug.Stack())
		}
	}()
	return work()
}
