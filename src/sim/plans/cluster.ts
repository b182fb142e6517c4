/** What can happen only to a cluster. Host 0 is the one that has the agent. */

import type { ClusterStage } from '../stage/cluster/stage.ts';
import { type CommandKind, command } from './command.ts';
import { duration, type Fields, msOf, number, oneOf, type ValuesOf } from './fields.ts';
import { room } from './people.ts';

export const host = number(0, 0, 0, 0, 1, 2);
/** Shorter than a lease, near one, and longer. */
export const spell = duration('20s', '20s', '1s', '3s', '5s', '7s', '10s', '2m', '3h');

const line = oneOf('refused', 'silent');

/** A plan that has one of these has hosts, as its schema sees to. */
function inCluster<F extends Fields>(
  weight: number,
  fields: F,
  run: (stage: ClusterStage, values: ValuesOf<F>) => void,
): CommandKind {
  return command({ weight, fields, run: (stage, values) => run(stage as ClusterStage, values) });
}

export const CLUSTER_PEOPLE = {
  look: inCluster(6, { room }, (stage, { room }) => void stage.look(room)),
};

export const CLUSTER_TROUBLE = {
  freeze: inCluster(4, { host, for: spell }, (stage, values) => {
    stage.world.injected('freeze');
    stage.afflict(stage.machine(values.host), 'frozen', msOf(values.for));
  }),

  cut_from_record: inCluster(4, { host, for: spell, line }, (stage, values) => {
    stage.world.injected('cut_from_record');
    stage.afflict(stage.machine(values.host), `record ${values.line}`, msOf(values.for));
  }),

  cut_from_peers: inCluster(3, { host, for: spell, line }, (stage, values) => {
    stage.world.injected('cut_from_peers');
    stage.afflict(stage.machine(values.host), `peers ${values.line}`, msOf(values.for));
  }),

  record_down: inCluster(2, { for: spell }, (stage, values) => {
    stage.world.injected('record_down');
    stage.takeRecordDown(msOf(values.for));
  }),

  join: inCluster(2, {}, (stage) => {
    stage.world.injected('join');
    stage.join();
  }),

  /** `clock_jump` sets the hosts' clocks, and leaves this one. */
  record_clock: inCluster(
    2,
    { direction: oneOf('forward', 'back'), by: duration('1s', '10s') },
    (stage, { direction, by }) => {
      stage.world.injected(`record_clock_${direction}`);
      stage.record.skew(direction === 'back' ? -msOf(by) : msOf(by));
    },
  ),
};
