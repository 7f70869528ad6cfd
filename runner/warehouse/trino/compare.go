package trino

import "orchestrator/runner/warehouse"

// Hash implements warehouse.Comparer. It is a decimal because a sum of bigints would overflow.
func (dialect) Hash(values []warehouse.Value, _ bool) string {
	text := warehouse.JoinValues(values, " || ',' || ", func(_ int, v warehouse.Value) string {
		switch v.Type.Class {
		case warehouse.Timestamp: // Its text shows its precision, which is not the same in a query and in a table.
			v.SQL = "cast(" + v.SQL + " as timestamp(6))"
		case warehouse.TimestampTZ:
			v.SQL = "cast(at_timezone(" + v.SQL + ", 'UTC') as timestamp(6))"
		case warehouse.Other: // No function gives the text of binary and nested values. This is what checksum() sums.
			v.SQL = `"$operator$xx_hash_64"(` + v.SQL + ")"
		default:
		}
		return "coalesce('=' || replace(cast(" + v.SQL + " as varchar), ',', ',,'), '')"
	})
	return "cast(from_big_endian_64(xxhash64(to_utf8(" + text + "))) as decimal(19,0))"
}
