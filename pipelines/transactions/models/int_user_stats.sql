-- Count, mean and standard deviation, merged by hand. This is right only while transactions arrive in
-- the order of their ids and never change; user_stats.sql gives the same figures without either condition.
-- depends_on: {{ ref('stg_transactions') }}
{{ config(materialized='incremental', incremental_strategy='merge', unique_key='user_id') }}

-- A part is some of a user's transactions, with their squared distances from the part's own mean.
with parts as (
  select
    user_id,
    count(amount) as n,
    avg(amount) as mean,
    var_pop(amount) * count(amount) as squares,
    max(transaction_id) as last_id
  from {{ ref('stg_transactions') }}
  {% if is_incremental() %}
  where transaction_id > (select max(last_id) from {{ this }})
  {% endif %}
  group by user_id

  {% if is_incremental() %}
  union all
  select user_id, n, mean, coalesce(sd * sd, 0) * (n - 1), last_id
  from {{ this }}
  {% endif %}
),

centred as (
  select *, sum(n * mean) over (partition by user_id) / sum(n) over (partition by user_id) as user_mean
  from parts
)

select
  user_id,
  cast(sum(n) as bigint) as n,
  max(user_mean) as mean,
  sqrt(sum(squares + n * power(mean - user_mean, 2)) / nullif(sum(n) - 1, 0)) as sd,
  max(last_id) as last_id
from centred
group by user_id
