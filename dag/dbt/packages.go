package dbt

import (
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"orchestrator/dag"
	"orchestrator/dag/dbt/macros"
	"orchestrator/dag/files"
	"orchestrator/dag/jinja"
)

// pkg is the project itself or an installed package.
type pkg struct {
	name string
	// dir is relative to the project's folder.
	dir  string
	file yml
	// trees holds the sections of the project file, by node.section.
	trees map[string]*settingsTree
	// vars are what the package's nodes see.
	vars map[string]jinja.Value
	// stock says which of the built-in macros that have a short cut in Go are not overridden.
	stock map[string]bool
}

const projectKeys = " name version config-version profile require-dbt-version model-paths seed-paths test-paths analysis-paths" +
	" macro-paths snapshot-paths docs-paths asset-paths function-paths source-paths data-paths target-path log-path" +
	" packages-install-path clean-targets query-comment quoting dispatch restrict-access flags vars on-run-start on-run-end models" +
	" seeds snapshots sources tests data_tests unit_tests analyses exposures metrics semantic-models saved-queries functions dbt-cloud "

func (r reader) projectName(file yml) string {
	name := r.text(file.get("name"))
	if name == "" {
		r.errorf(file.pos(), "the project has no name").WithHint("add a line such as name: my_project")
	}
	return name
}

// readPackages reads the project files. As in dbt, var in them sees only the command line's vars.
func (m *manifest) readPackages(r reader) {
	m.root = &pkg{name: m.name, dir: ".", file: m.file}
	m.packages = []*pkg{m.root}
	r.check(m.file, projectKeys)
	installed := m.installDir(r)
	entries, _ := os.ReadDir(filepath.Join(m.folder.Dir, installed)) // What is missing is reported below.
	for _, entry := range entries {
		dir := path.Join(installed, entry.Name())
		if strings.HasPrefix(entry.Name(), ".") || !files.Exists(m.folder.Dir, path.Join(dir, projectFile)) {
			continue
		}
		file := r.load(m.folder.Dir, path.Join(dir, projectFile))
		p := &pkg{name: r.projectName(file), dir: dir, file: file}
		if i := slices.IndexFunc(m.packages, func(other *pkg) bool { return other.name == p.name }); i >= 0 {
			r.errorf(file.pos(), "package %s is also in %s", p.name, m.packages[i].dir).WithHint("remove one of them")
			continue
		}
		m.packages = append(m.packages, p)
	}
	m.checkInstalled(r, installed)
	for _, p := range m.packages {
		p.trees = map[string]*settingsTree{"data_tests": r.settingsTree(p.file.get("data_tests", "tests"))}
		for section := range strings.FieldsSeq("models seeds snapshots sources unit_tests analyses exposures metrics semantic-models saved-queries") {
			p.trees[section] = r.settingsTree(p.file.get(section))
		}
		p.vars = m.varsOf(r, p)
	}
	m.quoting = m.defaultQuoting().With(r.value(m.file.get("quoting")))
}

func (m *manifest) installDir(r reader) string {
	dir := cmp.Or(r.text(m.file.get("packages-install-path")), "dbt_packages")
	if relative, err := filepath.Rel(m.folder.Dir, dir); err == nil {
		dir = relative
	}
	return path.Clean(filepath.ToSlash(dir))
}

func (m *manifest) checkInstalled(r reader, dir string) {
	for _, name := range []string{"packages.yml", "dependencies.yml"} {
		if !files.Exists(m.folder.Dir, name) {
			continue
		}
		listed := r.load(m.folder.Dir, name).get("packages")
		if wanted := len(r.items(listed, false)); wanted > len(m.packages)-1 {
			r.errorf(listed.pos(), "%s holds only %d of the %d listed packages", dir, len(m.packages)-1, wanted).WithHint("run orchestrator deps")
		}
	}
}

// varsOf lays, each over the last, the package's own vars, the project's and the command line's. In
// each file, those under the package's name come after the others.
func (m *manifest) varsOf(r reader, p *pkg) map[string]jinja.Value {
	vars := map[string]jinja.Value{}
	for _, declared := range []yml{p.file.get("vars"), m.file.get("vars")} {
		for key, value := range r.entries(declared) {
			vars[key.Value] = value.raw()
		}
		if scoped := declared.get(p.name); scoped.pairs() != nil {
			for key, value := range r.entries(scoped) {
				vars[key.Value] = value.raw()
			}
		}
	}
	maps.Copy(vars, m.vars)
	return vars
}

// readMacros indexes the macros and doc blocks of every package.
func (m *manifest) readMacros(r reader, found []file) {
	names, searchOrder := make([]string, len(m.packages)), map[string][]string{}
	for i, p := range m.packages {
		names[i] = p.name
	}
	for _, entry := range r.items(m.file.get("dispatch"), false) {
		searchOrder[r.text(entry.get("macro_namespace"))] = texts(r.value(entry.get("search_order")))
	}
	var err error
	m.macros, err = macros.NewLibrary(m.name, names, searchOrder, m.engine)
	m.add(dag.Pos{}, err)
	blocks := make([][]jinja.Block, len(found))
	dag.Parallel(len(found), func(i int) {
		source, err := files.Read(m.folder.Dir, found[i].name)
		if err == nil && found[i].role == macroFile {
			blocks[i], err = macros.Scan(found[i].name, source)
		} else if err == nil && strings.Contains(source, "enddocs") {
			blocks[i], err = jinja.Blocks(found[i].name, source, "docs")
		} else if found[i].role == docsFile {
			err = nil // Any Markdown may lie about; a doc block that is missed is reported where it is used.
		}
		m.add(dag.Pos{File: found[i].name}, err)
	})
	for i, f := range found {
		for _, block := range blocks[i] {
			m.addBlock(f.pkg, block)
		}
	}
	for _, p := range m.packages {
		p.stock = map[string]bool{}
		for name := range strings.FieldsSeq(shortCuts) {
			p.stock[name] = m.macros.Stock(p.name, name)
		}
	}
}

// shortCuts are the built-in macros whose result is known without rendering them.
const shortCuts = "generate_database_name generate_schema_name generate_alias_name get_where_subquery test_unique test_not_null test_accepted_values"

// internalMacros are parts of dbt's materializations that projects override. Ours are not made of macros.
const internalMacros = " create_table_as get_create_table_as_sql create_view_as get_create_view_as_sql get_merge_sql" +
	" get_delete_insert_merge_sql get_incremental_append_sql get_incremental_merge_sql get_incremental_delete_insert_sql" +
	" get_incremental_default_sql get_incremental_microbatch_sql snapshot_hash_arguments snapshot_merge_sql snapshot_staging_table" +
	" snapshot_get_time snapshot_check_strategy snapshot_timestamp_strategy build_snapshot_table create_csv_table load_csv_rows" +
	" reset_csv_table get_test_sql apply_grants persist_docs get_create_index_sql create_schema run_hooks "

func (m *manifest) addBlock(p *pkg, block jinja.Block) {
	pos := dag.Pos(block.Pos)
	switch block.Tag {
	case "docs":
		m.docs[[2]string{p.name, block.Name}] = block
	case "materialization":
		forUs := strings.Contains(block.Header, "default") || strings.Contains(block.Header, string(m.engine))
		if _, builtin := kinds[block.Name]; forUs && (p == m.root || !builtin) {
			m.materializations[block.Name] = pos
		}
	default:
		m.add(pos, m.macros.Add(p.name, block))
		name := strings.TrimPrefix(strings.TrimPrefix(block.Name, "default__"), string(m.engine)+"__")
		if p == m.root && strings.Contains(internalMacros, " "+name+" ") {
			m.warnf(pos, "macro %s does not change how nodes are built here", block.Name).WithHint("orchestrator plan shows the statements that build them")
		}
	}
}

// docFunction is doc in the property files of the package from.
func (m *manifest) docFunction(from *pkg) jinja.Func {
	return func(s *jinja.State, args jinja.Args) (jinja.Value, error) {
		parts := texts(jinja.Tuple(args.Positional))
		if len(parts) != 1 && len(parts) != 2 {
			return nil, dag.Errorf(dag.Pos{}, "doc takes a name, or a package and a name")
		}
		name := parts[len(parts)-1]
		for _, p := range append([]*pkg{m.root, from}, m.packages...) {
			if block, ok := m.docs[[2]string{p.name, name}]; ok && (len(parts) == 1 || parts[0] == p.name) {
				template, err := block.Template()
				if err != nil {
					return nil, err
				}
				body, err := s.Render(template, nil)
				return jinja.Str(strings.TrimSpace(body)), err
			}
		}
		var names []string
		for key := range m.docs {
			names = append(names, key[1])
		}
		return nil, dag.Errorf(dag.Pos{}, "unknown doc block %q", name).WithHint("define it with {%% docs %s %%} in a .md file", name).Suggesting(name, names)
	}
}
