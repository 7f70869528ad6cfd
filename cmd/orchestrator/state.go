package main

import (
	"errors"

	"orchestrator/runner"
)

// addState gives the job what --state and --defer ask for.
func addState(_ *runner.Job, request runner.Request) error {
	if request.State != "" || request.Defer {
		return errors.New("--state and --defer are not supported yet")
	}
	return nil
}
