select snapshot_date, plan, count(*) as customers, sum(monthly_price) as monthly_revenue
from {{ ref('customers_daily') }}
join {{ ref('plans') }} using (plan)
group by snapshot_date, plan
