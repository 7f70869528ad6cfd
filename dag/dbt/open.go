// Package dbt turns a dbt project, or the Jinja files of a plain folder, into models.
package dbt

import (
	"context"
	"errors"

	"orchestrator/dag"
)

// Open reads the folder's project file and profile.
func Open(folder dag.Folder) (dag.Project, error) { return &project{folder: folder}, nil }

type project struct{ folder dag.Folder }

func (p *project) Defaults() dag.Defaults { return dag.Defaults{} }

func (p *project) Load(context.Context, dag.Settings) (dag.Contents, error) {
	if p.folder.Plain {
		return dag.Contents{Package: p.folder.Name}, nil
	}
	return dag.Contents{}, errors.New("dbt projects are not read yet")
}
