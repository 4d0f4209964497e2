-- Each of these runs in Spark SQL and in DuckDB, once the table has the name `stacks`:
--   Spark:  CREATE TEMPORARY VIEW stacks USING parquet OPTIONS (path 'stacks')
--   DuckDB: CREATE VIEW stacks AS FROM 'stacks/*.parquet'

-- The costliest functions. Events are never summed together.
SELECT event, dso, symbol, sum(samples) AS samples, sum(period) AS period
FROM stacks GROUP BY event, dso, symbol ORDER BY period DESC, event, dso, symbol LIMIT 20;

-- How much of each host's time is in or under one function.
SELECT host, round(100e0 * sum(CASE WHEN contains(';' || stack || ';', ';main;') THEN period ELSE 0 END) / sum(period), 2) AS percent
FROM stacks WHERE event LIKE 'cpu-clock%' GROUP BY host ORDER BY host;

-- Folded stacks, for `perfsift flame`.
SELECT comm || ';' || stack || ' ' || CAST(sum(period) AS STRING) AS line
FROM stacks WHERE event LIKE 'cpu-clock%' GROUP BY comm, stack ORDER BY line;
