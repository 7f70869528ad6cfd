package scheduler

import (
	"context"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"orchestrator/dag/files"
	"orchestrator/dag/load"
	"orchestrator/runner/history"
)

// Changes are found by looking, which unlike file-system events works on every mount and has no limit
// on files. The more there is to look at, the less often it is done, so the cost stays the same.
const (
	patrolEvery       = time.Second
	patrolPerPipeline = 20 * time.Millisecond
	maxPatrolEvery    = 30 * time.Second
	scanPerFile       = 3 * time.Millisecond
	scanPerPipeline   = 100 * time.Millisecond
)

// folder is what is known of the served folder. Only the holder of mu, or Start, touches it.
type folder struct {
	mu sync.Mutex
	// many says that it has been a folder of pipelines.
	many  bool
	stamp stamp
	// scanned is when all pipelines were last looked at, and rest how long to leave them after that.
	scanned time.Time
	rest    time.Duration
	// changing holds the pipelines whose files are being edited.
	changing []*pipeline
}

// watch tells when pipeline.yml or the history has been written, by whichever process.
type watch struct {
	stamps [4]stamp
	// recent makes a change count twice: a commit shows in a file's stamp before readers can see it.
	recent bool
}

// nextPatrol is given the time that the last patrol was set for. gocron drops a job whose times do not
// advance, but a time that is far ahead means that the clock was set back, and must not be waited for.
func (s *Scheduler) nextPatrol(after time.Time) time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	from := s.Now()
	if after.Sub(from) <= maxPatrolEvery {
		from = later(after, from)
	}
	return from.Add(min(patrolEvery+time.Duration(len(s.pipelines))*patrolPerPipeline, maxPatrolEvery))
}

// patrol wakes the pipelines that something has happened to. That includes a tick whose timer is late,
// as after a suspend.
func (s *Scheduler) patrol(ctx context.Context) {
	now := s.Now()
	for _, p := range s.all() {
		if p.needsRound(now) {
			p.wake()
		}
	}
	s.mu.Lock()
	s.heartbeat = now
	s.mu.Unlock()
	s.releaseMemory(now)
	if s.folder.mu.TryLock() { // An earlier patrol may still be loading.
		defer s.folder.mu.Unlock()
		s.scan(ctx, now)
	}
}

func (p *pipeline) needsRound(now time.Time) bool {
	file := filepath.Join(p.stateDir, history.FileName)
	stamps := [4]stamp{stampOf(file), stampOf(file + "-wal"), stampOf(filepath.Join(p.dir, "pipeline.yml"))}
	if stamps[2] == (stamp{}) {
		stamps[3] = stampOf(filepath.Join(p.dir, "pipeline.yaml"))
	}
	p.s.mu.Lock()
	defer p.s.mu.Unlock()
	changed, recent := stamps != p.watch.stamps, p.watch.recent
	p.watch = watch{stamps, changed}
	return changed || recent || !p.deadline.IsZero() && !now.Before(p.deadline)
}

// scan finds added, removed and edited pipelines.
func (s *Scheduler) scan(ctx context.Context, now time.Time) {
	f := &s.folder
	due, pipelines := now.Sub(f.scanned).Abs() >= f.rest, f.changing
	if current := stampOf(s.options.Folder); due || current != f.stamp {
		f.stamp = current
		dirs, err := load.Discover(s.options.Folder)
		s.mu.Lock()
		s.folderErr = err
		s.mu.Unlock()
		if err == nil {
			s.adopt(ctx, dirs)
		}
	}
	if due {
		pipelines = s.all()
	}
	var cost time.Duration
	f.changing = nil
	for _, p := range pipelines {
		if ctx.Err() != nil || !files.Exists(p.dir, ".") {
			continue
		}
		count, changing := p.source.scan(ctx)
		if cost += scanPerPipeline + time.Duration(count)*scanPerFile; changing {
			f.changing = append(f.changing, p)
		}
	}
	if due {
		f.scanned, f.rest = now, cost
	}
}

// adopt makes dirs the served pipelines. One that is gone is closed once its runs have ended.
func (s *Scheduler) adopt(ctx context.Context, dirs []string) {
	f, known := &s.folder, s.all()
	if dirs[0] != s.options.Folder {
		f.many = true
	} else if f.many || len(known) == 0 && s.fingerprint(dirs[0]).files == 0 {
		// Neither a stray model nor the removal of its last pipeline makes the folder a pipeline itself.
		dirs = nil
		for _, p := range known {
			if p.dir != s.options.Folder && files.Exists(p.dir, ".") {
				dirs = append(dirs, p.dir)
			}
		}
	}
	for _, p := range known {
		s.retain(p, slices.Contains(dirs, p.dir))
	}
	for _, dir := range dirs {
		s.mu.Lock()
		taken := s.pipelines[filepath.Base(dir)] != nil
		s.mu.Unlock()
		if !taken && ctx.Err() == nil {
			s.add(ctx, dir)
		}
	}
}

func (s *Scheduler) retain(p *pipeline, wanted bool) {
	s.mu.Lock()
	back, done := wanted && p.removed, !wanted && len(p.busy) == 0
	if p.removed = !wanted; done {
		delete(s.pipelines, p.name)
	}
	s.mu.Unlock()
	if back {
		p.wake()
	}
	if done {
		_ = p.close() // Its files may be gone.
		s.metrics.forget(p.name)
		s.log.Info("pipeline removed", "pipeline", p.name)
	}
}

func (s *Scheduler) add(ctx context.Context, dir string) {
	p := &pipeline{s: s, name: filepath.Base(dir), dir: dir, stateDir: load.StateDir(dir), busy: map[lane]int64{}}
	p.source.p, p.view = p, Pipeline{Name: p.name, Dir: dir, Zone: time.UTC}
	p.source.reload(ctx)
	_ = p.settle(nil) // A fault is shown, logged and alerted on.
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pipelines[p.name] = p
	s.dispatch()
}
