package macros

import (
	"embed"
	"fmt"
	"strings"

	"orchestrator/dag/jinja"
	"orchestrator/dag/sqltext"
)

//go:embed builtin/*.sql
var builtinFiles embed.FS

// BuiltinDir starts the file name in a position that lies inside a built-in macro.
const BuiltinDir = "<built-in>/"

// addBuiltins reads builtin/. Each default__NAME there without a NAME gets one that dispatches to it.
func (l *Library) addBuiltins() error {
	entries, err := builtinFiles.ReadDir("builtin")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		text, err := builtinFiles.ReadFile("builtin/" + entry.Name())
		if err != nil {
			return err
		}
		if err := l.addBuiltinText(entry.Name(), string(text)); err != nil {
			return err
		}
	}
	var dispatchers strings.Builder
	for _, full := range l.Names(Builtin) {
		if name, ok := strings.CutPrefix(full, "default__"); ok && l.In(Builtin, name) == nil {
			dispatchers.WriteString(dispatcher(name, l.In(Builtin, full).Block))
		}
	}
	return l.addBuiltinText("dispatch.sql", dispatchers.String())
}

func (l *Library) addBuiltinText(name, text string) error {
	blocks, err := Scan(BuiltinDir+name, text)
	if err != nil {
		return err
	}
	for _, block := range blocks {
		if err := l.Add(Builtin, block); err != nil {
			return err
		}
	}
	return nil
}

// dispatcher passes its arguments on by position, as an override may give them other names.
func dispatcher(name string, target jinja.Block) string {
	params := sqltext.SplitList(target.Header[1 : len(target.Header)-1])
	for i, param := range params {
		params[i], _, _ = strings.Cut(param, "=")
	}
	return fmt.Sprintf("{%% macro %s%s %%}{{ return(adapter.dispatch('%s', 'dbt')(%s)) }}{%% endmacro %%}\n",
		name, target.Header, name, strings.Join(params, ", "))
}
