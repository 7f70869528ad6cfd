-- Rows that dbt Core 1.11.7 wrote on PostgreSQL. On DuckDB it wrote the same columns and types.

create table $s.by_check (
  id integer, v text, ts timestamp, dbt_scd_id text, dbt_updated_at timestamp, dbt_valid_from timestamp, dbt_valid_to timestamp, dbt_is_deleted text
);
insert into $s.by_check values
  (1, 'a', timestamp '2026-01-01 00:00:00', 'b948c867986d90a7d3d1d078ae7e239d', timestamp '2027-01-02 08:16:21.739263', timestamp '2027-01-02 08:16:21.739263', null, 'False'),
  (2, 'b', timestamp '2026-01-01 00:00:00', '599ea9137245c3271a257ed8d213f92a', timestamp '2027-01-02 08:16:21.739263', timestamp '2027-01-02 08:16:21.739263', timestamp '2027-01-02 08:16:26.348565', 'False'),
  (2, 'changed', timestamp '2026-01-02 00:00:00', '1fd522328bb3f9aa20b29e7280b8e9c2', timestamp '2027-01-02 08:16:26.348565', timestamp '2027-01-02 08:16:26.348565', null, 'False'),
  (3, 'c', timestamp '2026-01-01 00:00:00', '11cc2f7db8e21069b184771580b9d26a', timestamp '2027-01-02 08:16:21.739263', timestamp '2027-01-02 08:16:21.739263', timestamp '2027-01-02 08:16:31.747579', 'False'),
  (4, null, timestamp '2026-01-03 00:00:00', 'a970c717a93a5d7823d126fb420371cc', timestamp '2027-01-02 08:16:31.747579', timestamp '2027-01-02 08:16:31.747579', null, 'False'),
  (3, 'c', timestamp '2026-01-01 00:00:00', '93dd699b53aef3cd75118b1c9c684dd2', timestamp '2027-01-02 08:16:31.747579', timestamp '2027-01-02 08:16:31.747579', null, 'True');

create table $s.by_time (
  id integer, v text, ts timestamp, dbt_scd_id text, dbt_updated_at timestamp, dbt_valid_from timestamp, dbt_valid_to timestamp
);
insert into $s.by_time values
  (1, 'a', timestamp '2026-01-01 00:00:00', '53f6e6a23dae12b0512ebdf6d433712c', timestamp '2026-01-01 00:00:00', timestamp '2026-01-01 00:00:00', null),
  (2, 'b', timestamp '2026-01-01 00:00:00', '7dd44d76bed60acec6c3e3b8be6d56cd', timestamp '2026-01-01 00:00:00', timestamp '2026-01-01 00:00:00', timestamp '2026-01-02 00:00:00'),
  (2, 'changed', timestamp '2026-01-02 00:00:00', '3aa9c28779c786db80b50c52465dc61a', timestamp '2026-01-02 00:00:00', timestamp '2026-01-02 00:00:00', null),
  (3, 'c', timestamp '2026-01-01 00:00:00', 'cb8aa796c69bbe53558c8f5a29a8b108', timestamp '2026-01-01 00:00:00', timestamp '2026-01-01 00:00:00', timestamp '2027-01-02 08:16:32.062922'),
  (4, null, timestamp '2026-01-03 00:00:00', '553d27629dcae0b5d3df8fe45f6bce64', timestamp '2026-01-03 00:00:00', timestamp '2026-01-03 00:00:00', null);
