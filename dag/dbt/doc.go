// Package dbt turns a dbt project, or the Jinja files of a plain folder, into models.
//
// A template is rendered twice, as in dbt: once while the project loads, with execute false, to find its
// settings and refs, and again when its SQL is needed. The second render is skipped when the first
// used nothing that a run can change.
//
// Open reads dbt_project.yml and the profile. Load then fills a manifest, in this order:
//
//   - packages.go and discover.go find the packages, and give each file its role;
//   - macrofiles.go indexes the macros, and properties.go reads the YAML into patches;
//   - declare.go makes a node of each file, and joins it to its patch;
//   - parse.go renders each node, settings.go layers its settings, and configure.go applies them;
//   - link.go does what needs all the nodes.
//
// What a template can name starts in render.go, and what a YAML value can in basics.go.
package dbt
