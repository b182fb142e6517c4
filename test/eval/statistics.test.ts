import { expect, test } from 'vitest';
import { NO_SPEND } from '../../actors/core/tables/accounts.ts';
import { reportLines } from '../../src/cli/eval/report.ts';
import { average, isWithinNoise, rate, rateDifference } from '../../src/eval/statistics.ts';
import { summarise } from '../../src/eval/summary.ts';

const times = (size, value) => Array(size).fill(value);
const near = (...values) => values.map((value) => expect.closeTo(value, 3));

function pair(task, offPassed, onPassed, repeat = 1) {
  const run = { task, repeat, claimed: true, seconds: 1, ending: 'answered' };
  return [
    { ...run, arm: 'off', passed: offPassed, spend: { ...NO_SPEND, calls: 2 } },
    { ...run, arm: 'on', passed: onPassed, spend: { ...NO_SPEND, calls: 5 } },
  ];
}

const report = (runs) =>
  reportLines({ runs, planned: runs.length, stopped: null }, summarise(runs, false)).join('\n');

test("a rate has Wilson's interval, also at either end", () => {
  expect(rate([...times(15, 1), ...times(5, 0)]).interval).toEqual(near(0.5313, 0.8881));
  expect(rate(times(20, 0)).interval).toEqual(near(0, 0.1611));
  expect(rate(times(20, 1)).interval).toEqual(near(0.8389, 1));
});

test("a mean has Student's interval, and none from one task", () => {
  expect(average([1, 2, 3, 4, 5]).interval).toEqual(near(1.037, 4.963));
  expect(average([...times(10, -1), ...times(10, 1)]).interval).toEqual(near(-0.4802, 0.4802));
  expect(average([1, 9], 0).interval[0]).toBe(0);
  expect(average([7])).toEqual({ value: 7, interval: null });
});

test('between equal arms, a difference is called real at most one time in twenty', () => {
  for (const size of [1, 2, 3, 4, 5, 6, 8, 12, 20, 40]) {
    for (const disagreement of [0.1, 0.3, 0.5, 0.8]) {
      const factorial = (n) => (n < 2 ? 1 : n * factorial(n - 1));
      let alarms = 0;
      for (let won = 0; won <= size; won++) {
        for (let lost = 0; won + lost <= size; lost++) {
          const tied = size - won - lost;
          const differences = [...times(won, 1), ...times(lost, -1), ...times(tied, 0)];
          if (isWithinNoise(rateDifference(differences))) continue;
          const ways = factorial(size) / (factorial(won) * factorial(lost) * factorial(tied));
          alarms += ways * (disagreement / 2) ** (won + lost) * (1 - disagreement) ** tied;
        }
      }
      expect(alarms, `${size} tasks`).toBeLessThan(0.05);
    }
  }
});

test('repeats of one task are not counted as more tasks', () => {
  const runs = (repeats) =>
    times(repeats, 0).flatMap((_, index) => [
      ...pair('a', false, true, index + 1),
      ...pair('b', true, true, index + 1),
    ]);

  expect(summarise(runs(50), false).success).toEqual(summarise(runs(1), false).success);
  expect(report(runs(50))).toContain('The difference in success is within noise.');
});

test('a difference on many tasks is said to be beyond noise', () => {
  const text = report(times(20, 0).flatMap((_, index) => pair(`t${index}`, index < 8, true)));

  expect(text).toMatch(/Success +40% \(22 to 61\) +100% \(84 to 100\) +\+60 points/);
  expect(text).toContain('Commitments raised success by 60 points, which is beyond noise.');
  expect(text).toContain('Commitments lowered false passes by 60 points');
  expect(text).not.toContain('Cost');
});

test('a run whose partner was spoiled counts in neither arm', () => {
  const [off, on] = pair('b', false, false);
  const runs = [...pair('a', true, true), off, { ...on, ending: 'provider_error' }];

  expect(summarise(runs, false)).toMatchObject({ pairs: 1, success: { off: { value: 1 } } });
  expect(report(runs)).toContain('Left out: 1 run with no scored partner');
});
