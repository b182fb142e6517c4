export type { Cast } from './cast/characters.ts';
export type { Guarantee } from './invariants/index.ts';
export { type Replay, replay } from './replay.ts';
export type { Failure, Progress, Report } from './report.ts';
export {
  type Expectation,
  type Scenario,
  ScenarioFailure,
  type ScenarioOptions,
  scenario,
} from './scenario.ts';
export { type SimulateOptions, simulate } from './simulate.ts';
export type { ChartCoverage } from './world/coverage.ts';
export type { Dice } from './world/dice.ts';
export type { Fault } from './world/faults.ts';
export type { RunRecord } from './world/record.ts';
export type { Invariant, Setup, Subject } from './world/subject.ts';
export type { Run, Violation } from './world/watcher.ts';
