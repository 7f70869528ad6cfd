package materialize

import (
	"context"
	"fmt"
	"slices"

	"orchestrator/dag"
	"orchestrator/runner/warehouse"
)

// describeRelation adds the steps that set the relation's grants and comments.
func (b *build) describeRelation(ctx context.Context) error {
	m := b.Model
	if m.Config.CommentRelation && m.Description != "" {
		b.add(Step{Purpose: "describe it", SQL: fmt.Sprintf("comment on %s %s is %s", warehouse.Keyword(b.kind), b.target.SQL(), dag.Literal(m.Description))})
	}
	for _, documented := range m.Columns {
		if column, found := findColumn(b.columns, documented.Name); found && m.Config.CommentColumns && documented.Description != "" {
			b.add(Step{Purpose: "describe a column",
				SQL: fmt.Sprintf("comment on column %s.%s is %s", b.target.SQL(), dag.Quote(column.Name), dag.Literal(documented.Description))})
		}
	}
	return b.grant(ctx)
}

// grant gives each listed privilege to exactly the listed roles.
func (b *build) grant(ctx context.Context) (err error) {
	grants := b.Model.Config.Grants
	if len(grants) == 0 {
		return nil
	}
	granter, ok := b.Conn.(warehouse.Granter)
	if !ok {
		b.note("grants have no effect here")
		return nil
	}
	var held map[string][]string
	if b.table == nil { // It may be born with privileges.
		if err := b.run(ctx); err != nil {
			return err
		}
	}
	if b.table != nil || !b.DryRun {
		if held, err = granter.Grantees(ctx, b.target); err != nil {
			return err
		}
	}
	for _, grant := range grants {
		wanted := each(grant.To, granter.Role)
		for _, role := range held[grant.Privilege] {
			if !slices.Contains(wanted, role) {
				b.add(Step{Purpose: "revoke", SQL: fmt.Sprintf("revoke %s on %s from %s", grant.Privilege, b.target.SQL(), role)})
			}
		}
		for _, role := range wanted {
			if !slices.Contains(held[grant.Privilege], role) {
				b.add(Step{Purpose: "grant", SQL: fmt.Sprintf("grant %s on %s to %s", grant.Privilege, b.target.SQL(), role)})
			}
		}
	}
	return nil
}
