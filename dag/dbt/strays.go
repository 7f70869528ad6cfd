package dbt

import (
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"orchestrator/dag"
	"orchestrator/dag/files"
)

// topLevel lists the names of the folders, or else of the files, directly in dir.
func topLevel(dir string, folders bool) (names []string) {
	entries, _ := os.ReadDir(dir) // Whatever needs the folder reports that it cannot be read.
	for _, entry := range entries {
		if entry.IsDir() == folders {
			names = append(names, entry.Name())
		}
	}
	return names
}

// looseName drops what people get wrong in a well-known name: letter case, a plural, hyphens, and
// the extension of YAML, to which Notepad may have added its own.
func looseName(name string) string {
	name = strings.ReplaceAll(strings.TrimSuffix(strings.ToLower(name), ".txt"), "-", "_")
	if ext := path.Ext(name); ext == ".yml" || ext == ".yaml" {
		return strings.TrimSuffix(files.Stem(name), "s") + ".yml"
	}
	return strings.TrimSuffix(name, "s")
}

// misnamed gives the one of names that was likely meant to be wanted, or "" if wanted itself is there.
func misnamed(wanted string, names []string) string {
	i := slices.IndexFunc(names, func(name string) bool { return looseName(name) == looseName(wanted) })
	if i < 0 || slices.Contains(names, wanted) {
		return ""
	}
	return names[i]
}

// checkTopLevel reports the settings files that their name or place keeps from being read.
func (m *manifest) checkTopLevel() {
	names := topLevel(m.folder.Dir, false)
	for _, wanted := range [...]string{projectFile, "pipeline.yml", "packages.yml", selectorsFile} {
		found := misnamed(wanted, names)
		if found == "" || files.Exists(m.folder.Dir, wanted) || wanted == "pipeline.yml" && slices.Contains(names, "pipeline.yaml") {
			continue
		}
		say := m.warnf
		if wanted == projectFile { // The models would be built without their settings.
			say = m.errorf
		}
		say(dag.Pos{File: found}, "the file is not read under this name").WithHint("rename it to %s", wanted)
	}
	for _, name := range names {
		if !m.folder.Plain && (looseName(name) == "schema.yml" || looseName(name) == "source.yml") {
			m.warnf(dag.Pos{File: name}, "a property file is not read beside %s", projectFile).WithHint("move it in among the models")
		}
	}
}

// checkFolders warns of a folder that has nearly the name of a missing one of those wanted.
func (m *manifest) checkFolders(wanted []string) {
	names := topLevel(m.folder.Dir, true)
	for _, dir := range wanted {
		if found := misnamed(dir, names); found != "" && !slices.Contains(wanted, found) && (m.folder.Plain || !files.Exists(m.folder.Dir, dir)) {
			m.warnf(dag.Pos{File: found}, "the folder is not read as %s/", dir).WithHint("rename it to %s, if that is what it holds", dir)
		}
	}
}

// checkListed warns of a listed folder that is missing while one of a like name is there. Being missing
// is not enough: projects list folders that they do not use yet.
func (m *manifest) checkListed(pos dag.Pos, dirs []string, usual string) {
	for _, dir := range dirs {
		if dir == usual || files.Exists(m.folder.Dir, dir) {
			continue
		}
		if near := dag.Nearest(dir, topLevel(m.folder.Dir, true)); near != "" && looseName(near) != looseName(dir) { // checkFolders has the rest.
			m.warnf(pos, "there is no folder %s", dir).WithHint("did you mean %q?", near)
		}
	}
}

// warnOfUnread explains a file without a role that looks as if it were meant to have its folder's.
func (m *manifest) warnOfUnread(folder role, name string) {
	var hint string
	switch ext := files.Ext(name); {
	case folder == docsFile:
	case ext == ".txt" && roleOf(folder, files.Stem(name)) != noRole:
		hint = "remove .txt from its name"
	case folder == seedFile && slices.Contains([]string{".tsv", ".xlsx", ".xls", ".ods", ".numbers"}, ext):
		hint = "save it as a .csv file, or move it out of the seeds"
	case ext == ".sqlx" && !m.folder.Plain:
		hint = "SQLX needs a folder without " + projectFile
	}
	if hint != "" {
		m.warnf(dag.Pos{File: name}, "the file is left out, because of its extension").WithHint("%s", hint)
	}
}

// warnOfCopies finds the files that a file manager or a browser named after another of the list.
func (m *manifest) warnOfCopies(list []file) {
	var names map[string]bool
	for _, f := range list {
		stem, suffix, spaced := strings.Cut(files.Stem(f.name), " ")
		_, notNumber := strconv.Atoi(strings.Trim(suffix, "()"))
		if !spaced || notNumber != nil && !strings.Contains(strings.ToLower(suffix), "copy") {
			continue
		}
		if names == nil {
			names = make(map[string]bool, len(list))
			for _, other := range list {
				names[other.name] = true
			}
		}
		if original := path.Join(path.Dir(f.name), stem+path.Ext(f.name)); names[original] {
			m.warnf(dag.Pos{File: f.name}, "the file looks like a copy of %s, and is read as well", original).WithHint("delete it, or give it a name of its own")
		}
	}
}
