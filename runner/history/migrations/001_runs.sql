-- Times are microseconds since 1970, or 0 for none.
create table runs (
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
) strict;
create index runs_by_status on runs (status, id);
create index runs_by_trigger on runs (trigger, id);
create index runs_by_time on runs (queued_at);

create table attempts (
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
create index attempts_by_node on attempts (node_id, window_start, run_id);

-- A model's SQL and plan, stored once for all the attempts that share them. The id is a hash.
create table texts (
  id       integer primary key,
  body     text not null,
  last_run integer not null
) strict;

create table logs (
  run_id  integer not null references runs on delete cascade,
  at      integer not null,
  level   text not null,
  node    text not null,
  message text not null
) strict;
create index logs_by_run on logs (run_id);
