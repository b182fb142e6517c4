import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { PLANTS } from './plants.ts';

test.each(PLANTS)(
  'the code that a plant replaces occurs once in its file: $name',
  ({ file, good }) => {
    const source = readFileSync(new URL(`../../${file}`, import.meta.url), 'utf8');
    expect(source.split(good).length - 1, `times that ${file} has ${good}`).toBe(1);
  },
);
