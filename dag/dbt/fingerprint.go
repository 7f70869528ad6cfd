package dbt

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"orchestrator/dag"
	"orchestrator/dag/jinja"
)

// Fingerprint is what state:modified compares. Each field is a digest, and none depends on the target:
// settings count as they are written, before their Jinja is rendered.
type Fingerprint struct {
	// Body is the node's text. A seed has none: its file is the caller's to read.
	Body string `json:"body,omitempty"`
	// Config is the settings from YAML, without tags and those in Relation.
	Config string `json:"config,omitempty"`
	// Relation is the settings database, schema and alias.
	Relation string `json:"relation,omitempty"`
	// Macros is the project's and packages' macros that the node may call.
	Macros string `json:"macros,omitempty"`
	// Descriptions covers those that persist_docs stores, and Contract the columns of an enforced contract.
	Descriptions string `json:"descriptions,omitempty"`
	Contract     string `json:"contract,omitempty"`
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
	var config, relation, descriptions, contract strings.Builder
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
	if n.test != nil { // Its ID already holds a hash of its arguments.
		for _, arg := range n.test.args {
			body += jinja.ToString(arg.Value)
		}
	} else if n.SourceName == "" && n.properties != nil {
		body += hashableRepr(n.properties)
	} else if n.unit != nil {
		for _, f := range append(slices.Clone(n.unit.given), n.unit.expect) {
			rows, _ := m.readFixture(f, n.pkg) // One that has no file adds nothing.
			body += rows
		}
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
	return Fingerprint{
		Digest(body), Digest(config.String()), Digest(relation.String()), Digest(m.macros.Digest(body + config.String())),
		Digest(descriptions.String()), Digest(contract.String()),
	}, true
}

// Digest is the form of a Fingerprint's fields. That of no text is empty.
func Digest(text string) string {
	if text == "" {
		return ""
	}
	return checksum(text)[:16]
}

func checksum(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
