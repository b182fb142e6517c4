/** Reads that sum up or search the record, for people to look at. No step depends on them. */

import type Database from 'better-sqlite3';
import type { Role } from '../../actors/core/protocols/model.ts';
import type { CommitmentRow, Spend } from '../../actors/core/protocols/rows.ts';
import { HOUR_MS } from '../../actors/kernel/limits.ts';
import type { Sliced } from '../../actors/kernel/slices.ts';
import { traceOf, unpack } from './packed.ts';
import type { ActorRow, JournalRow } from './tables.ts';

/** Without an agent, the whole host. */
interface Span {
  agent?: string;
  from: number;
}

/** A page of rows, newest first. `before` is the `place` of the last row of the page before. */
interface Slice {
  before?: number;
  limit: number;
}

export interface CommitmentSearch {
  agent: string;
  status?: string;
  open?: boolean;
  search?: string;
  newestFirst?: boolean;
  after?: number;
  limit: number;
}

/** Without an agent, of all of them. */
export interface NewestSearch {
  agent?: string;
  status?: string;
  kind?: string;
  open?: boolean;
  search?: string;
  /** The id of the last row of the page before. */
  after?: string;
}

export interface AuditSearch {
  agent?: string;
  action?: string;
  decidedBy?: string;
  subject?: string;
  search?: string;
  since?: number;
  before?: number;
  /** The last entry of the page before. */
  below?: [at: number, agent: string, ordinal: number];
  limit: number;
}

export interface Reports {
  /** The keys of audit entries, newest first. */
  audit(query: AuditSearch): Sliced<{ agent: string; ordinal: number }[]>;
  /** A turn's spend counts in the hour of its first reply. An hour may come in several parts. */
  spendByHour(span: Span): Sliced<({ hour: number; role: Role } & Spend)[]>;
  /** Attempts, by the hour of their first current verdict with that outcome, likewise in parts. */
  verdictsByHour(
    span: Span,
  ): Sliced<{ hour: number; outcome: 'pass' | 'fail'; attempts: number }[]>;
  /** The first current verdict that failed each attempt, newest first. */
  failedVerdicts(query: {
    agent?: string;
    before?: [at: number, commitment: string, ordinal: number];
    limit: number;
  }): { at: number; commitment: string; ordinal: number }[];
  commitments(query: CommitmentSearch): Sliced<CommitmentRow[]>;
  /** In falling order of id, which is newest first. Each batch is a short read, and may be empty. */
  newest(
    table: keyof typeof SEARCHED,
    query: NewestSearch,
  ): Iterable<{ id: string; agent: string }[]>;
  obligationsToReview(agent: string): { id: string; origin: string; ordinal: number }[];
  /** `place` is the ordinal of its latest message. */
  conversations(
    query: Slice & { agent: string; search?: string },
  ): Sliced<{ id: string; place: number }[]>;
  actors(
    query: Slice & { agent: string; kind?: string; parent?: string; live?: boolean },
  ): Sliced<(ActorRow & { place: number })[]>;
  /** The steps between two ids, both excluded, that moved the actor. Newest first. */
  stepsNaming(query: {
    actor: string;
    after: number;
    before: number;
    limit: number;
  }): Sliced<(Pick<JournalRow, 'at' | 'cause' | 'moves'> & { id: number })[]>;
}

/** A search that no index serves looks at so many rows between pauses. */
const ROWS_PER_WINDOW = 500;

const LAST = Number.MAX_SAFE_INTEGER;
const LAST_TEXT = '\u{10FFFF}';

const FIRST_OF_ITS_KIND = `verdicts."current" AND NOT EXISTS (
  SELECT 1 FROM verdicts AS earlier
  WHERE earlier.commitment = verdicts.commitment AND earlier.ordinal < verdicts.ordinal
    AND earlier.attempt = verdicts.attempt AND earlier.outcome = verdicts.outcome
    AND earlier."current")`;

const descriptionOf = (id: string): string =>
  `(SELECT body ->> 'description' FROM documents WHERE owner = ${id} AND kind = 'request')`;

/** What a search looks through. An actor's row has no words. */
const SEARCHED = {
  commitments: `id, key, requester, ${descriptionOf('commitments.id')},
    (SELECT name FROM conversations WHERE conversations.id = commitments.origin)`,
  obligations: 'id, statement, owedBy, owedTo',
  actors: 'id',
};

const AUDIT_SEARCHED = `action, "by", subject, reason, details,
  ${descriptionOf('audit.commitments ->> 0')},
  (SELECT statement FROM obligations WHERE id = audit.subject)`;

const mentioned = (texts: string): string =>
  `instr(folded(concat_ws(char(10), ${texts})), @needle)`;

/** SQLite's own `lower` knows only ASCII. */
export function folded(text: unknown): string {
  return String(text).normalize('NFKC').toLowerCase();
}

function movesActor(moves: unknown, actor: unknown): number {
  return Number(unpack<JournalRow['moves']>(String(moves)).some(([moved]) => moved === actor));
}

/** Most children have ids that begin with their parent's, and `actors_apart` has the others. */
const CHILDREN = `rowid IN (
  SELECT rowid FROM actors WHERE id > @parent || '.' AND id < @parent || '/' UNION ALL
  SELECT rowid FROM actors WHERE parent = @parent AND parent <> agent AND instr(id, parent || '.') <> 1)`;

/** The conditions whose values were given. */
function given(...conditions: [value: unknown, sql: string][]): string {
  return conditions.map(([value, sql]) => (value === undefined ? '' : ` AND ${sql}`)).join('');
}

export function reportsOn(database: Database.Database): Reports {
  database.function('folded', { deterministic: true }, folded);
  database.function('moves_actor', { deterministic: true }, movesActor);
  const all = <Row>(sql: string, values: object): Row[] =>
    database.prepare(sql).all(values) as Row[];
  const hour = `at / ${HOUR_MS} * ${HOUR_MS} AS hour`;

  /**
   * Conditions that each take in the next few rows of `source`, a table with a WHERE clause, in the
   * order of a column that is indexed. Each comes with the values for it.
   */
  function* windows(
    source: string,
    column: string,
    values: object,
    from: number | string,
    isDescending = false,
  ): Generator<[condition: string, values: object]> {
    const [past, within, order] = isDescending ? ['<', '>=', 'DESC'] : ['>', '<=', 'ASC'];
    const edge = database
      .prepare(`SELECT ${column} FROM ${source} AND ${column} ${past} @from
      ORDER BY ${column} ${order} LIMIT 1 OFFSET ${ROWS_PER_WINDOW}`)
      .pluck();
    for (let bounds: { from: unknown } = { from }; bounds.from !== undefined; ) {
      const to = edge.get({ ...values, ...bounds });
      yield [
        `${column} ${past} @from ${given([to, `${column} ${within} @to`])}`,
        { ...values, ...bounds, to },
      ];
      bounds = { from: to };
    }
  }

  /** The first `limit` rows that the statement gives, over all the windows. */
  function* firstIn<Row>(
    through: Iterable<[string, object]>,
    limit: number,
    sql: (window: string) => string,
  ): Sliced<Row[]> {
    const rows: Row[] = [];
    for (const [window, values] of through) {
      if (rows.push(...all<Row>(`${sql(window)} LIMIT ${limit - rows.length}`, values)) >= limit)
        break;
      yield;
    }
    return rows;
  }

  return {
    audit: ({ below: [at, of, ordinal] = [LAST, '', 0], ...query }) =>
      firstIn(
        windows(
          'audit WHERE 1',
          'at',
          { ...query, at, of, ordinal, needle: folded(query.search) },
          at + 1,
          true,
        ),
        query.limit,
        // The plus signs leave the window to say where in the index to look.
        (window) => `SELECT agent, ordinal FROM audit INDEXED BY audit_in_order
         WHERE ${window} AND (+at, agent, ordinal) < (@at, @of, @ordinal) ${given(
           [query.agent, 'agent = @agent'],
           [query.action, `instr(action || '.', lower(@action) || '.') = 1`],
           [query.decidedBy, '"by" = @decidedBy'],
           [query.subject, '(subject = @subject OR instr(commitments, json_quote(@subject)))'],
           [query.since, '+at >= @since'],
           [query.before, '+at < @before'],
           [query.search, mentioned(AUDIT_SEARCHED)],
         )} ORDER BY at DESC, agent DESC, ordinal DESC`,
      ),

    spendByHour: (span) =>
      firstIn(
        windows('usage WHERE 1', 'at', span, span.from - 1),
        LAST,
        (window) =>
          `SELECT ${hour}, role, sum(calls) AS calls, sum(inputTokens) AS inputTokens,
           sum(outputTokens) AS outputTokens, sum(cachedTokens) AS cachedTokens,
           sum(cacheWriteTokens) AS cacheWriteTokens, sum(estimatedTokens) AS estimatedTokens,
           sum(cost) AS cost
         FROM usage WHERE ${window} ${given([span.agent, 'agent = @agent'])}
         GROUP BY hour, role`,
      ),

    verdictsByHour: (span) =>
      firstIn(
        windows('verdicts WHERE 1', 'at', span, span.from - 1),
        LAST,
        (window) =>
          `SELECT ${hour}, outcome, count(*) AS attempts
         FROM verdicts
         WHERE ${window} AND outcome IN ('pass', 'fail') AND ${FIRST_OF_ITS_KIND}
           ${given([span.agent, 'agent = @agent'])}
         GROUP BY hour, outcome`,
      ),

    failedVerdicts: ({ before: [at, commitment, ordinal] = [LAST, '', 0], ...query }) =>
      all(
        `SELECT at, commitment, verdicts.ordinal FROM verdicts
         WHERE (at, commitment, verdicts.ordinal) < (@at, @commitment, @ordinal)
           AND outcome = 'fail' AND ${FIRST_OF_ITS_KIND} ${given([query.agent, 'agent = @agent'])}
         ORDER BY at DESC, commitment DESC, verdicts.ordinal DESC LIMIT @limit`,
        { ...query, at, commitment, ordinal },
      ),

    commitments({ open, newestFirst, after = newestFirst ? LAST : 0, ...query }) {
      const source = `commitments WHERE agent = @agent ${open ? 'AND closedAt IS NULL' : ''}`;
      const values = { ...query, needle: folded(query.search) };
      return firstIn(
        windows(source, 'ordinal', values, after, newestFirst),
        query.limit,
        (window) =>
          `SELECT * FROM ${source} AND ${window} ${given(
            [query.status, 'status = @status'],
            [query.search, mentioned(SEARCHED.commitments)],
          )} ORDER BY ordinal ${newestFirst ? 'DESC' : 'ASC'}`,
      );
    },

    *newest(table, { after, open, ...query }) {
      const asked = { ...query, needle: folded(query.search) };
      const through = windows(`${table} WHERE 1`, 'id', asked, after || LAST_TEXT, true);
      for (const [window, values] of through) {
        // The plus signs keep SQLite to the window, and off indexes that would read beyond it.
        yield all(
          `SELECT id, agent FROM ${table} WHERE ${window} ${given(
            [query.agent, '+agent = @agent'],
            [query.status, '+status = @status'],
            [query.kind, '+kind = @kind'],
            [open || undefined, '+closedAt IS NULL'],
            [query.search || undefined, mentioned(SEARCHED[table])],
          )} ORDER BY id DESC`,
          values,
        );
      }
    },

    obligationsToReview: (agent) =>
      all(
        `SELECT id, origin, ordinal FROM obligations
         WHERE agent = @agent AND closedAt IS NULL AND review <> '[]'`,
        { agent },
      ),

    *conversations({ before = LAST, ...query }) {
      const source = 'conversations WHERE agent = @agent';
      const asked = { ...query, before, needle: folded(query.search) };
      let latest: { id: string; place: number }[] = [];
      for (const [window, values] of windows(source, 'name', asked, '')) {
        const found = all<(typeof latest)[number]>(
          `SELECT id, (SELECT max(ordinal) FROM messages WHERE conversation = conversations.id) AS place
           FROM ${source} AND ${window} AND place < @before
             ${given([query.search, 'instr(folded(name), @needle)'])}`,
          values,
        );
        latest = [...latest, ...found].sort((a, b) => b.place - a.place).slice(0, query.limit);
        yield;
      }
      return latest;
    },

    actors({ before = LAST, live, ...query }) {
      const isIndexed = live || (query.parent ?? query.agent) !== query.agent;
      const through: Iterable<[string, object]> = isIndexed
        ? [['rowid < @before', { ...query, before }]]
        : windows('actors WHERE 1', 'rowid', query, before, true);
      return firstIn(
        through,
        query.limit,
        (window) =>
          `SELECT rowid AS place, * FROM actors WHERE agent = @agent AND ${window} ${given(
            [query.kind, 'kind = @kind'],
            [query.parent, 'parent = @parent'],
            [query.parent === query.agent ? undefined : query.parent, CHILDREN],
            [live || undefined, 'endedAt IS NULL'],
          )} ORDER BY rowid DESC`,
      );
    },

    *stepsNaming({ actor, after, before, limit }) {
      const source = 'journal WHERE id > @after';
      const steps = yield* firstIn<{ id: number; at: number; cause: string; moves: string }>(
        windows(source, 'id', { actor, after, needle: traceOf(actor) }, before, true),
        limit,
        (window) => `SELECT id, at, cause, moves FROM journal WHERE ${window} AND id > @after
          AND iif(instr(moves, @needle), moves_actor(moves, @actor), 0) ORDER BY id DESC`,
      );
      return steps.map((step) => ({ ...step, moves: unpack(step.moves) }));
    },
  };
}
