/** Every fault, by the place where it strikes. A fault is armed by a command, so it shrinks like one. */

const SITES = {
  commit: ['crash_before_commit', 'crash_after_commit', 'failed_commit'],
  step: ['step_throws'],
  call: ['crash_in_model_call'],
  write: [
    'crash_before_write',
    'crash_after_write',
    'write_fails',
    'write_unacknowledged',
    'write_hangs',
  ],
  read: ['read_fails'],
  send: [
    'crash_before_send',
    'crash_after_send',
    'send_refused',
    'send_lost',
    'send_unacknowledged',
  ],
  /** A delayed message is overtaken by those behind it, which is how the bus reorders. */
  bus: ['bus_loses', 'bus_repeats', 'bus_delays'],
  claim: ['claim_unanswered'],
  job: ['worker_dies'],
} as const;

/** Those that only a cluster can have. */
const CLUSTER_SITES = {
  /** An overtaken write outlives its host, and arrives once another has taken the shard. */
  record_write: [
    'commit_lost',
    'commit_delayed',
    'commit_overtaken',
    'commit_unanswered',
    'freeze_after_commit',
  ],
  /** Heartbeats, and whatever else a host asks of the record. */
  record_call: ['record_call_lost', 'record_call_delayed', 'record_call_unanswered'],
  peer: ['peer_loses', 'peer_repeats', 'peer_delays'],
  /** The host has begun, and nobody can see the result until it thaws. */
  slow_write: ['freeze_in_write'],
  slow_read: ['freeze_in_read'],
  slow_send: ['freeze_in_send'],
} as const;

const ALL_SITES = { ...SITES, ...CLUSTER_SITES };

export type Site = keyof typeof ALL_SITES;
export type FaultAt<S extends Site> = (typeof ALL_SITES)[S][number];
export type Fault = FaultAt<keyof typeof SITES>;
export type AnyFault = FaultAt<Site>;

export const FAULTS: readonly Fault[] = Object.values(SITES).flat();
export const CLUSTER_FAULTS: readonly AnyFault[] = Object.values(CLUSTER_SITES).flat();

export const LOSES_JOBS =
  /^(crash|bus_|claim_|worker_|restart|failed_commit|commit_|freeze|record_|peer_|cut_|join)/;

export interface Armed<F extends AnyFault = AnyFault> {
  fault: F;
  /** Chances to let pass first. */
  skip: number;
  times: number;
  /** For a crash or a worker's death: how long until a new process starts. For a freeze, its length. */
  downMs: number;
}

export class Faults {
  readonly #onStrike: (fault: AnyFault) => void;
  #armed: Armed[] = [];

  constructor(onStrike: (fault: AnyFault) => void) {
    this.#onStrike = onStrike;
  }

  arm(armed: Armed): void {
    this.#armed.push({ ...armed });
  }

  disarm(): void {
    this.#armed = [];
  }

  /** Called at each chance for a fault. Gives the one that strikes now, if any does. */
  at<S extends Site>(site: S): Armed<FaultAt<S>> | undefined {
    const names: readonly AnyFault[] = ALL_SITES[site];
    const here = this.#armed.filter(({ fault }) => names.includes(fault));
    const due = here.find(({ skip }) => skip <= 0);
    for (const armed of here) armed.skip--;
    if (!due) return undefined;

    if (--due.times <= 0) this.#armed = this.#armed.filter((armed) => armed !== due);
    this.#onStrike(due.fault);
    return due as Armed<FaultAt<S>>;
  }
}
