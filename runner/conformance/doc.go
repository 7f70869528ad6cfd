// Package conformance is the tests that every warehouse must pass: each promise in docs/guarantees.md and
// docs/models.md, tried through a real folder on a real database.
package conformance
