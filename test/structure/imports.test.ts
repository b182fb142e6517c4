import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { tempFolder } from '../host/fixtures.ts';

const SCRIPT = join(import.meta.dirname, '..', '..', 'scripts', 'check-imports.ts');

test('the check of imports names each kind of breach, and nothing else', () => {
  const root = tempFolder();
  const files = {
    'src/fine.ts': "import { a } from '../host/engine/a.ts';",
    'src/one/a.ts': "import { b } from '../two/deep/b.ts';",
    'src/two/b.ts': "import type { A } from '../one/a.ts';",
    'host/record/a.ts': "import type { Step } from '../engine/step.ts';",
    'host/engine/a.ts': "import Database from 'better-sqlite3';",
    'host/engine/b.ts': "import { a } from '../../actors/features/capture/a.ts';",
    'host/engine/features/a.ts': "import { a } from '../../../actors/features/capture/a.ts';",
    'host/operations/core/a.ts': "import { a } from '../features/a.ts';",
    'host/runtime/health.ts': "import { a } from '../../actors/features/capture/a.ts';",
    'actors/core/a.ts': "declare module '../features/ledger/rows.ts' {}",
    'actors/features/capture/a.ts': "import { b } from '../privacy/b.ts';",
    'actors/pins/a.ts': 'const now = Date.now();',
  };
  for (const [name, code] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), code);
  }

  const { status, stderr } = spawnSync(process.execPath, ['--import', 'tsx', SCRIPT, root], {
    encoding: 'utf8',
  });
  expect(status).toBe(1);
  expect(stderr.trim().split('\n').sort()).toEqual(
    [
      /^actors\/core\/a.ts:1 .* imports run actors\/features → actors\/core/,
      /^actors\/features\/capture\/a.ts:1 .* a feature knows only the core/,
      /^actors\/pins\/a.ts:1 uses the clock/,
      /^host\/engine\/a.ts:1 loads better-sqlite3/,
      /^host\/engine\/b.ts:1 .* the host knows a feature only in/,
      /^host\/operations\/core\/a.ts:1 .* the host knows a feature only in/,
      /^host\/record\/a.ts:1 .* imports run host\/runtime/,
      /^host\/runtime\/health.ts:1 .* the host knows a feature only in/,
      /^src\/one → src\/two → src\/one is a circle/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
});
