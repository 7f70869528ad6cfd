-- A history as format 3 stored it. Every later release must open it whole: never edit this file.
BEGIN TRANSACTION;
CREATE TABLE attempts (
  run_id       integer not null references runs on delete cascade,
  node_id      text not null,
  window_start integer not null,
  attempt      integer not null,
  window_end   integer not null,
  position     integer not null,
  name         text not null,
  kind         text not null,
  file         text not null,
  status       text not null,
  mode         text not null,
  message      text not null,
  ready_at     integer not null,
  started_at   integer not null,
  finished_at  integer not null,
  rows         integer not null,
  detail       text not null,
  text_id      integer not null,
  primary key (run_id, node_id, window_start, attempt)
) strict, without rowid;
INSERT INTO "attempts" VALUES(1,'model.shop.after',0,1,0,2,'after','view','after.sql','skipped','','broken failed',0,0,0,-1,'{"blocker":"broken"}',0);
INSERT INTO "attempts" VALUES(1,'model.shop.broken',0,1,0,1,'broken','view','broken.sql','failed','create','Binder Error: Referenced column "missing" not found in FROM clause!
Candidate bindings: "day"',1798879561838969,1798879561838979,1798879561840113,-1,'{"reason":"it does not exist yet","failed_sql":"create view \"memory\".\"shop\".\"broken\" as\nselect missing from \"memory\".\"shop\".\"daily\"","failed_line":2,"file_line":1}',2903294094759120363);
INSERT INTO "attempts" VALUES(1,'model.shop.daily',0,1,0,0,'daily','incremental','daily.sql','success','microbatch','2 windows, 1 row',1798879561818848,1798879561818874,1798879561834334,1,'{"reason":"2 windows in [2026-03-01, 2026-03-03) are due","inserted":1,"windows":2}',4005104755370006746);
INSERT INTO "attempts" VALUES(1,'model.shop.daily',1772323200000000,1,1772409600000000,0,'daily','incremental','daily.sql','success','create','1 row',1798879561818848,1798879561821562,1798879561831224,1,'{"reason":"it does not exist yet","inserted":1}',4005104755370006746);
INSERT INTO "attempts" VALUES(1,'model.shop.daily',1772409600000000,1,1772496000000000,0,'daily','incremental','daily.sql','success','microbatch','0 rows',1798879561818848,1798879561832452,1798879561833375,0,'{}',8447547826515841215);
INSERT INTO "attempts" VALUES(2,'model.shop.one',0,1,0,0,'one','view','one.sql','success','create','',1798879561991669,1798879561991686,1798879561993749,-1,'{"reason":"it does not exist yet"}',3180268537105897512);
CREATE TABLE logs (
  run_id  integer not null references runs on delete cascade,
  at      integer not null,
  level   text not null,
  node    text not null,
  message text not null
) strict;
INSERT INTO "logs" VALUES(1,1798879561818834,'info','','build of 3 nodes on duckdb::memory:, with 4 threads');
INSERT INTO "logs" VALUES(1,1798879561834343,'info','daily','success: 2 windows, 1 row');
INSERT INTO "logs" VALUES(1,1798879561840147,'error','broken','failed: Binder Error: Referenced column "missing" not found in FROM clause!
Candidate bindings: "day"');
INSERT INTO "logs" VALUES(1,1798879561840211,'info','after','skipped: broken failed');
INSERT INTO "logs" VALUES(1,1798879561842929,'error','','failed: PASS=1 WARN=0 ERROR=1 SKIP=1 NO-OP=0 TOTAL=3');
INSERT INTO "logs" VALUES(2,1798879561991661,'info','','build of 1 nodes on duckdb::memory:, with 4 threads');
INSERT INTO "logs" VALUES(2,1798879561993753,'info','one','success: create');
INSERT INTO "logs" VALUES(2,1798879561998075,'info','','success: PASS=1 WARN=0 ERROR=0 SKIP=0 NO-OP=0 TOTAL=1');
CREATE TABLE runs (
  id           integer primary key autoincrement,
  command      text not null,
  trigger      text not null,
  schedule     text not null default '',
  retry_of     integer not null default 0,
  status       text not null,
  request      text not null,
  warehouse    text not null default '',
  owner        text not null default '',
  cancelling   integer not null default 0,
  logical_time integer not null,
  queued_at    integer not null,
  started_at   integer not null default 0,
  finished_at  integer not null default 0,
  error        text not null default '',
  pass         integer not null default 0,
  warn         integer not null default 0,
  failed       integer not null default 0,
  skip         integer not null default 0,
  no_op        integer not null default 0,
  total        integer not null default 0
, served integer not null default 0, reviewed integer not null default 0) strict;
INSERT INTO "runs" VALUES(1,'build','manual','',0,'failed','{"command":"build","trigger":"manual","at":"2026-03-02T12:00:00Z","pinned":true,"batch":1,"vars":{"n":"7"}}','duckdb::memory:','EPBJAL4MK5BKJVUQ64TJ4XZGTB',0,1772452800000000,1798879561749741,1798879561787700,1798879561842929,'broken: Binder Error: Referenced column "missing" not found in FROM clause!
Candidate bindings: "day"',1,0,1,1,0,3,0,1);
INSERT INTO "runs" VALUES(2,'build','schedule','default',0,'success','{"command":"build","trigger":"schedule","schedule":"default","at":"2027-01-02T08:46:01.940583Z"}','duckdb::memory:','RD4LPEN7RGRSOJ5N7DVCHVFPEP',0,1798879561940583,1798879561940583,1798879561944278,1798879561998075,'',1,0,0,0,0,1,1,1);
CREATE TABLE schedules (
  name         text primary key,
  spec         text not null,
  last_tick    integer not null,
  paused       integer not null,
  covered      integer not null,
  last_success integer not null,
  failure_sent integer not null,
  late_sent    integer not null,
  broken       text not null
) strict, without rowid;
INSERT INTO "schedules" VALUES('','',0,0,0,1798879561998075,0,0,'');
INSERT INTO "schedules" VALUES('default','0 2 * * * UTC',1798879561940583,0,1798879561940583,1798879561998075,0,0,'');
CREATE TABLE texts (
  id       integer primary key,
  body     text not null,
  last_run integer not null
) strict;
INSERT INTO "texts" VALUES(2903294094759120363,'{"sql":"select missing from \"memory\".\"shop\".\"daily\"","steps":[{"purpose":"begin","sql":"begin"},{"purpose":"create the view","sql":"create view \"memory\".\"shop\".\"broken\" as\nselect missing from \"memory\".\"shop\".\"daily\""}]}',1);
INSERT INTO "texts" VALUES(3180268537105897512,'{"sql":"select 1 as x","steps":[{"purpose":"begin","sql":"begin"},{"purpose":"create the view","sql":"create view \"memory\".\"shop\".\"one\" as\nselect 1 as x"},{"purpose":"commit","sql":"commit"}]}',2);
INSERT INTO "texts" VALUES(4005104755370006746,'{"sql":" select date ''2026-03-01'' as day, 7 as n","steps":[{"purpose":"begin","sql":"begin"},{"purpose":"record the windowed entry in the ledger","sql":"insert into \"memory\".\"shop\".\"_orchestrator_ledger\" (relation, entry, item, detail) values (''\"shop\".\"daily\"'', ''windowed'', '''', '''')"},{"purpose":"create the table","sql":"create table \"memory\".\"shop\".\"daily\" as (\nselect * from (\n select date ''2026-03-01'' as day, 7 as n\n) as q where q.\"day\" \u003e= date ''2026-03-01'' and q.\"day\" \u003c date ''2026-03-02''\n)"},{"purpose":"record the window entry in the ledger","sql":"insert into \"memory\".\"shop\".\"_orchestrator_ledger\" (relation, entry, item, detail) values (''\"shop\".\"daily\"'', ''window'', ''2026-03-01T00:00:00Z'', ''2026-03-02T00:00:00Z'')"},{"purpose":"commit","sql":"commit"}]}',1);
INSERT INTO "texts" VALUES(8447547826515841215,'{"sql":" select date ''2026-03-01'' as day, 7 as n","steps":[{"purpose":"begin","sql":"begin"},{"purpose":"stage the window","sql":"create temporary table \"_orchestrator_tmp_batch0_f7c7c8623642\" as (\nselect * from (\n select date ''2026-03-01'' as day, 7 as n\n) as q where q.\"day\" \u003e= date ''2026-03-02'' and q.\"day\" \u003c date ''2026-03-03''\n)"},{"purpose":"delete the window''s rows","sql":"delete from \"memory\".\"shop\".\"daily\" as DBT_INTERNAL_DEST\nwhere DBT_INTERNAL_DEST.\"day\" \u003e= date ''2026-03-02'' and DBT_INTERNAL_DEST.\"day\" \u003c date ''2026-03-03''","destroys":true},{"purpose":"insert the new rows","sql":"insert into \"memory\".\"shop\".\"daily\" (\"day\", \"n\")\nselect s.\"day\", s.\"n\"\nfrom \"temp\".\"main\".\"_orchestrator_tmp_batch0_f7c7c8623642\" as s"},{"purpose":"tidy up","sql":"drop table if exists \"temp\".\"main\".\"_orchestrator_tmp_batch0_f7c7c8623642\""},{"purpose":"commit","sql":"commit"}]}',1);
CREATE INDEX runs_by_status on runs (status, id);
CREATE INDEX runs_by_trigger on runs (trigger, id);
CREATE INDEX runs_by_time on runs (queued_at);
CREATE INDEX attempts_by_node on attempts (node_id, window_start, run_id);
CREATE INDEX logs_by_run on logs (run_id);
CREATE INDEX runs_to_review on runs (finished_at) where reviewed = 0;
CREATE INDEX runs_by_outcome on runs (status, trigger, id);
CREATE INDEX runs_by_command on runs (command, id);
CREATE INDEX runs_by_retry on runs (retry_of, id) where retry_of <> 0;
CREATE INDEX attempts_at_failed_windows on attempts (node_id, window_start) where status = 'failed' and window_start <> 0;
CREATE INDEX runs_by_schedule on runs (schedule, id);
CREATE INDEX attempts_in_trouble on attempts (run_id, status) where status in ('failed', 'warned') and window_start = 0;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',2);
COMMIT;
pragma user_version = 3;
