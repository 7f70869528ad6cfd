package dag

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Parallel calls work for each index below n, on as many goroutines as there are processors. A panic
// in work is raised again in the caller, so that it can fail one load and not the process.
func Parallel(n int, work func(i int)) {
	var (
		next     atomic.Int64
		workers  sync.WaitGroup
		panicked atomic.Pointer[any]
	)
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			defer func() {
				if value := recover(); value != nil {
					panicked.Store(&value)
				}
			}()
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				work(i)
			}
		})
	}
	workers.Wait()
	if value := panicked.Load(); value != nil {
		panic(*value)
	}
}
