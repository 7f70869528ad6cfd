{# The four generic tests. Their columns are dbt's, since stored failures and fail_calc read them. #}

{% macro default__test_not_null(model, column_name) -%}
select {{ '*' if should_store_failures() else column_name }}
from {{ model }}
where {{ column_name }} is null
{%- endmacro %}

{% macro default__test_unique(model, column_name) -%}
select {{ column_name }} as unique_field, count(*) as n_records
from {{ model }}
where {{ column_name }} is not null
group by 1
having count(*) > 1
{%- endmacro %}

{% macro default__test_accepted_values(model, column_name, values, quote=true) -%}
select {{ column_name }} as value_field, count(*) as n_records
from {{ model }}
where ({{ column_name }}) not in (
  {%- for value in values %}{{ "'" ~ value ~ "'" if quote else value }}{{ ', ' if not loop.last }}{% endfor -%}
)
group by 1
{%- endmacro %}

{% macro default__test_relationships(model, column_name, to, field) -%}
select from_field
from (select {{ column_name }} as from_field from {{ model }}) as child
where from_field is not null
  and not exists (select 1 from (select {{ field }} as to_field from {{ to }}) as parent where to_field = from_field)
{%- endmacro %}

{% macro default__get_where_subquery(relation) %}
  {% set condition = config.get('where') %}
  {{ return('(select * from ' ~ relation ~ ' where ' ~ condition ~ '\n) dbt_subquery' if condition else relation) }}
{% endmacro %}

{% macro should_store_failures() %}
  {% set chosen = config.get('store_failures') %}
  {{ return(flags.STORE_FAILURES if chosen is none else chosen) }}
{% endmacro %}
