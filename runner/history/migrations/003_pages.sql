-- Indexes for the pages. The partial ones cost an ordinary run nothing.
create index runs_by_outcome on runs (status, trigger, id);
create index runs_by_command on runs (command, id);
create index runs_by_retry on runs (retry_of, id) where retry_of <> 0;
create index attempts_at_failed_windows on attempts (node_id, window_start) where status = 'failed' and window_start <> 0;
create index runs_by_schedule on runs (schedule, id);
create index attempts_in_trouble on attempts (run_id, status) where status in ('failed', 'warned') and window_start = 0;
