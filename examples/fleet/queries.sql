-- Views of the collected records, for DuckDB. Run it in this folder, with each machine's name on a line of machines.txt.

-- Anyone can send any text, so what is no record is left out. A record may arrive twice, and the first copy counts.
CREATE OR REPLACE VIEW records AS
SELECT received, host, uid, record
FROM (
  SELECT received, host, uid, TRY_CAST(line AS JSON) AS record
  FROM read_csv('/var/log/hookcell/*.tsv', delim = '\t', quote = '', escape = '', header = false, auto_detect = false,
    ignore_errors = true, columns = {received: 'TIMESTAMPTZ', host: 'VARCHAR', uid: 'VARCHAR', line: 'VARCHAR'})
)
WHERE (record ->> 'id') IS NOT NULL
QUALIFY row_number() OVER (PARTITION BY host, uid, record ->> 'id' ORDER BY received) = 1;

CREATE OR REPLACE VIEW blocks_by_rule AS
SELECT hook ->> 'name' AS hook, hook ->> 'rule' AS rule, count(*) AS blocks, count(DISTINCT host) AS machines
FROM (SELECT host, unnest(json_extract(record, '$.hooks[*]')) AS hook FROM records WHERE (record ->> 'decision') = 'block')
WHERE (hook ->> 'decision') = 'block' AND (hook ->> 'mode') = 'enforce'
GROUP BY ALL
ORDER BY blocks DESC, 1, 2;

-- The latest of each user on each machine.
CREATE OR REPLACE VIEW heartbeats AS
SELECT received, host, uid, record ->> 'hookcell' AS version, record ->> 'policy' AS policy,
  (record ->> 'protected') = 'true' AS protected,
  TRY_CAST(record -> 'lockedDown' AS VARCHAR[]) AS locked_down, TRY_CAST(record -> 'gaps' AS VARCHAR[]) AS gaps
FROM records
WHERE (record ->> 'event') = 'Heartbeat'
QUALIFY row_number() OVER (PARTITION BY host, uid ORDER BY received DESC) = 1;

CREATE OR REPLACE VIEW silent AS
SELECT host, max(received)::VARCHAR AS last_heard
FROM read_csv('machines.txt', header = false, auto_detect = false, columns = {host: 'VARCHAR'}) LEFT JOIN heartbeats USING (host)
WHERE host IS NOT NULL
GROUP BY host
HAVING max(received) IS NULL OR epoch(now()) - epoch(max(received)) > 24 * 3600
ORDER BY host;

-- The agents are those of `hookcell_agents` in the playbook.
CREATE OR REPLACE VIEW unlocked AS
SELECT host, uid, locked_down FROM heartbeats
WHERE list_has_all(locked_down, ['claude', 'codex']) IS NOT TRUE
ORDER BY ALL;

CREATE OR REPLACE VIEW old_policy AS
SELECT host, uid, policy FROM heartbeats
WHERE policy IS DISTINCT FROM (SELECT sha256(content) FROM read_blob('policy/policy.json'))
ORDER BY ALL;

CREATE OR REPLACE VIEW unprotected AS
SELECT host, uid, gaps FROM heartbeats WHERE protected IS NOT TRUE ORDER BY ALL;
