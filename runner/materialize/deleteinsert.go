package materialize

import (
	"context"

	"orchestrator/dag"
)

// deleteInsert replaces all rows of each key that the batch has. A key may repeat on either side: the
// delete is a semi-join, so that costs no more than its rows.
func (b *build) deleteInsert(ctx context.Context, s shape, k key, batch dag.Relation) error {
	onTable, onBoth := b.predicates()
	source, values := s.source("s"), s.values("s")
	if onTable != "" && onBoth == "" && !b.traits.Transactions {
		// In a MERGE both sides are in scope, and a bare name in the predicate would be ambiguous.
		batch = b.stage("numbered", "rename the batch's columns", "select "+s.numberedValues("s")+" from "+batch.SQL()+" as s")
		source = s.numbered("s")
		values = each(columnNames(s.batch()), source)
	} else {
		b.analyze(batch, k.columns())
	}
	defer b.preferLookups()()
	same, err := b.byKey(ctx, k, batch, source)
	if err != nil {
		return err
	}
	b.apply(change{
		source: batch, columns: s.names(), values: values, counts: true,
		edits: []edit{{
			purpose: "delete the rows of the batch's keys", loss: ReplacesRows,
			match: and(same(s.target(dest), source), onBoth), identity: k.on(source), where: onTable,
		}},
	})
	return nil
}
