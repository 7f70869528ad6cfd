-- A test passes when it finds no rows: here, no user on whom the two models differ.
select user_id
from {{ ref('int_user_stats') }} as by_hand
full join {{ ref('user_stats') }} as built_in using (user_id)
where by_hand.n is distinct from built_in.n
  or abs(by_hand.mean - built_in.mean) > 1e-6
  or abs(by_hand.sd - built_in.sd) > 1e-6
