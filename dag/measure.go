package dag

import "fmt"

// Measure is one aggregate column of an aggregate model.
type Measure struct {
	Name string
	SQL  string
}

func setMeasures(m *Model, v any) error {
	fields, err := mapping(v)
	if err != nil {
		return err
	}
	m.Config.Aggregate.Measures = make([]Measure, len(fields))
	for i, f := range fields {
		m.Config.Aggregate.Measures[i].Name = f.Key
		if err := setText(&m.Config.Aggregate.Measures[i].SQL, f.Value); err != nil {
			return fmt.Errorf("%s: %w", f.Key, err)
		}
	}
	return nil
}

func (m *Model) validateAggregate() *Diagnostic {
	if c := m.Config.Aggregate; c.Watermark == "" || len(c.Measures) == 0 {
		return Errorf(m.Pos, "aggregate model %s needs a watermark and measures", m.Name).
			WithHint("for example watermark='paid_at', measures={'n': 'count(*)'}")
	}
	return nil
}
