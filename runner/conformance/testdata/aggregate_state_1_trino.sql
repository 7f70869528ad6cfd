-- Two aggregate models as state format 1 stored them. Every later release must carry on from this: never edit it.
create schema $s;

create table $s._orchestrator_ledger as
select cast(relation as varchar) as relation, cast(entry as varchar) as entry, cast(item as varchar) as item, cast(detail as varchar) as detail
from (values
  ('', 'format', '', '1'),
  ('"test_state_format_1"."kept"', 'protected', '', 'aggregate')
) as t (relation, entry, item, detail);

create table $s._orchestrator_state_219db9107a77 as
select cast(part as varchar) as part, cast(run as bigint) as run, cast(head as varchar) as head, cast(k1 as integer) as k1, cast(w as timestamp(6)) as w, cast(v1 as double) as v1, cast(v2 as double) as v2, cast(v3 as bigint) as v3, cast(f as decimal(19,0)) as f, cast(n as bigint) as n, cast(p1 as bigint) as p1, cast(p2 as double) as p2, cast(p3 as double) as p3, cast(p4 as double) as p4, cast(p5 as bigint) as p5, cast(p6 as double) as p6, cast(p7 as double) as p7, cast(p8 as bigint) as p8, cast(p9 as double) as p9, cast(p10 as double) as p10
from (values
  ('touched', null, null, '1', '2026-02-01 00:00:00.000000', null, null, null, null, null, null, null, null, null, null, null, null, null, null, null),
  ('head', '2', '{"format":1,"run":2,"query":"60363e4c0fcae58e82f62bcd","meaning":"63b15aaf95d056d18d11a21c","finish":"dd96056dd6af75e60bf60cd7","lookback":"interval ''86400'' second","cut":"2026-01-31 00:00:00.000000","top":"2026-02-01 00:00:00.000000","sealed":{"rows":3,"hash":"-7646736689473313563"},"open":{"rows":1,"hash":"287889950953156202"},"table":{"rows":0,"hash":""},"base":3,"added":3}', null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null),
  ('touched', null, null, '1', '2026-01-05 00:00:00.000000', null, null, null, null, null, null, null, null, null, null, null, null, null, null, null),
  ('sealed', null, null, '1', null, null, null, null, null, '2', '2', '3.0E1', '1.5E1', '5.0E1', '2', '1.5E0', '5.0E-1', '2', '1.5E1', '5.0E0'),
  ('head', '1', '{"format":1,"run":1,"query":"60363e4c0fcae58e82f62bcd","meaning":"63b15aaf95d056d18d11a21c","finish":"dd96056dd6af75e60bf60cd7","lookback":"interval ''86400'' second","cut":"2026-01-04 00:00:00.000000","top":"2026-01-05 00:00:00.000000","sealed":{"rows":2,"hash":"-4907915855751658462"},"open":{"rows":1,"hash":"-2738820833721655101"},"table":{"rows":0,"hash":""},"base":0,"added":0}', null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null),
  ('sealed', null, null, '1', null, null, null, null, null, '1', '1', '3.0E1', '3.0E1', '0E0', '1', '3.0E0', '0E0', '1', '3.0E1', '0E0')
) as t (part, run, head, k1, w, v1, v2, v3, f, n, p1, p2, p3, p4, p5, p6, p7, p8, p9, p10);

create table $s._orchestrator_state_827a001890c2 as
select cast(part as varchar) as part, cast(run as bigint) as run, cast(head as varchar) as head, cast(k1 as integer) as k1, cast(w as timestamp(6)) as w, cast(v1 as double) as v1, cast(v2 as double) as v2, cast(v3 as bigint) as v3, cast(f as decimal(19,0)) as f, cast(n as bigint) as n, cast(p1 as bigint) as p1, cast(p2 as double) as p2, cast(p3 as double) as p3, cast(p4 as double) as p4, cast(p5 as bigint) as p5, cast(p6 as double) as p6, cast(p7 as double) as p7, cast(p8 as bigint) as p8, cast(p9 as double) as p9, cast(p10 as double) as p10
from (values
  ('touched', null, null, '1', '2026-02-01 00:00:00.000000', null, null, null, null, null, null, null, null, null, null, null, null, null, null, null),
  ('sealed', null, null, '1', null, null, null, null, null, '2', '2', '3.0E1', '1.5E1', '5.0E1', '2', '1.5E0', '5.0E-1', '2', '1.5E1', '5.0E0'),
  ('open', '2', null, '1', '2026-02-01 00:00:00.000000', '4.0E1', '4.0E1', '4', '-8104071796772816657', null, null, null, null, null, null, null, null, null, null, null),
  ('sealed', null, null, '1', null, null, null, null, null, '1', '1', '3.0E1', '3.0E1', '0E0', '1', '3.0E0', '0E0', '1', '3.0E1', '0E0'),
  ('seen', null, null, null, '2026-01-01 00:00:00.000000', null, null, null, '3713338639101174179', null, null, null, null, null, null, null, null, null, null, null),
  ('seen', null, null, null, '2026-01-03 00:00:00.000000', null, null, null, '-6132054512980221276', null, null, null, null, null, null, null, null, null, null, null),
  ('head', '2', '{"format":1,"run":2,"query":"60363e4c0fcae58e82f62bcd","meaning":"63b15aaf95d056d18d11a21c","finish":"dd96056dd6af75e60bf60cd7","lookback":"interval ''86400'' second","cut":"2026-01-31 00:00:00.000000","top":"2026-02-01 00:00:00.000000","sealed":{"rows":3,"hash":"2539232531612747168"},"open":{"rows":1,"hash":"-8104071796772816657"},"table":{"rows":0,"hash":""},"base":6,"added":4,"identity":[{"name":"u","type":"integer"},{"name":"ts","type":"timestamp(6)"},{"name":"x","type":"double"},{"name":"big","type":"bigint"},{"name":"d","type":"decimal(9,2)"},{"name":"b","type":"boolean"},{"name":"t","type":"varchar"},{"name":"day","type":"date"},{"name":"tz","type":"timestamp(6) with time zone"}]}', null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null),
  ('touched', null, null, '1', '2026-01-05 00:00:00.000000', null, null, null, null, null, null, null, null, null, null, null, null, null, null, null),
  ('head', '1', '{"format":1,"run":1,"query":"60363e4c0fcae58e82f62bcd","meaning":"63b15aaf95d056d18d11a21c","finish":"dd96056dd6af75e60bf60cd7","lookback":"interval ''86400'' second","cut":"2026-01-04 00:00:00.000000","top":"2026-01-05 00:00:00.000000","sealed":{"rows":2,"hash":"-2418715873879047097"},"open":{"rows":1,"hash":"4957948405491794265"},"table":{"rows":0,"hash":""},"base":0,"added":0,"identity":[{"name":"u","type":"integer"},{"name":"ts","type":"timestamp(6)"},{"name":"x","type":"double"},{"name":"big","type":"bigint"},{"name":"d","type":"decimal(9,2)"},{"name":"b","type":"boolean"},{"name":"t","type":"varchar"},{"name":"day","type":"date"},{"name":"tz","type":"timestamp(6) with time zone"}]}', null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null),
  ('seen', null, null, null, '2026-01-05 00:00:00.000000', null, null, null, '4957948405491794265', null, null, null, null, null, null, null, null, null, null, null),
  ('open', '1', null, '1', '2026-01-05 00:00:00.000000', '3.0E1', '3.0E1', '3', '4957948405491794265', null, null, null, null, null, null, null, null, null, null, null)
) as t (part, run, head, k1, w, v1, v2, v3, f, n, p1, p2, p3, p4, p5, p6, p7, p8, p9, p10);

create table $s.kept as
select cast(u as integer) as u, cast(n as bigint) as n, cast(total as double) as total, cast(mean as double) as mean, cast(sd as double) as sd, cast(slope as double) as slope
from (values
  ('1', '4', '1.0E2', '2.5E1', '1.2909944487358056E1', '1.0E1')
) as t (u, n, total, mean, sd, slope);

create table $s.m as
select cast(u as integer) as u, cast(n as bigint) as n, cast(total as double) as total, cast(mean as double) as mean, cast(sd as double) as sd, cast(slope as double) as slope
from (values
  ('1', '4', '1.0E2', '2.5E1', '1.2909944487358056E1', '1.0E1')
) as t (u, n, total, mean, sd, slope);

create table $s.src as
select cast(u as integer) as u, cast(ts as timestamp(6)) as ts, cast(x as double) as x, cast(big as bigint) as big, cast(d as decimal(9,2)) as d, cast(b as boolean) as b, cast(t as varchar) as t, cast(day as date) as day, cast(tz as timestamp(6) with time zone) as tz
from (values
  ('1', '2026-01-01 00:00:00.000000', '1.0E1', '1', '-1.50', 'true', 'a,b', null, '2026-01-01 01:02:03.000000 UTC'),
  ('1', '2026-01-03 00:00:00.000000', '2.0E1', '2', '-1.50', 'true', 'a,b', '2026-01-03', '2026-01-03 01:02:03.000000 UTC'),
  ('1', '2026-01-05 00:00:00.000000', '3.0E1', '3', '-1.50', 'true', 'a,b', null, '2026-01-05 01:02:03.000000 UTC'),
  ('1', '2026-02-01 00:00:00.000000', '4.0E1', '4', '-1.50', 'true', 'a,b', '2026-02-01', '2026-02-01 01:02:03.000000 UTC')
) as t (u, ts, x, big, d, b, t, day, tz);
