package materialize

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"orchestrator/dag"
	"orchestrator/runner/warehouse"
)

// swap builds the relation under another name, by create, and then puts it in the old one's place.
func (b *build) swap(ctx context.Context, c contents, create func(next dag.Relation)) error {
	next, old := b.target.Named(b.ownName(passing+"new")), b.target.Named(b.ownName("old"))
	if b.table != nil && !b.inspected { // An earlier model may have had to set it aside.
		if err := b.inspect(ctx); err != nil {
			return err
		}
	}
	carry, err := b.carry(ctx, next)
	if err != nil {
		return err
	}
	if len(carry.Pinned) > 0 {
		return b.refillPinned(c, carry.Pinned)
	}
	if !b.traits.Transactions {
		b.add(Step{Purpose: "clear what a crash may have left", SQL: fmt.Sprintf("drop %s if exists %s", warehouse.Keyword(b.kind), next.SQL())})
	}
	b.addSQL("free the name of a constraint", carry.Clear)
	create(next)
	renames := b.createIndexes(next, "_new")
	b.addSQL("carry over what the old relation has", carry.Prepare)
	b.addDependents(carry, "set dependents aside", carry.Detach)
	exclusive := func(purpose, sql string, loss Loss) {
		b.write(Step{Purpose: purpose, SQL: sql, Destroys: loss, exclusive: true})
	}
	drop := func(relation dag.Relation) {
		loss := DropsTable
		if b.table.Kind == dag.View {
			loss = NoLoss
		}
		exclusive("drop the old "+warehouse.Keyword(b.table.Kind), fmt.Sprintf("drop %s %s", warehouse.Keyword(b.table.Kind), relation.SQL()), loss)
	}
	if len(carry.Rebind) > 0 {
		exclusive("move the old one aside", b.dialect.Rename(b.target, b.table.Kind, old.Name), NoLoss)
	} else if b.table != nil {
		drop(b.target)
	}
	if b.kind == dag.View && !b.traits.Transactions { // Not every metastore can rename a view onto a dropped table's name.
		create(b.target)
		b.add(Step{Purpose: "tidy up", SQL: "drop view " + next.SQL()})
	} else {
		exclusive("put the new one in place", b.dialect.Rename(next, b.kind, b.target.Name), NoLoss)
	}
	if len(carry.Rebind) > 0 {
		b.addDependents(carry, "point a dependent view at it", carry.Rebind)
		drop(old)
	}
	b.addSQL("name its index", renames)
	b.addDependents(carry, "bring back what stood on it", carry.Restore)
	for _, sql := range carry.Finish {
		b.afterHooks = append(b.afterHooks, Step{Purpose: "bring back what stood on it", SQL: sql})
	}
	for _, publication := range carry.Republished {
		b.notice("the table is a new one to the publication %s: its subscribers must copy it again", publication)
	}
	for _, lost := range carry.Lost {
		if len(b.Model.Post) > 0 { // The hooks may add the column, and all on it, after every build.
			b.note("the %s goes with its column", lost)
		} else {
			b.notice("the %s is gone, as what it was on is", lost)
		}
	}
	return nil
}

// refillPinned replaces the rows of a table that cannot be swapped for another. TRUNCATE, unlike DELETE,
// refuses to cascade into tables that refer to this one.
func (b *build) refillPinned(c contents, pinned []string) error {
	if b.kind != dag.Table || b.table.Kind != dag.Table || !slices.Equal(b.table.Columns, b.columns) {
		return fmt.Errorf("%s would have to be replaced, which would lose %s: drop that first, or keep the model's kind and columns",
			b.target, strings.Join(pinned, "; "))
	}
	whole := b.stage("whole", "stage the rows", c.query, inserted)
	b.complete(c, whole)
	b.add(Step{Purpose: "empty the table", SQL: "truncate " + b.target.SQL(), Destroys: DropsRows, exclusive: true},
		Step{Purpose: "fill it", SQL: fmt.Sprintf("insert into %s select * from %s", b.target.SQL(), whole.SQL())})
	b.syncIndexes()
	return nil
}

// carry asks what must be done for all that stands on the table to survive its replacement by next or,
// if next is zero, its alteration.
func (b *build) carry(ctx context.Context, next dag.Relation) (warehouse.Carry, error) {
	carrier, ok := b.Conn.(warehouse.Carrier)
	if !ok || b.table == nil {
		return warehouse.Carry{}, nil
	}
	return carrier.Carry(ctx, warehouse.Change{
		Old: b.table, New: next, Kind: b.kind, Columns: b.columns, Hooked: len(b.Model.Post) > 0,
		Contracted: b.Model.Config.Contract && b.kind == dag.Table,
		Rebuilt:    func(relation dag.Relation) bool { return b.Site.rebuilt[relation] },
	})
}

func (b *build) addSQL(purpose string, statements []string) {
	for _, sql := range statements {
		b.add(Step{Purpose: purpose, SQL: sql})
	}
}

func (b *build) addDependents(carry warehouse.Carry, purpose string, statements []string) {
	why := ""
	if len(carry.Dependents) > 0 {
		why = fmt.Sprintf("%s was left as it was, because the change does not suit what depends on it (%s); drop that, or, if it is a model, select it too with %s+",
			b.target, strings.Join(carry.Dependents, ", "), b.Model.Name)
	}
	for _, sql := range statements {
		b.add(Step{Purpose: purpose, SQL: sql, exclusive: true, explains: why})
	}
}
