package dataform

import (
	"regexp"
	"strings"
	"sync"

	"github.com/dop251/goja"

	"orchestrator/dag"
	"orchestrator/dag/files"
)

// legacyScript finds the comments that hold JavaScript in a .sql file of Dataform 1 and 2.
var legacyScript = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)^[ \t]*(?:/\*js[ \t]*\n((?s).*?)\*/|--js[ \t](.*))`)
})

// legacySQL writes a .sql file as a function of the context. The whole file is a template literal,
// and can call any of the context's methods by its bare name, as in ${type("table")}.
func (g *generator) legacySQL() {
	g.write("(function(require){return function(ctx){with(ctx){")
	for _, match := range legacyScript().FindAllStringSubmatchIndex(g.source, -1) {
		code := span{max(match[2], match[4]), max(match[3], match[5])}
		g.copyAs(code, g.source[code.start:code.end]+"\n")
	}
	sql := legacyScript().ReplaceAllStringFunc(g.source, func(comment string) string {
		return strings.Repeat("\n", strings.Count(comment, "\n"))
	})
	g.write("return`\\")
	g.copyAs(span{0, len(g.source)}, strings.NewReplacer("\\`", "\\`", "`", "\\`").Replace(sql))
	if strings.HasSuffix(g.name, ".ops.sql") {
		g.write("`.split('\\n---\\n')}}})")
	} else {
		g.write("`}}})")
	}
}

// declareLegacySQL adds the action of a .sql file, whose type is in its name.
func (s *session) declareLegacySQL(sc *script, function goja.Value) {
	name, kind := files.Stem(sc.name), viewType
	if stem, ok := strings.CutSuffix(name, ".ops"); ok {
		name, kind = stem, operationsType
	} else if stem, ok := strings.CutSuffix(name, ".assert"); ok {
		name, kind = stem, assertionType
	}
	a := s.newAction(kind, name, dag.Pos{File: sc.name}, sc.source)
	a.query = s.scripted(s.call(function, s.requireFrom(sc.name)))
}
