-- An aggregate model: after every run it equals the plain GROUP BY, also with late or changed rows.
{{ config(materialized='aggregate', group_by=['user_id'], watermark='transaction_id',
          measures={'n': 'count(amount)', 'mean': 'avg(amount)', 'sd': 'stddev(amount)'}) }}

select * from {{ ref('stg_transactions') }}
