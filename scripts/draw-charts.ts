/** Draws every chart into docs/charts. A test fails when a drawing is stale. */

import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { FORMATS } from '../src/charts/formats.ts';
import { machines } from '../src/machines.ts';

const folder = new URL('../docs/charts/', import.meta.url);
rmSync(folder, { recursive: true, force: true });
mkdirSync(folder);
for (const [name, machine] of Object.entries(machines))
  writeFileSync(new URL(`${name}.svg`, folder), `${await FORMATS.svg(machine)}\n`);
