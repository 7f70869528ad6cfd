package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"orchestrator/dag/load"
	"orchestrator/runner/history"
)

const (
	// reopenEvery is how often a history that is at fault is tried again.
	reopenEvery = 15 * time.Second
	pruneEvery  = time.Hour
)

// open makes sure of a history that can be written. It opens it afresh after a fault, or if the file
// has been replaced, but never under a run.
func (p *pipeline) open(ctx context.Context) error {
	file := filepath.Join(p.stateDir, history.FileName)
	info, _ := os.Stat(file)
	same := info != nil && p.opened != nil && os.SameFile(info, p.opened)
	if same && p.fault == nil {
		return nil
	}
	if unchanged := same || info == nil && p.opened == nil; unchanged && p.fault != nil && p.s.Now().Before(p.reopenAt) {
		return p.fault
	}
	if inUse := p.s.withdraw(p); inUse && same {
		p.reopenAt = p.s.Now().Add(reopenEvery)
		return p.store.CheckWritable(ctx)
	} else if inUse {
		p.setFault(cmp.Or(p.fault, fmt.Errorf("history %s: it was removed or replaced during a run, and is opened again after it", file)))
		return p.fault
	}
	if p.store != nil {
		_ = p.store.Close() // Its fault is known.
	}
	p.store, p.agenda.Open, p.stranded = nil, nil, nil
	_, err := load.MakeStateDir(p.dir)
	if err == nil {
		p.store, err = history.Open(ctx, p.stateDir, p.name)
	}
	if err == nil {
		err = p.store.CheckWritable(ctx)
	}
	p.opened, _ = os.Stat(file)
	if err != nil {
		p.setFault(err)
	}
	return err
}

// setFault alerts from memory, as the history is what does not work.
func (p *pipeline) setFault(err error) {
	switch {
	case err != nil && p.fault == nil:
		p.s.log.Error("pipeline cannot use its history", "pipeline", p.name, "error", err)
		p.send(alert{Event: load.Failure, summary: "cannot use its history, and runs nothing", Error: err.Error()})
	case err == nil && p.fault != nil:
		p.s.log.Info("pipeline can use its history again", "pipeline", p.name)
		p.send(alert{Event: load.Recovery, summary: "can use its history again"})
	}
	p.fault, p.reopenAt = err, p.s.Now().Add(reopenEvery)
}

func (p *pipeline) prune(ctx context.Context) error {
	now := p.s.Now()
	if p.config.KeepHistory == 0 || now.Before(p.pruneAt) {
		return nil
	}
	p.pruneAt = now.Add(pruneEvery)
	return p.store.Prune(ctx, now.Add(-p.config.KeepHistory))
}
