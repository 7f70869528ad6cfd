# Web logs in SQLX, in micro-batches: append, merge, a protected table and one built by day.
schedules:
  - {name: live, cron: "@every 1m", late_after: 10m}
vars: {days_kept: 14}
keep_history: 7d
