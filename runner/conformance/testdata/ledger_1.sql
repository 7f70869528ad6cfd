create table $s._orchestrator_ledger (relation varchar, entry varchar, item varchar, detail varchar);
insert into $s._orchestrator_ledger values
  ('', 'format', '', '1'),
  ('"$s"."windowed"', 'windowed', '', ''),
  ('"$s"."windowed"', 'window', '2026-03-05T00:00:00Z', '2026-03-06T00:00:00Z'),
  ('"$s"."windowed"', 'window', '2026-03-06T00:00:00Z', '2026-03-07T00:00:00Z'),
  ('"$s"."windowed"', 'window', '2026-03-08T00:00:00Z', '2026-03-10T00:00:00Z'),
  ('"$s"."days"', 'protected', '', 'daily_snapshot'),
  ('"$s"."days"', 'capture', '2026-03-10', ''),
  ('"$s"."kept"', 'protected', '', 'incremental'),
  ('"$s"."gone"', 'protected', '', 'incremental');

create table $s.windowed (id integer, v varchar, ts date);
insert into $s.windowed values (1, 'old', date '2026-03-06'), (3, 'old', date '2026-03-08');
create table $s.days (snapshot_date date, id integer, v varchar, ts date);
create table $s.kept (id integer, v varchar, ts date);
