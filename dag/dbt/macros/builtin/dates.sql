{# Dates and times. Each result has the type that dbt's adapter for the engine gives. #}

{% macro default__current_timestamp() %}current_timestamp{% endmacro %}
{% macro postgres__current_timestamp() %}now(){% endmacro %}
{% macro duckdb__current_timestamp() %}now(){% endmacro %}
{% macro default__current_timestamp_backcompat() %}cast(current_timestamp as timestamp){% endmacro %}
{% macro default__current_timestamp_in_utc_backcompat() %}cast(current_timestamp at time zone 'UTC' as timestamp){% endmacro %}
{% macro default__snapshot_get_time() %}cast({{ dbt.current_timestamp() }} as timestamp){% endmacro %}
{% macro default__snapshot_string_as_time(timestamp) %}timestamp '{{ timestamp }}'{% endmacro %}

{% macro default__date(year, month, day) %}date '{{ modules.datetime.date(year, month, day) }}'{% endmacro %}
{% macro default__date_trunc(datepart, date) %}date_trunc('{{ datepart }}', {{ date }}){% endmacro %}

{% macro default__dateadd(datepart, interval, from_date_or_timestamp) -%}
dateadd({{ datepart }}, {{ interval }}, {{ from_date_or_timestamp }})
{%- endmacro %}
{% macro postgres__dateadd(datepart, interval, from_date_or_timestamp) -%}
{{ from_date_or_timestamp }} + (interval '{{ '3 month' if datepart | lower == 'quarter' else '1 ' ~ datepart }}' * ({{ interval }}))
{%- endmacro %}
{% macro duckdb__dateadd(datepart, interval, from_date_or_timestamp) -%}
({{ from_date_or_timestamp }} + interval '1 {{ datepart }}' * cast({{ interval }} as bigint))
{%- endmacro %}
{% macro trino__dateadd(datepart, interval, from_date_or_timestamp) -%}
date_add('{{ datepart }}', {{ interval }}, {{ from_date_or_timestamp }})
{%- endmacro %}

{# datediff counts the boundaries of the part that lie between two times. #}
{% macro default__datediff(first_date, second_date, datepart) -%}
datediff({{ datepart }}, {{ first_date }}, {{ second_date }})
{%- endmacro %}

{% macro _sunday_of(date) %}(cast({{ date }} as date) - cast(date_part('dow', cast({{ date }} as date)) as integer)){% endmacro %}

{% macro postgres__datediff(first_date, second_date, datepart) -%}
  {%- set part = datepart | lower -%}
  {%- set per_year = {'year': 1, 'quarter': 4, 'month': 12} -%}
  {%- set per_hour = {'hour': 1, 'minute': 60, 'second': 3600, 'millisecond': 3600000, 'microsecond': 3600000000} -%}
  {%- set a, b = 'cast(' ~ first_date ~ ' as timestamp)', 'cast(' ~ second_date ~ ' as timestamp)' -%}
  {%- if part == 'day' -%}
    (cast({{ second_date }} as date) - cast({{ first_date }} as date))
  {%- elif part == 'week' -%}
    (({{ dbt._sunday_of(second_date) }} - {{ dbt._sunday_of(first_date) }}) / 7)
  {%- elif part in per_year -%}
    ((date_part('year', {{ b }}) - date_part('year', {{ a }}))
    {%- if part != 'year' %} * {{ per_year[part] }} + date_part('{{ part }}', {{ b }}) - date_part('{{ part }}', {{ a }}){% endif %})
  {%- elif part in per_hour -%}
    cast(round(extract(epoch from date_trunc('{{ part }}', {{ b }}) - date_trunc('{{ part }}', {{ a }})) * {{ per_hour[part] }} / 3600) as double precision)
  {%- else -%}
    {{ exceptions.raise_compiler_error('datediff has no date part ' ~ datepart ~ ' on PostgreSQL') }}
  {%- endif -%}
{%- endmacro %}

{% macro duckdb__datediff(first_date, second_date, datepart) -%}
  {%- if datepart | lower == 'week' -%}
    (({{ dbt._sunday_of(second_date) }} - {{ dbt._sunday_of(first_date) }}) // 7)
  {%- else -%}
    date_diff('{{ datepart }}', cast({{ first_date }} as timestamp), cast({{ second_date }} as timestamp))
  {%- endif -%}
{%- endmacro %}

{% macro trino__datediff(first_date, second_date, datepart) -%}
date_diff('{{ datepart }}', date_trunc('{{ datepart }}', cast({{ first_date }} as timestamp)), date_trunc('{{ datepart }}', cast({{ second_date }} as timestamp)))
{%- endmacro %}

{% macro default__last_day(date, datepart) %}{{ dbt.default_last_day(date, datepart) }}{% endmacro %}
{% macro default_last_day(date, datepart) -%}
  {%- set next_start = dbt.dateadd(datepart, 1, dbt.date_trunc(datepart, date)) -%}
  cast({{ dbt.dateadd('day', -1, next_start) }} as date)
{%- endmacro %}

{% macro default__get_intervals_between(start_date, end_date, datepart) %}
  {{ return(run_query('select ' ~ dbt.datediff(start_date, end_date, datepart)).rows[0][0] | int if execute else 1) }}
{% endmacro %}

{% macro default__date_spine(datepart, start_date, end_date) -%}
  {%- set start = 'cast(' ~ start_date ~ ' as date)' if target.type == 'trino' else start_date -%}
select * from (
  select {{ dbt.dateadd(datepart, 'cast(generated_number as bigint) - 1', start) }} as date_{{ datepart }}
  from ({{ dbt.generate_series(dbt.get_intervals_between(start_date, end_date, datepart)) }}) as numbers
) as spine
where date_{{ datepart }} <= {{ 'cast(' ~ end_date ~ ' as date)' if target.type == 'trino' else end_date }}
{%- endmacro %}

{% macro py_current_timestring() %}{{ return(modules.datetime.datetime.now().strftime('%Y%m%d%H%M%S%f')) }}{% endmacro %}
{% macro convert_datetime(date_str, date_fmt) %}{{ return(modules.datetime.datetime.strptime(date_str | string, date_fmt)) }}{% endmacro %}

{% macro dates_in_range(start_date_str, end_date_str=none, in_fmt='%Y%m%d', out_fmt='%Y%m%d') %}
  {% set first = convert_datetime(start_date_str, in_fmt) %}
  {% set days = (convert_datetime(end_date_str or start_date_str, in_fmt) - first).days %}
  {% if days < 0 %}{{ exceptions.raise_compiler_error('dates_in_range: ' ~ start_date_str ~ ' is after ' ~ end_date_str) }}{% endif %}
  {% set dates = [] %}
  {% for offset in range(days + 1) %}
    {% set day = first + modules.datetime.timedelta(days=offset) %}
    {% do dates.append(day.strftime(out_fmt) if out_fmt else day) %}
  {% endfor %}
  {{ return(dates) }}
{% endmacro %}

{% macro partition_range(raw_partition_date, date_fmt='%Y%m%d') %}
  {{ return(dates_in_range(*(raw_partition_date | string).split(','), in_fmt=date_fmt)) }}
{% endmacro %}
