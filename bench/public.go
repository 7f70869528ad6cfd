package main

import (
	"bytes"
	"errors"
	"path/filepath"
)

// publicWorkloads builds two public dbt projects from nothing, where they lie.
func publicWorkloads(o options) (all []workload) {
	for _, p := range []struct {
		name, schema string
		prime        []string
	}{
		{name: "dbt-utils"},
		{name: "dbt_github", schema: "github_integration_tests_1", prime: []string{"seed"}}, // Its seeds are read as sources.
	} {
		w := workload{
			name: "build-" + p.name, title: "build the integration project of " + p.name + ", PostgreSQL", engine: postgres, fresh: true,
			contenders: oursAndDbt(contender{prime: p.prime, args: []string{"build"}, digest: digestTotals, project: func(s *site) error {
				s.workDir, s.schema = filepath.Join(o.projects, p.name, "integration_tests"), p.schema
				return nil
			}}),
		}
		if o.projects == "" {
			w.needs = "-projects"
		}
		all = append(all, beatingDbt(w, 10))
	}
	return all
}

// digestTotals is a build's last line. The projects' own tests compare their tables with the expected rows.
func digestTotals(_ *site, stdout []byte) (string, error) {
	at := bytes.LastIndex(stdout, []byte("PASS="))
	if at < 0 {
		return "", errors.New("the build printed no totals")
	}
	line, _, _ := bytes.Cut(stdout[at:], []byte("\n"))
	return string(line), nil
}
