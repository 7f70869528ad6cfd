-- Adds snapshot_date and captures once a day, however often it runs. Like every snapshot it is protected.
{{ config(materialized='daily_snapshot') }}

select customer_id, plan from {{ ref('raw_customers') }}
