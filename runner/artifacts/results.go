// Package artifacts writes the files that commands leave in a pipeline's target folder.
package artifacts

import (
	"encoding/json"
	"os"
	"path/filepath"

	"orchestrator/dag/load"
	"orchestrator/runner"
)

type result struct {
	UniqueID      string  `json:"unique_id"`
	Status        string  `json:"status"`
	Message       string  `json:"message"`
	Failures      int64   `json:"failures"`
	ExecutionTime float64 `json:"execution_time"`
}

// WriteRun writes what a run leaves behind: run_results.json.
func WriteRun(p *load.Pipeline, report *runner.Report) error {
	results := make([]result, len(report.Nodes))
	for i, node := range report.Nodes {
		o := node.Outcome()
		results[i] = result{node.NodeID, o.Status, o.Message, o.Failures, o.Elapsed.Seconds()}
	}
	data, err := json.Marshal(map[string][]result{"results": results})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(p.TargetDir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(p.TargetDir, "run_results.json"), data, 0o644)
}
