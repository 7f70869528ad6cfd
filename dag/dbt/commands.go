package dbt

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"orchestrator/dag"
	"orchestrator/dag/jinja"
)

// Macro gives a script that calls a macro, named alone or as package.name, with keyword arguments. As in
// dbt's run-operation, what the macro outputs is not run: the script has no statements.
func (p *Project) Macro(name string, args dag.Fields) (dag.Script, error) {
	m := p.loaded
	packageName, bare, qualified := strings.Cut(name, ".")
	macro := m.macros.In(packageName, bare)
	var known []string
	for _, candidate := range m.packages {
		if !qualified {
			macro = cmp.Or(macro, m.macros.Find(candidate.name, name))
		}
		known = append(known, m.macros.Names(candidate.name)...)
	}
	if macro == nil {
		return nil, dag.Errorf(dag.Pos{}, "unknown macro %q", name).Suggesting(cmp.Or(bare, name), known)
	}
	from := m.packages[max(slices.IndexFunc(m.packages, func(p *pkg) bool { return p.name == macro.Package }), 0)]
	n := m.operation(from, macro.Name, dag.Pos{})
	return func(ctx context.Context, scope *dag.Scope) ([]string, error) {
		var call jinja.Args
		for _, arg := range args {
			call.Keywords = append(call.Keywords, jinja.Keyword{Name: arg.Key, Value: fromPlain(arg.Value)})
		}
		_, err := jinja.Call(ctx, m.newRender(n, scope).options(), macro, call)
		return nil, locate(n.Pos, err)
	}, nil
}

// Inline makes a model, outside the graph, of SQL that may hold Jinja and ref any node.
func (p *Project) Inline(sql string) (*dag.Model, error) {
	m := p.loaded
	n := m.operation(m.root, "inline_query", dag.Pos{File: "<inline>"})
	var err error
	if n.template, err = jinja.Parse(n.Pos.File, sql); err != nil {
		return nil, locate(n.Pos, err)
	}
	n.Kind, n.Source, n.Query = dag.NoOp, sql, m.query(n)
	return &n.Model, nil
}

// Fingerprint is what state:modified compares. Each field is a digest, and none depends on the target:
// settings count as they are written, before their Jinja is rendered.
type Fingerprint struct {
	// Body is the node's text. A seed has none: its file is the caller's to read.
	Body string
	// Config is the settings from YAML, without tags and those in Relation.
	Config string
	// Relation is the settings database, schema and alias.
	Relation string
	// Macros is the project's and packages' macros that the node may call.
	Macros string
	// Descriptions covers those that persist_docs stores, and Contract the columns of an enforced contract.
	Descriptions, Contract string
}

// Fingerprint is computed on each call. ok is false for a model of the other language.
func (p *Project) Fingerprint(model *dag.Model) (fingerprint Fingerprint, ok bool) {
	m := p.loaded
	n := m.nodes[model.ID]
	if n == nil {
		return fingerprint, false
	}
	var written settings
	m.layers(n, nil, func(layer settings) {
		for _, s := range layer {
			written = written.merge(settings{{key: s.key, value: cmp.Or(s.written, s.value)}})
		}
	})
	slices.SortFunc(written, func(a, b setting) int { return cmp.Compare(a.key, b.key) })
	var config, relation, used, descriptions, contract strings.Builder
	for _, s := range written {
		switch line := s.key + "=" + hashableRepr(s.value) + "\n"; s.key {
		case "tags":
		case "database", "schema", "alias", "identifier":
			relation.WriteString(line)
		default:
			config.WriteString(line)
		}
	}
	body := n.Source
	if n.test != nil {
		body += hashableRepr(n.test.metadata())
	} else if n.SourceName == "" && n.properties != nil {
		body += hashableRepr(n.properties)
	} else if n.unit != nil {
		for _, f := range append(slices.Clone(n.unit.given), n.unit.expect) {
			rows, _ := m.readFixture(f, n.pkg) // One that has no file adds nothing.
			body += rows
		}
	}
	for _, macro := range m.macros.Used(body + config.String()) {
		used.WriteString(macro.Package + "." + macro.Block.Source)
	}
	if n.Config.CommentRelation {
		descriptions.WriteString(n.Description)
	}
	for i, c := range n.Columns {
		if n.Config.CommentColumns {
			fmt.Fprintf(&descriptions, "%q %q\n", c.Name, c.Description)
		}
		if n.Config.Contract {
			fmt.Fprintf(&contract, "%q %q %s\n", c.Name, c.Type, hashableRepr(constraintList(slices.Concat(n.patch.columns[i].constraints, n.patch.constraints))))
		}
	}
	return Fingerprint{digest(body), digest(config.String()), digest(relation.String()), digest(used.String()), digest(descriptions.String()), digest(contract.String())}, true
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
