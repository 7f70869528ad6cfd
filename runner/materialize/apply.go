package materialize

import (
	"fmt"
	"strings"

	"orchestrator/dag"
)

// dest is the table's alias in every statement that changes it. It is dbt's, which users' predicates name.
const dest = "DBT_INTERNAL_DEST"

// change is a set of updates or deletes and inserts that readers must see at once. Its conditions and
// values call the table dest and the source s.
type change struct {
	source dag.Relation
	// edits must not match one row of the table twice.
	edits []edit
	// jointMatch, given with several edits, does the work of each one's match for the rows within its where.
	// For an edit with no match, the source is then one row of NULLs.
	jointMatch string
	// The source's rows for which insertIf holds, or all of them, are inserted as values into columns.
	insertIf        string
	columns, values []string
	// counts says that the inserts, and what the edits delete, are to be counted here.
	counts bool
}

// edit deletes rows of the table or, if it has assignments, updates them.
type edit struct {
	purpose string
	loss    Loss
	// from limits the source's rows that take part, and match pairs them with the table's. With no match
	// the source plays no part.
	from, match string
	// identity is set if several of the source's rows may match the same row: it is what they share.
	identity string
	// where limits the table's rows. It may use bare column names, unless it is a delete's that has no identity.
	where       string
	assignments []string
}

// apply adds a change: as a statement for each part where they commit together, else as one MERGE.
func (b *build) apply(c change) {
	var counts []counter
	if c.counts {
		counts = []counter{inserted}
	}
	if !b.traits.Transactions && len(c.edits) > 0 {
		b.applyAtOnce(c, counts)
		return
	}
	for _, e := range c.edits {
		step := Step{Purpose: e.purpose, Destroys: e.loss}
		table := b.target.SQL() + " as " + dest
		switch {
		case e.assignments != nil:
			step.SQL = fmt.Sprintf("update %s\nset %s\nfrom %s as s\nwhere %s", table, strings.Join(e.assignments, ", "), c.source.SQL(), and(e.from, e.match, e.where))
		case e.match == "":
			step.SQL = fmt.Sprintf("delete from %s\nwhere %s", table, e.where)
		case e.identity == "": // A plain join costs no more here, and DuckDB groups the whole table for a filtered EXISTS.
			step.SQL = fmt.Sprintf("delete from %s\nusing %s as s\nwhere %s", table, c.source.SQL(), and(e.from, e.match, e.where))
		default:
			step.SQL = fmt.Sprintf("delete from %s\nwhere %s", table,
				and(e.where, fmt.Sprintf("exists (select 1 from %s as s where %s)", c.source.SQL(), and(e.from, e.match))))
		}
		if c.counts && e.assignments == nil {
			step.counts = []counter{deleted}
		}
		b.add(step)
	}
	b.write(Step{Purpose: "insert the new rows", counts: counts, SQL: fmt.Sprintf("insert into %s (%s)\nselect %s\nfrom %s as s%s",
		b.target.SQL(), strings.Join(c.columns, ", "), strings.Join(c.values, ", "), c.source.SQL(), where(c.insertIf))})
}

// and joins the conditions that are not empty.
func and(conditions ...string) string {
	var kept []string
	for _, condition := range conditions {
		if condition != "" {
			kept = append(kept, condition)
		}
	}
	return strings.Join(kept, " and ")
}

func where(condition string) string {
	if condition == "" {
		return ""
	}
	return " where " + condition
}
