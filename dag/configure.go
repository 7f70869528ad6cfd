package dag

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// ConfigKeys lists the settings that Configure reads, in snake_case.
func ConfigKeys() []string { return slices.Sorted(maps.Keys(setters)) }

// Configure applies one setting, named in snake_case (nested keys too) and valued as in Fields.
// known is false for a key that is not in ConfigKeys; a nil value changes nothing.
// The error says what the value should be, for the front end to place and to prefix with the key as
// the user spelled it.
func (m *Model) Configure(key string, value any) (known bool, err error) {
	set, known := setters[key]
	if !known || value == nil {
		return known, nil
	}
	return true, set(m, value)
}

// OnlyKind is the one kind for which a setting means anything, or empty if there are several.
func OnlyKind(key string) Kind {
	switch key {
	case "incremental_strategy", "merge_update_columns", "merge_exclude_columns", "incremental_predicates", "update_partition_filter",
		"batch_size", "begin", "concurrent_batches":
		return Incremental
	case "strategy", "updated_at", "check_cols", "hard_deletes", "invalidate_hard_deletes", "dbt_valid_to_current", "snapshot_meta_column_names":
		return Snapshot
	case "group_by", "watermark", "measures", "append_only":
		return Aggregate
	case "delimiter", "quote_columns", "column_types", "csv":
		return Seed
	}
	return ""
}

var setters = map[string]func(*Model, any) error{
	"protected":    func(m *Model, v any) error { return setSwitch(&m.Config.Protected, v) },
	"full_refresh": func(m *Model, v any) error { return setSwitch(&m.Config.FullRefresh, v) },

	"incremental_strategy": func(m *Model, v any) error {
		if v == "default" {
			return nil
		}
		return setChoice(&m.Config.Strategy, v, Append, Merge, DeleteInsert, Microbatch)
	},
	"unique_key":              func(m *Model, v any) error { return setTexts(&m.Config.UniqueKey, v) },
	"merge_update_columns":    func(m *Model, v any) error { return setTexts(&m.Config.MergeColumns, v) },
	"merge_exclude_columns":   func(m *Model, v any) error { return setTexts(&m.Config.MergeExcept, v) },
	"incremental_predicates":  func(m *Model, v any) error { return setTexts(&m.Config.Predicates, v) },
	"update_partition_filter": func(m *Model, v any) error { return setText(&m.Config.TargetFilter, v) },
	"on_schema_change": func(m *Model, v any) error {
		if text, ok := v.(string); ok && strings.EqualFold(text, "synchronize") {
			v = string(SyncColumns)
		}
		return setChoice(&m.Config.SchemaChange, v, IgnoreChange, FailOnChange, AppendColumns, ExtendColumns, SyncColumns)
	},

	"event_time":         func(m *Model, v any) error { return setText(&m.Config.EventTime, v) },
	"batch_size":         func(m *Model, v any) error { return setChoice(&m.Config.Windows.Size, v, Hour, Day, Month, Year) },
	"begin":              setBegin,
	"lookback":           setLookback,
	"concurrent_batches": func(m *Model, v any) error { return setSwitch(&m.Config.Windows.Concurrent, v) },

	"strategy":   func(m *Model, v any) error { return setChoice(&m.Config.Snapshot.Strategy, v, ByTimestamp, ByCheck) },
	"updated_at": func(m *Model, v any) error { return setText(&m.Config.Snapshot.UpdatedAt, v) },
	"check_cols": func(m *Model, v any) error {
		if m.Config.Snapshot.CheckAll = v == "all"; m.Config.Snapshot.CheckAll {
			return nil
		}
		return setTexts(&m.Config.Snapshot.CheckColumns, v)
	},
	"hard_deletes": func(m *Model, v any) error {
		return setChoice(&m.Config.Snapshot.HardDeletes, v, IgnoreDeletes, InvalidateDeletes, RecordDeletes)
	},
	"invalidate_hard_deletes":    setInvalidateDeletes,
	"dbt_valid_to_current":       func(m *Model, v any) error { return setText(&m.Config.Snapshot.CurrentValidTo, v) },
	"snapshot_meta_column_names": setMetaColumns,

	"group_by":    func(m *Model, v any) error { return setTexts(&m.Config.Aggregate.GroupBy, v) },
	"watermark":   func(m *Model, v any) error { return setText(&m.Config.Aggregate.Watermark, v) },
	"measures":    setMeasures,
	"append_only": func(m *Model, v any) error { return setBool(&m.Config.Aggregate.AppendOnly, v) },

	"indexes":      setIndexes,
	"partition_by": setPartitioning,
	"cluster_by":   addClustering,
	"sort":         addClustering,
	"sort_keys":    addClustering,
	"dist":         addDistribution,
	"dist_key":     addDistribution,
	"unlogged":     func(m *Model, v any) error { return setBool(&m.Config.Layout.Unlogged, v) },
	"grants":       setGrants,

	"delimiter":     func(m *Model, v any) error { return setText(&m.Config.Seed.Delimiter, v) },
	"quote_columns": func(m *Model, v any) error { return setSwitch(&m.Config.Seed.QuoteColumns, v) },
	"column_types":  setColumnTypes,
	"csv":           func(m *Model, v any) (err error) { m.Config.Seed.Options, err = AsFields(v); return err },
}

func setBegin(m *Model, v any) (err error) {
	var text string
	if err := setText(&text, v); err != nil {
		return err
	}
	begin, err := ParseTime(text, time.UTC)
	m.Config.Windows.Begin = time.Date(begin.Year(), begin.Month(), begin.Day(), begin.Hour(), begin.Minute(), begin.Second(), 0, time.UTC)
	return err
}

// setLookback keeps the text, whose meaning depends on the kind: a number of windows, or an aggregate's
// distance. NewGraph reads it.
func setLookback(m *Model, v any) error {
	switch v.(type) {
	case string, int64:
		m.Config.Aggregate.Lookback = fmt.Sprint(v)
		return nil
	}
	return WrongType("a whole number or a duration", v)
}

func setInvalidateDeletes(m *Model, v any) error {
	var on bool
	err := setBool(&on, v)
	if on && m.Config.Snapshot.HardDeletes == "" {
		m.Config.Snapshot.HardDeletes = InvalidateDeletes
	}
	return err
}

func setMetaColumns(m *Model, v any) error {
	meta := &m.Config.Snapshot.Meta
	text := func(to *string) func(any) error { return func(v any) error { return setText(to, v) } }
	return setFields(v, map[string]func(any) error{
		"dbt_scd_id": text(&meta.ID), "dbt_updated_at": text(&meta.UpdatedAt), "dbt_valid_from": text(&meta.ValidFrom),
		"dbt_valid_to": text(&meta.ValidTo), "dbt_is_deleted": text(&meta.IsDeleted),
	})
}

func setColumnTypes(m *Model, v any) error {
	fields, err := AsFields(v)
	m.Config.Seed.ColumnTypes = make(map[string]string, len(fields))
	for _, f := range fields {
		var sqlType string
		err = errors.Join(err, setText(&sqlType, f.Value))
		m.Config.Seed.ColumnTypes[f.Key] = sqlType
	}
	return err
}

func setGrants(m *Model, v any) error {
	fields, err := AsFields(v)
	m.Config.Grants = nil
	for _, f := range fields {
		grant := Grant{Privilege: strings.ToLower(strings.TrimPrefix(f.Key, "+"))}
		if strings.Trim(grant.Privilege, "abcdefghijklmnopqrstuvwxyz ") != "" {
			return fmt.Errorf("%q is not a privilege", f.Key)
		}
		if f.Value != nil {
			err = errors.Join(err, setTexts(&grant.To, f.Value))
		}
		m.Config.Grants = append(m.Config.Grants, grant)
	}
	return err
}
