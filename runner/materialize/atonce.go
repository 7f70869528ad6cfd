package materialize

import (
	"cmp"
	"fmt"
	"strings"
)

// applyAtOnce feeds one MERGE the source once for each edit and once more for the inserts. Each copy is
// tagged, and a row of the table matches only the tag of the edit that it falls under. That is written as
// an equality, since a join with none to hash on would compare every pair of rows.
func (b *build) applyAtOnce(c change, counts []counter) {
	const tag = "_orchestrator_part"
	source, loss := c.source.SQL()+" as s", NoLoss
	match, inserts := c.jointMatch, "0"
	if len(c.edits) == 1 {
		match = and(c.edits[0].match, c.edits[0].where) // Said again on its own, the limit prunes partitions.
		if c.edits[0].match == "" {
			inserts = "cast(-1000 * random() as integer)" // The tag is the join's whole key, and one value would fill one worker.
		}
	}
	parts := []string{fmt.Sprintf("select %s as %s, 1 as _orchestrator_n, s.* from %s%s", inserts, tag, source, where(c.insertIf))}
	// A planner would take a plain "true" out of the join's key, and pair the inserts' copies too.
	always := fmt.Sprintf("%s.%s is null or %[1]s.%[2]s is not null", dest, c.columns[0])
	var tags, actions []string
	for i, e := range c.edits {
		part := fmt.Sprintf("select %d, 1, s.* from %s%s", i+1, source, where(e.from))
		if e.match == "" {
			part = fmt.Sprintf("select %d, 1, s.* from (values 1) as one (n) left join (select * from %s limit 0) as s on true", i+1, c.source.SQL())
		} else if e.identity != "" {
			part = fmt.Sprintf("select * from (select %d as %s, row_number() over (partition by %s) as _orchestrator_n, s.* from %s%s) as s where _orchestrator_n = 1",
				i+1, tag, e.identity, source, where(e.from))
		}
		action := "delete"
		if e.assignments != nil {
			action = "update set " + strings.Join(e.assignments, ", ")
		}
		parts, tags = append(parts, part), append(tags, fmt.Sprintf("when %s then %d", cmp.Or(e.where, always), i+1))
		actions, loss = append(actions, fmt.Sprintf("when matched and s.%s = %d then %s", tag, i+1, action)), max(loss, e.loss)
	}
	if counts != nil {
		b.add(Step{Purpose: "count the new rows", SQL: "select count(*) from " + source + where(c.insertIf), counts: counts})
	}
	b.write(Step{Purpose: c.edits[0].purpose + " and insert the new rows", Destroys: loss, SQL: fmt.Sprintf(`merge into %s as %s
using (
%s
) as s
on s.%s = case %s end
  and %s
%s
when not matched and s.%[4]s <= 0 then insert (%[8]s) values (%[9]s)`,
		b.target.SQL(), dest, strings.Join(parts, "\nunion all "), tag, strings.Join(tags, " "), match,
		strings.Join(actions, "\n"), strings.Join(c.columns, ", "), strings.Join(c.values, ", "))})
}
