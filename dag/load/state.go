package load

import (
	"fmt"
	"os"
	"path/filepath"

	"orchestrator/dag/files"
)

// StateDir is where the pipeline in dir keeps its history and its embedded warehouse.
func StateDir(dir string) string {
	if home := os.Getenv("ORCHESTRATOR_HOME"); home != "" {
		return filepath.Join(absolute(home), filepath.Base(absolute(dir)))
	}
	return filepath.Join(absolute(dir), ".orchestrator")
}

// MakeStateDir creates StateDir, for its owner only and ignored by git, and returns it.
func MakeStateDir(dir string) (string, error) {
	state := StateDir(dir)
	err := os.MkdirAll(state, 0o700)
	if err == nil && !files.Exists(state, ".gitignore") {
		err = os.WriteFile(filepath.Join(state, ".gitignore"), []byte("*\n"), 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("create the state folder: %w; set ORCHESTRATOR_HOME to keep state elsewhere", err)
	}
	return state, nil
}

// absolute leaves a path as it is if the current folder is gone, which the next use of it reports.
func absolute(name string) string {
	if full, err := filepath.Abs(name); err == nil {
		return full
	}
	return name
}
