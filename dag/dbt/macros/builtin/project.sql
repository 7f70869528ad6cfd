{# Names, hooks and the state of the run. #}

{% macro default__generate_schema_name(custom_schema_name=none, node=none) -%}
  {{ target.schema if custom_schema_name is none else target.schema ~ '_' ~ custom_schema_name | trim }}
{%- endmacro %}

{% macro generate_schema_name_for_env(custom_schema_name, node) -%}
  {{ custom_schema_name | trim if target.name == 'prod' and custom_schema_name is not none else target.schema }}
{%- endmacro %}

{% macro default__generate_database_name(custom_database_name=none, node=none) -%}
  {{ target.database if custom_database_name is none else custom_database_name }}
{%- endmacro %}

{% macro default__generate_alias_name(custom_alias_name=none, node=none) -%}
  {%- if custom_alias_name %}{{ custom_alias_name | trim }}
  {%- else %}{{ node.name }}{{ '_v' ~ node.version | replace('.', '_') if node.version }}
  {%- endif -%}
{%- endmacro %}

{% macro is_incremental() %}{{ return(_is_incremental) }}{% endmacro %}

{# A model that is being added to is not being refreshed, whatever was asked for: it may be protected. #}
{% macro should_full_refresh() %}
  {% set chosen = config.get('full_refresh') %}
  {{ return(not _is_incremental and (flags.FULL_REFRESH if chosen is none else chosen)) }}
{% endmacro %}

{% macro set_sql_header(config) %}{{ config.set('sql_header', caller()) }}{% endmacro %}

{% macro make_hook_config(sql, inside_transaction) %}{{ tojson({'sql': sql, 'transaction': inside_transaction}) }}{% endmacro %}
{% macro before_begin(sql) %}{{ make_hook_config(sql, false) }}{% endmacro %}
{% macro in_transaction(sql) %}{{ make_hook_config(sql, true) }}{% endmacro %}
{% macro after_commit(sql) %}{{ make_hook_config(sql, false) }}{% endmacro %}
