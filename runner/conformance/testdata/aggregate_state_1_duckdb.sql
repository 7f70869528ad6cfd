-- Two aggregate models as state format 1 stored them. Every later release must carry on from this: never edit it.
create schema $s;

create table $s._orchestrator_ledger (relation varchar, entry varchar, item varchar, detail varchar);
insert into $s._orchestrator_ledger values
  ('', 'format', '', '1'),
  ('"analytics"."kept"', 'protected', '', 'aggregate');

create table $s._orchestrator_state_b45403912173 (part varchar, run bigint, head varchar, k1 integer, w timestamp, v1 double, v2 double, v3 bigint, f ubigint, n bigint, p1 bigint, p2 double, p3 double, p4 double, p5 bigint, p6 double, p7 double, p8 bigint, p9 double, p10 double);
insert into $s._orchestrator_state_b45403912173 values
  ('touched', null, null, '1', '2026-02-01 00:00:00', null, null, null, null, null, null, null, null, null, null, null, null, null, null, null),
  ('open', '2', null, '1', '2026-02-01 00:00:00', '40.0', '40.0', '4', '8797199463788481878', null, null, null, null, null, null, null, null, null, null, null),
  ('seen', null, null, null, '2026-01-03 00:00:00', null, null, null, '13629214575684876496', null, null, null, null, null, null, null, null, null, null, null),
  ('seen', null, null, null, '2026-01-05 00:00:00', null, null, null, '2957672142740170018', null, null, null, null, null, null, null, null, null, null, null),
  ('sealed', null, null, '1', null, null, null, null, null, '3', '3', '60.0', '20.0', '200.0', '3', '2.0', '2.0', '3', '20.0', '20.0'),
  ('seen', null, null, null, '2026-01-01 00:00:00', null, null, null, '18272935791079274777', null, null, null, null, null, null, null, null, null, null, null),
  ('head', '2', '{"format":1,"run":2,"query":"5b202ba4d172d645649e7c4b","meaning":"71e64a0fca1e8560aed028a4","finish":"2ad4782cf7ff03bcc7118958","lookback":"interval ''86400'' second","cut":"2026-01-31 00:00:00","top":"2026-02-01 00:00:00","sealed":{"rows":3,"hash":"34859822509504321291"},"open":{"rows":1,"hash":"8797199463788481878"},"table":{"rows":1,"hash":"14469627567225093152"},"base":0,"added":0,"identity":[{"name":"u","type":"INTEGER"},{"name":"ts","type":"TIMESTAMP"},{"name":"x","type":"DOUBLE"},{"name":"big","type":"BIGINT"},{"name":"d","type":"DECIMAL(9,2)"},{"name":"b","type":"BOOLEAN"},{"name":"t","type":"VARCHAR"},{"name":"day","type":"DATE"},{"name":"tz","type":"TIMESTAMP WITH TIME ZONE"}]}', null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null);

create table $s._orchestrator_state_d929742e180c (part varchar, run bigint, head varchar, k1 integer, w timestamp, v1 double, v2 double, v3 bigint, f ubigint, n bigint, p1 bigint, p2 double, p3 double, p4 double, p5 bigint, p6 double, p7 double, p8 bigint, p9 double, p10 double);
insert into $s._orchestrator_state_d929742e180c values
  ('touched', null, null, '1', '2026-02-01 00:00:00', null, null, null, null, null, null, null, null, null, null, null, null, null, null, null),
  ('sealed', null, null, '1', null, null, null, null, null, '3', '3', '60.0', '20.0', '200.0', '3', '2.0', '2.0', '3', '20.0', '20.0'),
  ('head', '2', '{"format":1,"run":2,"query":"5b202ba4d172d645649e7c4b","meaning":"71e64a0fca1e8560aed028a4","finish":"2ad4782cf7ff03bcc7118958","lookback":"interval ''86400'' second","cut":"2026-01-31 00:00:00","top":"2026-02-01 00:00:00","sealed":{"rows":3,"hash":"29299228581387852610"},"open":{"rows":1,"hash":"11426201810641724959"},"table":{"rows":0,"hash":""},"base":0,"added":0}', null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null);

create table $s.kept (u integer, n bigint, total double, mean double, sd double, slope double);
insert into $s.kept values
  ('1', '4', '100.0', '25.0', '12.909944487358056', '10.0');

create table $s.m (u integer, n bigint, total double, mean double, sd double, slope double);
insert into $s.m values
  ('1', '4', '100.0', '25.0', '12.909944487358056', '10.0');

create table $s.src (u integer, ts timestamp, x double, big bigint, d decimal(9,2), b boolean, t varchar, day date, tz timestamp with time zone);
insert into $s.src values
  ('1', '2026-01-01 00:00:00', '10.0', '1', '-1.50', 'true', 'a,b', null, '2026-01-01 01:02:03+00'),
  ('1', '2026-01-03 00:00:00', '20.0', '2', '-1.50', 'true', 'a,b', '2026-01-03', '2026-01-03 01:02:03+00'),
  ('1', '2026-01-05 00:00:00', '30.0', '3', '-1.50', 'true', 'a,b', null, '2026-01-05 01:02:03+00'),
  ('1', '2026-02-01 00:00:00', '40.0', '4', '-1.50', 'true', 'a,b', '2026-02-01', '2026-02-01 01:02:03+00');
