// Package dataform turns Dataform projects, and the SQLX files of plain folders, into models.
package dataform

import (
	"context"

	"orchestrator/dag"
)

// Open reads a folder's Dataform settings, if it has any.
func Open(folder dag.Folder) (dag.Project, error) {
	return &project{folder: folder}, nil
}

type project struct{ folder dag.Folder }

func (p *project) Defaults() dag.Defaults { return dag.Defaults{} }

func (p *project) Load(context.Context, dag.Settings) (dag.Contents, error) {
	return dag.Contents{Package: p.folder.Name}, nil
}
