# Statistics for each user, kept up to date without reading old transactions again.
schedule: "*/2 * * * *"
keep_history: 7d
