/** Multiplies the waiting work in a closed data folder, far faster than a host could take it on. */

import { createRequire } from 'node:module';
import { join } from 'node:path';
import { ROOT } from '../support/processes.ts';

/** The project's own. Once the peers are installed, a plain import finds their copy, which is not built. */
const Database: typeof import('better-sqlite3') = createRequire(join(ROOT, 'package.json'))(
  'better-sqlite3',
);

/** Conversations and commitments have ids that begin like these, and `addWaiting` gives such names. */
const STEMS = ['v_', 'c_', 'waiting_'];
/** A host does not read the journal unless it is asked for past events. */
const LEFT_OUT = ['journal'];

interface Column {
  name: string;
  type: string;
}

/** Adds `copies` of every row that names a conversation or commitment, each under ids of its own. */
export function copyWaiting(data: string, copies: number): void {
  const database = new Database(join(data, 'pinhold.db'));
  database.pragma('journal_mode = OFF');
  database.pragma('synchronous = OFF');

  // Ids begin with the time, which keeps them apart from words such as "public_".
  const time = String(database.prepare('SELECT substr(id, 3, 1) FROM commitments').pluck().get());
  const marks = STEMS.map((stem) => (stem.length === 2 ? stem + time : `${stem}no`));
  const tables = (database.pragma('main.table_list') as Column[])
    .filter(({ name, type }) => type === 'table' && !name.startsWith('sqlite_'))
    .filter(({ name }) => !LEFT_OUT.includes(name));

  for (const { name: table } of tables) {
    const columns = database.pragma(`table_info(${table})`) as Column[];
    const texts = columns.filter(({ type }) => type === 'TEXT').map(({ name }) => `"${name}"`);
    const isNamed = marks
      .map((mark) => `instr(concat(${[...texts, "''"]}), '${mark}')`)
      .join(' OR ');
    const values = columns.map(({ name, type }) =>
      type === 'TEXT'
        ? marks.reduce(
            (text, mark) => `replace(${text}, '${mark}', '${mark}' || @copy)`,
            `"${name}"`,
          )
        : `"${name}"`,
    );

    database.exec(`CREATE TEMP TABLE originals AS SELECT * FROM ${table} WHERE ${isNamed}`);
    const insert = database.prepare(`INSERT INTO ${table} SELECT ${values} FROM originals`);
    database.transaction(() => {
      for (let copy = 1; copy <= copies; copy++) insert.run({ copy: `_${1_000 + copy}_` });
    })();
    database.exec('DROP TABLE originals');
  }
  database.pragma('journal_mode = WAL');
  database.close();
}
