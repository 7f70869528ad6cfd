# What a table that is edited in place looked like on each day, and each change to it.
timezone: Europe/Berlin
schedule: "0 2 * * *"
