package materialize

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"strconv"
	"time"

	"orchestrator/dag"
	"orchestrator/runner/warehouse"
)

// watermark is the column that orders an aggregate's rows. Its values, called bounds, are held as the
// warehouse's text for them, and are empty where there is none.
type watermark struct {
	dag.TypedColumn
	isTime bool
	// lookback is SQL to subtract from a value, and text the warehouse's name for that type.
	lookback, text string
}

func (b *build) watermark(columns []dag.TypedColumn) (watermark, error) {
	c, m := b.Model.Config.Aggregate, b.Model
	column, err := b.needColumn(columns, "watermark", c.Watermark)
	if err != nil {
		return watermark{}, err
	}
	t := warehouse.ParseType(column.Type)
	w := watermark{TypedColumn: column, isTime: t.IsTime(), text: b.dialect.TypeName(warehouse.Type{Class: warehouse.Text})}
	if !w.isTime && t.Class != warehouse.Integer && t.Class != warehouse.Decimal {
		return w, dag.Errorf(m.Pos, "the watermark of %s is %s, not a timestamp, date or integer", m.Name, column.Type).WithHint("cast it in the query")
	}
	if !w.isTime {
		steps, err := strconv.ParseUint(cmp.Or(c.Lookback, "0"), 10, 63)
		if w.lookback = strconv.FormatUint(steps, 10); err != nil {
			return w, dag.Errorf(m.Pos, "the watermark of %s is a number, but its lookback is %s", m.Name, c.Lookback).
				WithHint("lookback=1000 allows rows up to 1000 below the highest watermark")
		}
		return w, nil
	}
	const day = 24 * time.Hour
	length, err := dag.ParseDuration(cmp.Or(c.Lookback, "1d"))
	if err != nil {
		return w, dag.Errorf(m.Pos, "the watermark of %s is %s, so its lookback needs a unit", m.Name, column.Type).WithHint("for example lookback='%sd'", c.Lookback)
	}
	if w.lookback = fmt.Sprintf("interval '%d' second", (length+time.Second-1)/time.Second); t.Class == warehouse.Date {
		w.lookback = fmt.Sprintf("interval '%d' day", (length+day-1)/day)
	}
	return w, nil
}

// literal spells a bound so that an index on the column can serve a comparison with it.
func (w watermark) literal(bound string) string {
	if number, ok := new(big.Int).SetString(bound, 10); ok && !w.isTime {
		return number.String()
	}
	return fmt.Sprintf("cast(%s as %s)", dag.Literal(bound), w.Type)
}

// bound is the SQL for a value's text.
func (w watermark) bound(sql string) string {
	if !w.isTime {
		sql = "cast(" + sql + " as decimal(38,0))"
	}
	return "cast(" + sql + " as " + w.text + ")"
}

func boundOf(value any) string {
	text, _ := value.(string)
	return text
}

// sealed is the condition that a row is below a cut, and open its opposite.
func (w watermark) sealed(cut string) string {
	if cut == "" {
		return "false"
	}
	return "w < " + w.literal(cut)
}

func (w watermark) open(cut string) string {
	if cut == "" {
		return "true"
	}
	return "(w >= " + w.literal(cut) + " or w is null)"
}

// upTo is the condition that a row is not beyond a top. It is never NULL.
func (w watermark) upTo(top string) string {
	if top == "" {
		return "w is null"
	}
	return "(w <= " + w.literal(top) + " or w is null)"
}

// moveCut sets the next top, and the cut to the lookback before it. The cut never goes back. Nor does it
// follow a time in the future, or a lone number far above the rest: one slip would make every later row late.
func (a *aggregation) moveCut(ctx context.Context, rows string) error {
	w, later, old := a.mark, "true", "null"
	if a.next.Cut != "" {
		old = w.literal(a.next.Cut)
		later = "cut > " + old
	}
	bounds := fmt.Sprintf(`select top, case when top - second > greatest(abs(second), %[1]d) then second else top end - %[2]s as cut
from (
  select cast(max(w) as decimal(38,0)) as top, cast(coalesce(max(w) filter (where w < highest), %[4]s) as decimal(38,0)) as second
  from %[3]s cross join (select max(w) as highest from %[3]s) as h
) as h`, farJump, w.lookback, rows, old)
	if w.isTime {
		bounds = fmt.Sprintf("select max(w) as top, cast(max(w) filter (where w <= %s) - %s as %s) as cut from %s", a.scope.Engine.Timestamp(a.scope.Time), w.lookback, w.Type, rows)
	}
	row, err := a.ask(ctx, "find the new cut", []string{w.bound("top"), fmt.Sprintf("case when %s then %s end", later, w.bound("cut"))}, "("+bounds+") as bounds")
	if err == nil {
		a.next.Top, a.next.Cut = boundOf(row[0]), cmp.Or(boundOf(row[1]), a.next.Cut)
	}
	return err
}

// farJump is the least by which a number must exceed the next highest, besides doubling it, to be doubted.
const farJump = 100_000
