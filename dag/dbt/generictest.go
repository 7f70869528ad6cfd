package dbt

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"orchestrator/dag"
	"orchestrator/dag/dbt/macros"
	"orchestrator/dag/jinja"
)

// genericTest is a testSpec on its node.
type genericTest struct {
	*testSpec
	subject *node
	column  string
	// macro is nil if there is none of that name.
	macro *macros.Macro
}

// genericTests makes and parses the tests that are declared on a node.
func (m *manifest) genericTests(ctx context.Context, subject *node) (tests []*node) {
	if subject.patch == nil || subject.Resource == dag.ResourceTest || subject.Resource == dag.ResourceAnalysis {
		return nil
	}
	add := func(specs []*testSpec, column string, tags jinja.Value) {
		for _, spec := range specs {
			n := m.testNode(&genericTest{testSpec: spec, subject: subject, column: column}, tags)
			if slices.ContainsFunc(tests, func(other *node) bool { return other.ID == n.ID }) {
				m.errorf(n.Pos, "the test %s is declared twice", n.Name).WithHint("remove one, or give each a name")
				continue
			}
			if subject.enabled() {
				m.parse(ctx, n)
			} else {
				n.settings = settings{{key: "enabled", value: jinja.Bool(false)}}
			}
			tests = append(tests, n)
		}
	}
	for _, c := range subject.patch.columns {
		name := c.name
		if c.quote || isOn(field(subject.settings.get("quoting"), "column")) {
			name = dag.Quote(name)
		}
		add(c.tests, name, c.config.get("tags"))
	}
	add(subject.patch.tests, "", nil)
	return tests
}

func (m *manifest) testNode(t *genericTest, columnTags jinja.Value) *node {
	f := t.subject.patch.file
	name, alias := t.names()
	n := newNode(f, dag.ResourceTest, name)
	hash := md5Hex(name + hashableRepr(t.metadata()))
	n.ID += "." + hash[len(hash)-10:]
	n.test, n.Pos, n.Description, n.Config.Test.Subject = t, t.pos, t.description, t.subject.ID
	n.Source = "{{ " + strings.TrimPrefix(t.namespace+".test_", ".") + t.name + "(**_dbt_generic_test_kwargs) }}"
	n.Refs = []dag.Ref{{ID: t.subject.ID, Pos: t.pos}}
	if alias != name {
		n.declared = settings{{key: "alias", value: jinja.Str(alias)}}
	}
	if given(columnTags) {
		n.declared = append(n.declared, setting{key: "tags", value: columnTags})
	}
	if t.subject.SourceName != "" {
		n.Tags = slices.Clone(t.subject.Tags)
	}
	n.declared = append(n.declared, t.config...)
	if t.macro = m.testMacro(f.pkg, t.testSpec); t.macro == nil {
		var known []string
		for _, pkg := range []string{cmp.Or(t.namespace, macros.Builtin), m.name} {
			for _, macro := range m.macros.Names(pkg) {
				if name, ok := strings.CutPrefix(macro, "test_"); ok {
					known = append(known, name)
				}
			}
		}
		n.unsupported(t.pos, "unknown generic test %q", strings.TrimPrefix(t.namespace+"."+t.name, ".")).
			WithHint("define it with {%% test %s(model) %%}, or install its package", t.name).Suggesting(t.name, known)
	}
	return n
}

// testMacro also finds a package's test by its bare name, as dbt does.
func (m *manifest) testMacro(from *pkg, spec *testSpec) *macros.Macro {
	name := "test_" + spec.name
	if spec.namespace != "" {
		return m.macros.In(spec.namespace, name)
	}
	found := m.macros.Find(from.name, name)
	for _, p := range m.packages {
		found = cmp.Or(found, m.macros.In(p.name, name))
	}
	return found
}

// arguments are the test's own, then the column and the model.
func (t *genericTest) arguments() []jinja.Keyword {
	subject := "ref('" + t.subject.Name + "')"
	if t.subject.SourceName != "" {
		subject = "source('" + t.subject.SourceName + "', '" + t.subject.Name + "')"
	} else if t.subject.Version != "" {
		subject = "ref('" + t.subject.Name + "', version='" + t.subject.Version + "')"
	}
	args := append(make([]jinja.Keyword, 0, len(t.args)+2), t.args...)
	if t.column != "" && (jinja.Args{Keywords: args}).Keyword("column_name") == nil {
		args = append(args, jinja.Keyword{Name: "column_name", Value: jinja.Str(t.column)})
	}
	return append(args, jinja.Keyword{Name: "model", Value: jinja.Str("{{ get_where_subquery(" + subject + ") }}")})
}

func (t *genericTest) metadata() *jinja.Dict {
	kwargs := jinja.NewDict()
	for _, arg := range t.arguments() {
		kwargs.SetStr(arg.Name, arg.Value)
	}
	return dict("name", t.name, "kwargs", kwargs, "namespace", optional(t.namespace))
}

// names gives the test's name by dbt's rule, and the shorter alias that a long one gets.
func (t *genericTest) names() (name, alias string) {
	if t.title != "" {
		return t.title, t.title
	}
	kind, subject := t.name, t.subject.Name
	if t.subject.SourceName != "" {
		kind, subject = "source_"+kind, t.subject.SourceName+"_"+subject
	} else if t.subject.Version != "" {
		subject += "_v" + t.subject.Version
	}
	if t.namespace != "" {
		kind = t.namespace + "_" + kind
	}
	args := t.arguments()
	args = args[:len(args)-1]
	slices.SortFunc(args, func(a, b jinja.Keyword) int { return cmp.Compare(a.Name, b.Name) })
	var parts []string
	for _, arg := range args {
		values := []jinja.Value{arg.Value}
		if list, ok := arg.Value.(*jinja.List); ok {
			values = list.Items
		} else if mapping, ok := arg.Value.(*jinja.Dict); ok {
			values = nil
			for _, value := range mapping.All() {
				values = append(values, value)
			}
		}
		for _, value := range values {
			parts = append(parts, underscored(jinja.ToString(value)))
		}
	}
	start := kind + "_" + subject
	if name = start + "_" + strings.Join(parts, "__"); len(name) < 64 {
		return name, name
	}
	return name, strings.ToValidUTF8(start[:min(len(start), 30)], "") + "_" + md5Hex(name)
}

// underscored replaces each run of characters that cannot be in a name with one underscore.
func underscored(text string) string {
	inRun := false
	return strings.Map(func(r rune) rune {
		wasInRun := inRun
		if inRun = !isWordRune(r); !inRun {
			return r
		} else if wasInRun {
			return -1
		}
		return '_'
	}, text)
}

// hashableRepr is the text that dbt hashes into a test's ID: sorted keys, and every scalar as a string.
func hashableRepr(value jinja.Value) string {
	var parts []string
	switch value := value.(type) {
	case *jinja.Dict:
		keys := value.Keys()
		slices.SortFunc(keys, func(a, b jinja.Value) int { return cmp.Compare(text(a), text(b)) })
		for _, key := range keys {
			parts = append(parts, jinja.Repr(key)+": "+hashableRepr(value.Get(key)))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case *jinja.List:
		for _, item := range value.Items {
			parts = append(parts, hashableRepr(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return jinja.Repr(jinja.Str(jinja.ToString(value)))
}

// needsRender is false for a test that cannot have settings or refs beyond those in its entry.
func (m *manifest) needsRender(n *node) bool {
	t := n.test
	if t.macro == nil {
		return false
	}
	return !n.pkg.stock[t.macro.Name] || t.macro.Package != macros.Builtin || !n.pkg.stock["get_where_subquery"] ||
		m.macros.Find(n.Package, "ref") != nil || m.macros.Find(n.Package, "source") != nil ||
		slices.ContainsFunc(t.args, func(arg jinja.Keyword) bool { return strings.ContainsAny(jinja.ToString(arg.Value), "({") })
}

func (t *genericTest) render(ctx context.Context, r *render) (string, error) {
	args := t.arguments()
	for i, arg := range args {
		if arg.Name == "column_name" && arg.Value.TypeName() == "str" {
			continue
		}
		var err error
		if args[i].Value, err = renderArgument(ctx, r, arg.Value); err != nil {
			return "", err
		}
	}
	sql, err := jinja.Call(ctx, r.options(), t.macro, jinja.Args{Keywords: args})
	return text(sql), err
}

// renderArgument renders the texts in a value. One that is a call such as ref('x') needs no braces.
func renderArgument(ctx context.Context, r *render, value jinja.Value) (rendered jinja.Value, err error) {
	switch value := value.(type) {
	case jinja.Str:
		source := string(value)
		function, rest, _ := strings.Cut(strings.TrimSpace(source), "(")
		if slices.Contains([]string{"ref", "source", "var", "env_var", "doc"}, strings.TrimSpace(function)) && strings.HasSuffix(rest, ")") {
			source = "{{ " + source + " }}"
		}
		return renderNative(ctx, source, r, r.lenient)
	case *jinja.List:
		items := make([]jinja.Value, len(value.Items))
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = renderArgument(ctx, r, value.Items[i])
		}
		return jinja.NewList(items...), err
	case *jinja.Dict:
		mapping := jinja.NewDict()
		for key, item := range value.All() {
			if item, err = renderArgument(ctx, r, item); err != nil {
				return nil, err
			}
			err = mapping.Set(key, item)
		}
		return mapping, err
	}
	return value, nil
}
