package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"orchestrator/dag/files"
	"orchestrator/pipelines"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use: "init FOLDER", Short: "Write the example pipelines into a folder", Example: "  orchestrator init demo\n  orchestrator serve demo",
		Args: arguments(1, 1), ValidArgsFunction: completeFolder,
		RunE: func(_ *cobra.Command, args []string) error {
			dir := args[0]
			examples, err := fs.ReadDir(pipelines.FS, ".")
			if err != nil {
				return err
			}
			for _, example := range examples {
				if files.Exists(dir, example.Name()) {
					return fmt.Errorf("%s already exists, so nothing was written: choose another folder", filepath.Join(dir, example.Name()))
				}
			}
			if err := os.CopyFS(dir, pipelines.FS); err != nil {
				return err
			}
			for _, example := range examples {
				fmt.Fprintln(a.stdout, "Wrote", filepath.Join(dir, example.Name()))
			}
			fmt.Fprintf(a.stdout, "\nBuild one:     orchestrator build %s\nSchedule all:  orchestrator serve %s\n", filepath.Join(dir, examples[0].Name()), dir)
			return nil
		},
	}
}
