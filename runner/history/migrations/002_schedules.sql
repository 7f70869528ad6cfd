-- What servers know of each schedule. The row with an empty name is for the pipeline as a whole.
-- Nothing here refers to a run, so pruning runs never changes what happens next.
create table schedules (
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

-- served: a server ran it. reviewed: a server has taken its outcome into the table above.
alter table runs add column served integer not null default 0;
alter table runs add column reviewed integer not null default 0;
create index runs_to_review on runs (finished_at) where reviewed = 0;
