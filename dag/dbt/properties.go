package dbt

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"orchestrator/dag"
	"orchestrator/dag/jinja"
)

// properties is what property files declare.
type properties struct {
	patches []*patch
	sources []*source
	// nodes are defined by YAML alone, such as unit tests and exposures.
	nodes  []*node
	groups []*jinja.Dict
}

// patch describes a node that a file of its own defines, or a source's table.
type patch struct {
	file                     file
	pos                      dag.Pos
	resource                 dag.Resource
	name                     string
	description, deprecation string
	config                   settings
	columns                  []*column
	tests                    []*testSpec
	constraints              []constraint
	timeSpine                jinja.Value
	// version and latest are nil for a model without versions. definedIn is the version's file, if it is named.
	version, latest jinja.Value
	definedIn       string
}

type column struct {
	name, description, dataType string
	quote                       jinja.Value
	config                      settings
	tests                       []*testSpec
	constraints                 []constraint
}

var (
	fileKeys = []string{
		"version", "models", "seeds", "snapshots", "analyses", "sources", "macros", "data_tests", "unit_tests", "exposures",
		"metrics", "semantic_models", "saved_queries", "groups", "functions", "anchors",
	}
	patchKeys = []string{
		"name", "description", "config", "columns", "tests", "data_tests", "constraints", "meta", "docs", "access", "group",
		"versions", "latest_version", "deprecation_date", "time_spine", "relation",
	}
	columnKeys = []string{
		"name", "description", "data_type", "tests", "data_tests", "constraints", "quote", "meta", "tags", "config",
		"granularity",
	}
)

func (m *manifest) readProperties(ctx context.Context, found []file) (all properties) {
	each := make([]properties, len(found))
	dag.Parallel(len(found), func(i int) {
		f := found[i]
		names := &basics{project: m.Project, vars: f.pkg.vars, target: m.target, doc: m.docFunction(f.pkg)}
		each[i] = m.readPropertyFile(reader{ctx: ctx, report: m.report, names: names}, f)
	})
	for _, one := range each {
		all.patches, all.sources, all.nodes = append(all.patches, one.patches...), append(all.sources, one.sources...), append(all.nodes, one.nodes...)
		for _, group := range one.groups {
			m.groups.SetStr(jinja.Text(group.GetStr("unique_id")), group)
		}
	}
	return all
}

func (m *manifest) readPropertyFile(r reader, f file) (found properties) {
	root := r.load(m.folder.Dir, f.name)
	if m.folder.Plain && !root.is(yaml.MappingNode) { // Any YAML may lie in a plain folder.
		return found
	}
	if f.pkg == m.root && (!m.folder.Plain || root.get("models", "sources", "seeds", "snapshots", "unit_tests").present()) {
		r.strange = map[string]bool{}
	}
	r.check(root, fileKeys)
	for _, resource := range [...]dag.Resource{dag.ResourceModel, dag.ResourceSeed, dag.ResourceSnapshot, dag.ResourceAnalysis, dag.ResourceTest} {
		for name, entry := range r.named(root.get(plural(resource)), patchKeys) {
			p := r.patch(f, resource, name, entry)
			p.config = r.config(entry, "meta", "docs", "access", "group")
			if relation := entry.get("relation"); relation.present() && resource == dag.ResourceSnapshot {
				found.nodes = append(found.nodes, r.yamlSnapshot(p, relation))
			}
			found.patches = append(found.patches, r.versions(p, entry)...)
		}
	}
	for name, entry := range r.named(root.get("sources"), sourceKeys) {
		found.sources = append(found.sources, r.source(f, name, entry))
	}
	for name, entry := range r.named(root.get("unit_tests"), unitTestKeys) {
		found.nodes = append(found.nodes, r.unitTest(f, name, entry))
	}
	for name, entry := range r.named(root.get("groups"), nil) {
		found.groups = append(found.groups, dict("name", name, "unique_id", "group."+f.pkg.name+"."+name, "package_name", f.pkg.name, "owner", r.value(entry.get("owner"))))
	}
	found.nodes = append(found.nodes, r.consumers(f, root)...)
	return found
}

func (r reader) patch(f file, resource dag.Resource, name string, entry yml) *patch {
	return &patch{
		file: f, pos: entry.pos(), resource: resource, name: name, description: r.text(entry.get("description")),
		columns: r.columns(entry.get("columns")), tests: r.testSpecs(entry), constraints: r.constraints(entry),
		deprecation: r.text(entry.get("deprecation_date")), timeSpine: r.value(entry.get("time_spine")),
	}
}

func (r reader) columns(list yml) (columns []*column) {
	for name, entry := range r.named(list, columnKeys) {
		columns = append(columns, &column{
			name: name, description: r.text(entry.get("description")), dataType: r.text(entry.get("data_type")),
			quote: r.value(entry.get("quote")), config: settings(nil).merge(r.config(entry, "meta", "tags")),
			tests: r.testSpecs(entry), constraints: r.constraints(entry),
		})
	}
	return columns
}

func (r reader) yamlSnapshot(p *patch, relation yml) *node {
	n := newNode(p.file, dag.ResourceSnapshot, p.name)
	n.Pos, n.Source = p.pos, "select * from {{ "+unwrap(relation.Value)+" }}"
	var err error
	if n.template, err = jinja.Parse("", n.Source); err != nil {
		r.add(relation.pos(), err)
		n.template, _ = jinja.Parse("", "")
	}
	return n
}

// unwrap takes the braces off an expression that may be written with or without them.
func unwrap(expression string) string {
	return strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(expression), "{{"), "}}"))
}

// versions gives one patch for each version of a model, or base alone if it has none.
func (r reader) versions(base *patch, entry yml) (patches []*patch) {
	var latest jinja.Value
	for _, version := range r.items(entry.get("versions"), false) {
		r.check(version, slices.Concat(patchKeys, []string{"v", "defined_in"}))
		p := *base
		if p.pos, p.version = version.pos(), r.value(version.get("v")); !jinja.Given(p.version) {
			r.errorf(p.pos, "this version has no v").WithHint("add a line such as v: 2")
			continue
		}
		p.definedIn, p.description = r.text(version.get("defined_in")), cmp.Or(r.text(version.get("description")), base.description)
		p.config, p.columns = slices.Concat(base.config, r.config(version, "docs", "access")), r.versionColumns(base.columns, version.get("columns"))
		p.deprecation = cmp.Or(r.text(version.get("deprecation_date")), base.deprecation)
		if version.get("data_tests", "tests").present() {
			p.tests = r.testSpecs(version)
		}
		if version.get("constraints").present() {
			p.constraints = r.constraints(version)
		}
		if latest == nil || dag.CompareVersions(jinja.Text(p.version), jinja.Text(latest)) > 0 {
			latest = p.version
		}
		patches = append(patches, &p)
	}
	if named := entry.get("latest_version"); named.present() {
		latest = r.value(named)
		if !slices.ContainsFunc(patches, func(p *patch) bool { return jinja.Text(p.version) == jinja.Text(latest) }) {
			r.errorf(named.pos(), "latest_version %s is not among the versions of %s", jinja.Text(latest), base.name)
		}
	}
	for _, p := range patches {
		p.latest = latest
	}
	if len(patches) == 0 {
		return []*patch{base}
	}
	return patches
}

// versionColumns are the model's columns that the version's include and exclude keep, and then its own.
func (r reader) versionColumns(inherited []*column, list yml) []*column {
	own := &yaml.Node{Kind: yaml.SequenceNode}
	inherited = slices.Clone(inherited)
	for _, entry := range r.items(list, false) {
		if !entry.get("include", "exclude").present() {
			own.Content = append(own.Content, entry.Node)
			continue
		}
		include, exclude := texts(r.value(entry.get("include"))), texts(r.value(entry.get("exclude")))
		all := !entry.get("include").is(yaml.SequenceNode)
		inherited = slices.DeleteFunc(inherited, func(c *column) bool {
			return slices.Contains(exclude, c.name) || !all && !slices.Contains(include, c.name)
		})
	}
	for _, c := range r.columns(yml{list.file, own}) {
		if i := slices.IndexFunc(inherited, func(old *column) bool { return old.name == c.name }); i >= 0 {
			inherited[i] = c
		} else {
			inherited = append(inherited, c)
		}
	}
	return inherited
}

// fileNames are the names that the patch's node may have, the likeliest first.
func (p *patch) fileNames() []string {
	switch versioned := p.name + "_v" + jinja.Text(p.version); {
	case p.version == nil:
		return []string{p.name}
	case p.definedIn != "":
		return []string{p.definedIn}
	case jinja.Text(p.version) == jinja.Text(p.latest):
		return []string{versioned, p.name}
	default:
		return []string{versioned}
	}
}
