package materialize

import (
	"context"
	"fmt"
	"strings"

	"orchestrator/dag"
)

// checkHistory checks that each key of a snapshot has at most one open version, and ranges that start,
// run forwards and do not overlap. A gap between two versions is a deletion, and is allowed.
func (v *verification) checkHistory(ctx context.Context) error {
	h := changeHistory{build: v.build, config: v.Model.Config.Snapshot}
	meta, err := h.findMeta(&shape{})
	if err != nil {
		return err
	}
	k, err := v.key(v.table.Columns)
	if err != nil {
		return err
	}
	t, open := qualified("t"), "coalesce("+h.isOpen("t", meta)+", false)"
	var keys, aliases []string
	for i, e := range k {
		aliases = append(aliases, fmt.Sprint("k", i+1))
		keys = append(keys, e.on(t)+" as "+aliases[i])
	}
	earlier := fmt.Sprintf("(partition by %s order by valid_from, is_open, valid_to rows between unbounded preceding and 1 preceding)", commas(aliases))
	versions := v.stage("versions", "check each version's range", fmt.Sprintf(`select case
    when is_open and count(case when is_open then 1 end) over (partition by %[1]s) > 1 then 'open twice'
    when valid_from is null then 'no start'
    when not is_open and valid_to < valid_from then 'ends before it starts'
    when bool_or(is_open) over %[2]s or max(valid_to) over %[2]s > valid_from then 'overlaps'
  end as problem, %[1]s, valid_from, valid_to
from (select %[3]s, t.%[4]s as valid_from, t.%[5]s as valid_to, %[6]s as is_open from %[7]s as t) as t`,
		commas(aliases), earlier, commas(keys), meta.from, meta.to, open, v.target.SQL())).SQL()
	if err := v.run(ctx); err != nil {
		return err
	}
	counts, err := v.Conn.Query(ctx, "select problem, count(*) from "+versions+" group by problem order by problem", 0)
	if err != nil {
		return err
	}
	var sound int64
	for _, row := range counts.Values {
		if n := wholeNumber(row[1]); row[0] == nil {
			sound = n
		} else {
			v.fault(n, fmt.Sprintf("%s: %s", row[0], dag.Count(n, "version")))
		}
	}
	if len(v.faults) == 0 {
		v.remarks = append(v.remarks, dag.Count(sound, "version")+" with sound keys and ranges")
		return nil
	}
	shown := []string{"problem"}
	for i, e := range k {
		shown = append(shown, aliases[i]+" as "+dag.Quote(strings.Trim(e.text, `"`)))
	}
	v.result.Sample, err = v.Conn.Query(ctx, fmt.Sprintf("select %s, valid_from as %s, valid_to as %s from %s where problem is not null order by %s, valid_from limit %d",
		commas(shown), meta.from, meta.to, versions, commas(aliases), 4*sampleRows), 0)
	return err
}
