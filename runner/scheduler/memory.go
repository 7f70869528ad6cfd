package scheduler

/*
#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>
static void trim(void) { malloc_trim(0); }
#else
static void trim(void) {}
#endif
*/
import "C"

import (
	"runtime/debug"
	"time"
)

// releaseAfter is how long the server must have been idle to give memory back to the system.
const releaseAfter = 3 * time.Second

func (s *Scheduler) noteWork() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.worked = s.Now()
}

// releaseMemory matters most for DuckDB and SQLite: glibc keeps what they have freed until it is asked.
func (s *Scheduler) releaseMemory(now time.Time) {
	s.mu.Lock()
	due := s.active == 0 && !s.worked.IsZero() && now.Sub(s.worked) >= releaseAfter
	if due {
		s.worked = time.Time{}
	}
	s.mu.Unlock()
	if due {
		debug.FreeOSMemory()
		C.trim()
	}
}
