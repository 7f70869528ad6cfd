select
  id as transaction_id,
  user_id,
  cast(cents as double precision) / 100 as amount,
  paid_at
from {{ ref('raw_transactions') }}
