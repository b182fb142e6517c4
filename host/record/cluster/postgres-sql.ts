/**
 * The record's tables, and the statements on them. Each statement is a transaction of its own, so a
 * host that freezes holds no lock.
 */

/** Two hosts that start at once take turns, as IF NOT EXISTS alone lets both try. */
export const SCHEMA = `
  SELECT pg_advisory_xact_lock(hashtext('pinhold'));
  CREATE SCHEMA IF NOT EXISTS pinhold;

  CREATE TABLE IF NOT EXISTS pinhold.charter (
    is_only boolean PRIMARY KEY DEFAULT true CHECK (is_only),
    format int NOT NULL, shards int NOT NULL, secret text NOT NULL);

  CREATE TABLE IF NOT EXISTS pinhold.hosts (
    id text COLLATE "C" PRIMARY KEY, profile json NOT NULL, expires_at timestamptz NOT NULL);

  CREATE TABLE IF NOT EXISTS pinhold.leases (
    shard int PRIMARY KEY, owner text, epoch int NOT NULL DEFAULT 0, seq bigint NOT NULL DEFAULT 0,
    expires_at timestamptz NOT NULL DEFAULT '-infinity');

  CREATE TABLE IF NOT EXISTS pinhold.rows (
    shard int, "table" text COLLATE "C", key text COLLATE "C", body text NOT NULL,
    PRIMARY KEY (shard, "table", key));

  CREATE TABLE IF NOT EXISTS pinhold.shared (
    name text PRIMARY KEY, version int NOT NULL, value text);`;

export const SURVEY = `
  SELECT to_regclass('pinhold.shared') IS NOT NULL AS "hasTables",
    current_setting('server_encoding') AS encoding`;

/**
 * A stricter `synchronous_commit` is left as it is. Rows are only ever found by their key, and a plan
 * that was made while the table was small must not go on scanning it. A heartbeat and a write change
 * the same lease, and at a stricter isolation the later one would fail.
 */
export const SESSION = `
  SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off;
  SET enable_mergejoin = off; SET jit = off;
  SET default_transaction_isolation = 'read committed';
  SELECT set_config('synchronous_commit', 'on', false)
  WHERE current_setting('synchronous_commit') <> 'remote_apply'`;

export const CHARTER = 'SELECT format, shards, secret FROM pinhold.charter';

export const FOUND = `
  WITH made AS (
    INSERT INTO pinhold.charter (format, shards, secret) VALUES ($1, $2, $3)
    ON CONFLICT DO NOTHING RETURNING shards)
  INSERT INTO pinhold.leases (shard) SELECT generate_series(0, shards - 1) FROM made`;

const EXPIRY = `clock_timestamp() + $3 * interval '1 millisecond'`;

/** The lists are read as they were before the statement, so its own changes are laid over them. */
export const BEAT = `
  WITH own AS (
    INSERT INTO pinhold.hosts VALUES ($1, $2, ${EXPIRY})
    ON CONFLICT (id) DO UPDATE SET profile = excluded.profile, expires_at = excluded.expires_at
    RETURNING *),
  renewed AS (
    UPDATE pinhold.leases SET expires_at = ${EXPIRY} WHERE owner = $1 RETURNING shard, epoch),
  forgotten AS (
    DELETE FROM pinhold.hosts WHERE id <> $1 AND expires_at < now() - interval '1 hour')
  SELECT
    (SELECT json_agg(json_build_object(
        'id', id, 'isLive', expires_at > now(), 'profile', profile) ORDER BY id)
      FROM (SELECT * FROM pinhold.hosts WHERE id <> $1 UNION ALL TABLE own) AS hosts) AS hosts,
    (SELECT json_agg(json_build_object(
        'shard', shard, 'epoch', epoch, 'owner', owner,
        'isLive', expires_at > now() OR shard IN (SELECT shard FROM renewed)) ORDER BY shard)
      FROM pinhold.leases) AS leases,
    (SELECT coalesce(json_agg(renewed), '[]') FROM renewed) AS renewed,
    (SELECT coalesce(sum(version), 0)::int FROM pinhold.shared) AS "sharedVersion"`;

export const TAKE = `
  UPDATE pinhold.leases SET owner = $1, epoch = epoch + 1, expires_at = ${EXPIRY}
  WHERE shard = $2 AND epoch = $4 AND (owner = $1 OR expires_at <= clock_timestamp())
  RETURNING shard, epoch, seq::float8`;

export const RELEASE = `
  UPDATE pinhold.leases SET owner = NULL, expires_at = '-infinity' WHERE shard = $1 AND epoch = $2`;

export const LEAVE = 'DELETE FROM pinhold.hosts WHERE id = $1';

/** A list comes as lines, which JSON cannot break, so that nothing is escaped. An empty one is null. */
const lines = (parameter: string): string => `string_to_array(${parameter}, E'\\n', '')`;

/**
 * The fence. A write whose answer was lost is sent again, and stores the same rows once more. That
 * is surer than reading whether it arrived: only a commit waits until the standby has all before it.
 */
export const WRITE = `
  WITH fence AS (
    UPDATE pinhold.leases SET seq = $3
    WHERE shard = $1 AND epoch = $2 AND seq IN ($3::bigint - 1, $3) RETURNING shard),
  changes AS (
    SELECT shard, "table", key, body
    FROM fence, unnest(${lines('$4')}, ${lines('$5')}, ${lines('$6')}) AS given ("table", key, body)),
  removed AS (
    DELETE FROM pinhold.rows USING changes
    WHERE (rows.shard, rows."table", rows.key) = (changes.shard, changes."table", changes.key)
      AND changes.body IS NULL),
  stored AS (
    INSERT INTO pinhold.rows SELECT * FROM changes WHERE body IS NOT NULL
    ON CONFLICT (shard, "table", key) DO UPDATE SET body = excluded.body)
  SELECT shard FROM fence`;

/** A page is bounded in rows and in bytes, since one row may hold an attachment. */
export const READ = `
  SELECT "table", key, body FROM (
    SELECT *, sum(octet_length(body)) OVER (ORDER BY "table", key ROWS UNBOUNDED PRECEDING) AS through
    FROM (
      SELECT "table", key, body FROM pinhold.rows
      WHERE shard = $1 AND ("table", key) > ($2, $3) ORDER BY "table", key LIMIT 2000) AS next
  ) AS sized
  WHERE through - octet_length(body) < 4000000 ORDER BY "table", key`;

export const LOCATE = `
  SELECT shard FROM pinhold.rows
  WHERE shard = ANY (ARRAY(SELECT shard FROM pinhold.leases)) AND "table" = $1 AND key = $2`;

export const SHARED = 'SELECT name, version, value FROM pinhold.shared';

export const SHARE = `
  INSERT INTO pinhold.shared AS stored VALUES ($1, $2::int + 1, $3)
  ON CONFLICT (name) DO UPDATE SET version = excluded.version, value = excluded.value
  WHERE stored.version = $2 RETURNING name`;
