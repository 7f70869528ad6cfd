package materialize

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"orchestrator/dag"
	"orchestrator/dag/sqltext"
	"orchestrator/runner/materialize/measures"
	"orchestrator/runner/warehouse"
)

// stateFormat goes up when an older release could misread an aggregate's state.
const stateFormat = 1

// part is the sort of a row in the state table. These names are stored. The table is a log: a run adds
// its rows and a new head with one statement, which is atomic on every warehouse.
type part string

const (
	// partHead has a head, as JSON. That of the highest run counts.
	partHead part = "head"
	// partSealed has partials of some of a group's sealed rows.
	partSealed part = "sealed"
	// partTouched says that a group had open rows up to w, so that it is looked at again if they go.
	partTouched part = "touched"
	// partOpen is an open row of a protected model, kept in case it expires. Only the last run's count.
	partOpen part = "open"
	// partSeen is the watermark and hash of a protected model's sealed row.
	partSeen part = "seen"
)

// head says what the state stands for. Its JSON is stored.
type head struct {
	Format int   `json:"format"`
	Run    int64 `json:"run"`
	// Query, Meaning and Finish are digests: of the rows' source, of the state's columns and of how the
	// table is made from them.
	Query    string `json:"query"`
	Meaning  string `json:"meaning"`
	Finish   string `json:"finish"`
	Lookback string `json:"lookback"`

	Cut string `json:"cut"`
	// Top is the highest watermark among the open rows.
	Top    string `json:"top"`
	Sealed tally  `json:"sealed"`
	Open   tally  `json:"open"`
	// Table is the table's rows as they were left, or zero if that is not known.
	Table tally `json:"table"`
	// Base is the state's size after it was last compacted, and Added at most how much it has grown since.
	Base  int64 `json:"base"`
	Added int64 `json:"added"`

	// Identity is set for a protected model: the columns of the query by which it knows a row again.
	Identity []identityColumn `json:"identity,omitempty"`
	// Unseen says that the sealed rows have no partSeen; otherwise those from Floor on have.
	Unseen bool   `json:"unseen,omitempty"`
	Floor  string `json:"floor,omitempty"`
}

type identityColumn struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

func (h head) identity() (columns []dag.TypedColumn) {
	for _, column := range h.Identity {
		columns = append(columns, dag.TypedColumn(column))
	}
	return columns
}

func (h head) counted() int64 { return h.Sealed.Rows + h.Open.Rows }

func (h head) literal() string {
	text, _ := json.Marshal(h) // It holds only texts and numbers.
	return dag.Literal(string(text))
}

// tally stands for a multiset of rows: how many they are, and the sum of their hashes.
type tally struct {
	Rows int64  `json:"rows"`
	Hash string `json:"hash"`
}

// tallyOf selects a tally of the rows that meet a condition, for readTally.
func tallyOf(condition string) []string {
	return []string{"count(*) filter (where " + condition + ")", "sum(f) filter (where " + condition + ")"}
}

func wholeTally() []string { return []string{"count(*)", "sum(f)"} }

func readTally(row []any) tally {
	if rows := wholeNumber(row[0]); rows > 0 {
		return tally{rows, dag.Text(row[1])}
	}
	return tally{}
}

func (t tally) plus(other tally) tally {
	if t.Rows == 0 || other.Rows == 0 {
		return cmp.Or(t, other)
	}
	var x, y big.Int
	x.SetString(t.Hash, 10)
	y.SetString(other.Hash, 10)
	return tally{t.Rows + other.Rows, x.Add(&x, &y).String()}
}

// digest ignores comments, spacing, the case of bare words, and the name of the database itself, which
// changes when it is copied.
func (a *aggregation) digest(sql ...string) string {
	hash := sha256.New()
	for token := range sqltext.Tokens(strings.ReplaceAll(strings.Join(sql, "\n;"), dag.Quote(a.target.Database)+".", "")) {
		if token.Class == sqltext.Word {
			token.Text = strings.ToLower(token.Text)
		}
		fmt.Fprint(hash, token.Text, "\x00")
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:12])
}

// define gives a head the model's definition as it is now.
func (a *aggregation) define(h head) head {
	h.Format, h.Lookback = stateFormat, a.mark.lookback
	h.Query = a.digest(a.query, dag.Literal(a.scope.Time.Location().String()))
	h.Meaning = a.digest(list(columnNames(a.groups), dag.Quote), dag.Quote(a.mark.Name), a.formula.Meaning(),
		list(a.stateColumns, func(c dag.TypedColumn) string { return c.Type }))
	h.Finish = a.digest(a.formula.Finished()...)
	return h
}

func (b *build) stateTable() dag.Relation { return b.target.Named(b.ownName("state")) }

// dropAggregateState removes the state that a model of another kind had when it was an aggregate.
func (b *build) dropAggregateState() {
	if b.Model.Kind != dag.Aggregate && b.table != nil && b.Site.table(b.stateTable()) != nil {
		b.add(Step{Purpose: "drop the state that it had as an aggregate", SQL: "drop table if exists " + b.stateTable().SQL(), Destroys: DropsTable})
	}
}

// readHead leaves old at zero if there is no state.
func (a *aggregation) readHead(ctx context.Context) error {
	table, err := warehouse.Find(ctx, a.Conn, a.state)
	if a.stateExists = table != nil; err != nil || table == nil {
		return err
	}
	text, err := a.value(ctx, "select head from "+a.state.SQL()+" where head is not null order by run desc limit 1")
	if err != nil || text == nil {
		return err
	}
	// The format is read on its own first, as a later one may give the other fields other types.
	var version struct{ Format int }
	if json.Unmarshal([]byte(dag.Text(text)), &version) == nil && version.Format > stateFormat {
		return fmt.Errorf("the state of %s has format %d, from a newer release: upgrade orchestrator", a.target, version.Format)
	}
	if json.Unmarshal([]byte(dag.Text(text)), &a.old) != nil {
		a.old = head{}
	} else if a.old.Base == 0 {
		size, err := a.value(ctx, "select count(*) from "+a.state.SQL())
		a.old.Base = wholeNumber(size)
		return err
	}
	return nil
}

// stateRows selects rows for the state table: the named columns of a query, and NULL for the others.
func (a *aggregation) stateRows(sort part, query string, names ...[]string) string {
	given := slices.Concat(names...)
	return selectFrom(list(a.stateColumns, func(c dag.TypedColumn) string {
		value := "null"
		switch {
		case c.Name == "part":
			value = dag.Literal(string(sort))
		case c.Name == "run" && (sort == partHead || sort == partOpen):
			value = fmt.Sprint(a.old.Run + 1)
		case slices.Contains(given, c.Name):
			value = "q." + c.Name
		}
		return fmt.Sprintf("cast(%s as %s) as %s", value, c.Type, c.Name)
	}), query)
}

func (a *aggregation) sealedRows(partials string) string {
	return a.stateRows(partSealed, partials, a.keys, a.formula.Names())
}

// touchedRows records those of the groups that latest selects which have open rows.
func (a *aggregation) touchedRows(groups string) string {
	return a.stateRows(partTouched, groups, a.keys, []string{"w"}) + " where " + a.mark.open(a.next.Cut)
}

// latest selects each group with its latest watermark. NULL counts as that, since it stays open for ever.
func (a *aggregation) latest(from, condition string) string {
	return a.grouped([]string{latestOpen}, from, condition)
}

const latestOpen = "case when count(w) = count(*) then max(w) end as w"

func isPart(sort part) string { return "part = '" + string(sort) + "'" }

// storedPartials selects the sealed partials. It goes by their count and not by their part, of which a
// planner with old statistics would expect none, and then join them row by row.
func (a *aggregation) storedPartials(condition string) string {
	return fmt.Sprintf("select %s from %s as r where %s", commas(a.keys, a.formula.Names()), a.state.SQL(), and("coalesce("+measures.Rows+", 0) > 0", condition))
}

// writeState adds a run's rows to the log. Once that has doubled it is rewritten with a row for each group.
func (a *aggregation) writeState(step advance) {
	if step.idle {
		return
	}
	a.next.Run, a.next.Table = a.old.Run+1, tally{}
	rows := append([]string{a.touchedRows(step.affected)}, step.notes...)
	rewrite := step.fresh || step.compact || a.next.Added > a.next.Base
	switch {
	case step.fresh || !rewrite:
		rows = append(rows, a.sealedRows(step.sealing))
	default:
		rows = append(rows, a.sealedRows(a.formula.Merge(a.keys, unionAll(a.storedPartials(""), step.sealing))),
			a.touchedRows(a.latest(a.state.SQL(), and(isPart(partTouched), a.mark.open(a.next.Cut)))))
		if a.protected && !a.old.Unseen && !a.next.Unseen {
			rows = append(rows, fmt.Sprintf("select * from %s where %s and %s", a.state.SQL(), isPart(partSeen), a.mark.open(a.next.Floor)))
		}
	}
	if rewrite {
		a.next.Base, a.next.Added = 0, 0
	}
	query := unionAll(append(rows, a.stateRows(partHead, "select "+a.next.literal()+" as head", []string{"head"}))...)
	if rewrite {
		a.replaceState(query)
	} else {
		a.add(Step{Purpose: "add to the state", SQL: "insert into " + a.state.SQL() + "\n" + query})
	}
}

func (a *aggregation) replaceState(query string) {
	spec := warehouse.TableSpec{Relation: a.state, Query: query, Replace: a.stateExists && a.traits.Replaces}
	if a.stateExists && !spec.Replace {
		spec.Relation = a.state.Named(a.ownName(passing + "state"))
	}
	a.add(Step{Purpose: "write the state", SQL: a.dialect.CreateTable(spec)})
	if spec.Relation != a.state {
		a.add(Step{Purpose: "drop the old state", SQL: "drop table " + a.state.SQL(), exclusive: true},
			Step{Purpose: "put the new state in place", SQL: a.dialect.Rename(spec.Relation, dag.Table, a.state.Name)})
	}
	if a.traits.Indexes {
		a.add(Step{Purpose: "index its heads", SQL: "create index on " + a.state.SQL() + " (run) where head is not null"})
	}
	a.analyze(a.state, append([]string{"head"}, a.keys...))
}
