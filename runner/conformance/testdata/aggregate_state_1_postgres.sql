-- Two aggregate models as state format 1 stored them. Every later release must carry on from this: never edit it.
create schema $s;

create table $s._orchestrator_ledger (relation text, entry text, item text, detail text);
insert into $s._orchestrator_ledger values
  ('', 'format', '', '1'),
  ('"analytics"."kept"', 'protected', '', 'aggregate');

create table $s._orchestrator_state_b45403912173 (part text, run bigint, head text, k1 integer, w timestamp without time zone, v1 double precision, v2 double precision, v3 bigint, f bigint, n bigint, p1 bigint, p2 double precision, p3 double precision, p4 double precision, p5 bigint, p6 double precision, p7 double precision, p8 bigint, p9 double precision, p10 double precision);
insert into $s._orchestrator_state_b45403912173 values
  ('touched', null, null, '1', '2026-02-01 00:00:00', null, null, null, null, null, null, null, null, null, null, null, null, null, null, null),
  ('open', '2', null, '1', '2026-02-01 00:00:00', '40', '40', '4', '1159336245695841487', null, null, null, null, null, null, null, null, null, null, null),
  ('seen', null, null, null, '2026-01-03 00:00:00', null, null, null, '8336341485691926461', null, null, null, null, null, null, null, null, null, null, null),
  ('seen', null, null, null, '2026-01-05 00:00:00', null, null, null, '6728321123299733146', null, null, null, null, null, null, null, null, null, null, null),
  ('sealed', null, null, '1', null, null, null, null, null, '3', '3', '60', '20', '200', '3', '2', '2', '3', '20', '20'),
  ('seen', null, null, null, '2026-01-01 00:00:00', null, null, null, '4880524823161737126', null, null, null, null, null, null, null, null, null, null, null),
  ('head', '2', '{"format":1,"run":2,"query":"5b202ba4d172d645649e7c4b","meaning":"052cdf5acee0195f63bf0c62","finish":"fd776c3a20dc734e3537c5b7","lookback":"interval ''86400'' second","cut":"2026-01-31 00:00:00","top":"2026-02-01 00:00:00","sealed":{"rows":3,"hash":"19945187432153396733"},"open":{"rows":1,"hash":"1159336245695841487"},"table":{"rows":1,"hash":"1219085390948149200"},"base":0,"added":0,"identity":[{"name":"u","type":"integer"},{"name":"ts","type":"timestamp without time zone"},{"name":"x","type":"double precision"},{"name":"big","type":"bigint"},{"name":"d","type":"numeric(9,2)"},{"name":"b","type":"boolean"},{"name":"t","type":"character varying"},{"name":"day","type":"date"},{"name":"tz","type":"timestamp with time zone"}]}', null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null);

create table $s._orchestrator_state_d929742e180c (part text, run bigint, head text, k1 integer, w timestamp without time zone, v1 double precision, v2 double precision, v3 bigint, f bigint, n bigint, p1 bigint, p2 double precision, p3 double precision, p4 double precision, p5 bigint, p6 double precision, p7 double precision, p8 bigint, p9 double precision, p10 double precision);
insert into $s._orchestrator_state_d929742e180c values
  ('touched', null, null, '1', '2026-02-01 00:00:00', null, null, null, null, null, null, null, null, null, null, null, null, null, null, null),
  ('sealed', null, null, '1', null, null, null, null, null, '3', '3', '60', '20', '200', '3', '2', '2', '3', '20', '20'),
  ('head', '2', '{"format":1,"run":2,"query":"5b202ba4d172d645649e7c4b","meaning":"052cdf5acee0195f63bf0c62","finish":"fd776c3a20dc734e3537c5b7","lookback":"interval ''86400'' second","cut":"2026-01-31 00:00:00","top":"2026-02-01 00:00:00","sealed":{"rows":3,"hash":"3095301125118339542"},"open":{"rows":1,"hash":"-1070111826482192372"},"table":{"rows":0,"hash":""},"base":0,"added":0}', null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null);

create table $s.kept (u integer, n bigint, total double precision, mean double precision, sd double precision, slope double precision);
insert into $s.kept values
  ('1', '4', '100', '25', '12.909944487358056', '10');

create table $s.m (u integer, n bigint, total double precision, mean double precision, sd double precision, slope double precision);
insert into $s.m values
  ('1', '4', '100', '25', '12.909944487358056', '10');

create table $s.src (u integer, ts timestamp without time zone, x double precision, big bigint, d numeric(9,2), b boolean, t character varying, day date, tz timestamp with time zone);
insert into $s.src values
  ('1', '2026-01-01 00:00:00', '10', '1', '-1.50', 'true', 'a,b', null, '2026-01-01 01:02:03+00'),
  ('1', '2026-01-03 00:00:00', '20', '2', '-1.50', 'true', 'a,b', '2026-01-03', '2026-01-03 01:02:03+00'),
  ('1', '2026-01-05 00:00:00', '30', '3', '-1.50', 'true', 'a,b', null, '2026-01-05 01:02:03+00'),
  ('1', '2026-02-01 00:00:00', '40', '4', '-1.50', 'true', 'a,b', '2026-02-01', '2026-02-01 01:02:03+00');
