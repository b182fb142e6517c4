import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import * as xstate from 'xstate';
import { outlineOf } from '../../actors/kernel/outline.ts';
import { FORMATS } from '../../src/charts/formats.ts';
import { layOut } from '../../src/charts/layout.ts';
import { lightsFor } from '../../src/charts/lights.ts';
import { machines } from '../../src/machines.ts';
import { useCommand } from '../cli/support.ts';

const DRAWN = new URL('../../docs/charts/', import.meta.url);

const isInside = (inner, outer) =>
  inner.x >= outer.x &&
  inner.y >= outer.y &&
  inner.x + inner.width <= outer.x + outer.width &&
  inner.y + inner.height <= outer.y + outer.height;
const overlap = (a, b) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

describe.each(Object.entries(machines))('the %s chart', (name, machine) => {
  const outline = outlineOf(machine);

  test('as JSON loads in stock XState with the same states and transitions', () => {
    expect(outline.transitions.length).toBeGreaterThan(3);
    expect(outlineOf(xstate.createMachine(JSON.parse(FORMATS.json(machine))))).toEqual(outline);
  });

  test('as source is the same chart, with every name implemented', () => {
    const source = FORMATS.xstate(machine)
      .replace(/^import .*/, '')
      .replace('export const machine =', 'return');
    const loaded = new Function('setup', source)(xstate.setup);
    expect(outlineOf(loaded)).toEqual(outline);
    expect(xstate.initialTransition(loaded)[0].status).not.toBe('error');
  });

  test('as Mermaid has each state once, and a label for each transition that moves', () => {
    const text = FORMATS.mermaid(machine);
    expect(text.match(/state "\w+" as /g)).toHaveLength(outline.states.length);
    const labels = text.split('\n').filter((line) => /--> \w+: |from any state/.test(line));
    const count = labels.flatMap((line) => line.replace('here<br>', '').split('<br>')).length;
    expect(count).toBe(outline.transitions.filter(({ to }) => to !== null).length);
  });

  test('is laid out with each transition drawn, states inside their parents, and no text covered', async () => {
    const { states, arrows } = await layOut(outline);
    const lines = [...arrows.flatMap(({ lines }) => lines), ...states.flatMap(({ own }) => own)];
    expect(lines).toHaveLength(outline.transitions.filter(({ to }) => to !== null).length);

    for (const state of states.slice(1)) {
      const parent = states.find(
        ({ path }) => path === state.path.split('.').slice(0, -1).join('.'),
      );
      expect(isInside(state, parent), state.path).toBe(true);
    }
    const leaves = states.filter(({ type }) => type === 'atomic' || type === 'final');
    const boxes = [...leaves, ...arrows.map(({ label }) => label)];
    expect(boxes.filter((a) => boxes.some((b) => a !== b && overlap(a, b)))).toEqual([]);
  });

  test('is in the manual as it is now (npx tsx scripts/draw-charts.ts redraws it)', async () => {
    const isCurrent =
      readFileSync(new URL(`${name}.svg`, DRAWN), 'utf8') === `${await FORMATS.svg(machine)}\n`;
    expect(isCurrent).toBe(true);
    expect(readFileSync(new URL('../charts.md', DRAWN), 'utf8')).toContain(`(charts/${name}.svg)`);
  });
});

test('the manual has no drawing of a chart that is gone', () => {
  expect(readdirSync(DRAWN).sort()).toEqual(
    Object.keys(machines)
      .map((name) => `${name}.svg`)
      .sort(),
  );
});

test('a move lights the states that it reached and the transition that it took', () => {
  const active = (work) => ({ active: { card: 'pinned', work, clock: 'on_time' } });
  const outline = outlineOf(machines.commitment);

  const resumed = lightsFor(outline, active('escalated'), {
    event: 'resumed',
    value: active({ open: 'ready' }),
  });
  expect(resumed.active).toContain('active.work.open.ready');
  expect(resumed.active).not.toContain('active.work.escalated');
  expect(resumed.taken).toMatchObject([
    { from: 'active.work.escalated', to: 'active.work.routing' },
  ]);

  const failed = { event: 'verdict', value: active('escalated') };
  expect(lightsFor(outline, active({ verifying: 'judging' }), failed).taken).toEqual([]);
});

describe('pinhold chart', () => {
  const open = useCommand();

  test('prints a chart, lists them, and names what is wrong', async () => {
    const { pinhold } = await open();
    const { stdout } = await pinhold('chart', 'Commitment', '--format', 'JSON');
    expect(JSON.parse(stdout).id).toBe('commitment');
    expect((await pinhold('chart')).stdout).toContain('turn\n');
    expect(await pinhold('chart', 'comitment')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('There are: agent'),
    });
    expect(await pinhold('chart', 'turn', '--format', 'png')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('--format'),
    });
  });
});
