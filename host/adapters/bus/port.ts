/** Transport between a host or a cluster and any number of workers. It may lose, repeat, delay or reorder. */

import type { SubagentRole } from '../../../actors/core/protocols/model.ts';
import type { OpenPeers } from '../peers/port.ts';
import type { Claim, Grant, Handout, Result, Ticket } from './protocol.ts';

/** Messages arrive unchecked. Neither handler rejects because a message is bad. */
export interface HostHandlers {
  /** Each of a cluster's hosts hears every claim, and gives nothing for one that is another's to answer. */
  claim(message: unknown): Promise<Grant | undefined>;
  /**
   * For a bus that knows of a free slot. Says whether the host will grant the job and `send` it.
   * `send` gives false if no worker has it, and the ticket is then offered again at no cost in tries.
   */
  handOut?(ticket: Ticket, send: (handout: Handout) => Promise<boolean>): boolean;
  /** Resolves once the result is committed or of no use. Only then may the bus forget it. */
  result(message: unknown): Promise<void>;
}

export interface HostEnd {
  /**
   * Best effort: the host offers a ticket again for as long as nobody claims it. `repeats` counts
   * the offers before this one that went unclaimed.
   */
  offer(ticket: Ticket, repeats?: number): void;
  status(): Promise<{ connected: boolean; hasWorkers: boolean }>;
  close(): Promise<void>;
}

/** A worker's line to the host. Both reject if the message may not have got through. */
export interface HostLine {
  claim(claim: Claim): Promise<unknown>;
  report(result: Result): Promise<void>;
}

export interface WorkerHandlers {
  roles: readonly SubagentRole[];
  /** Tickets in hand at once. No more are taken from the queue than there are free slots. */
  slots: number;
  /** The ticket is done with once this resolves. If it rejects, the bus may deliver it again. */
  ticket(message: unknown, host: HostLine): Promise<void>;
}

export interface WorkerEnd {
  /**
   * For a host in the worker's own process, on a bus that is dear to cross. Takes the job if a slot
   * comes free in this turn of the event loop, and otherwise calls `orElse`. A result that the host
   * cannot take goes onto the bus after all.
   */
  take?(ticket: Ticket, host: HostHandlers, orElse: () => void): void;
  /** Takes no more tickets, and resolves when those in hand are done with. */
  drain(): Promise<void>;
}

export interface Bus {
  /** For people: which bus this is, and where. Holds no credentials. */
  readonly description: string;
  /** Whether workers, and results that are on their way, can outlive the host's process. */
  readonly outlivesHost: boolean;
  /** Hosts can share a bus only if they name the same cluster. Any of them may then get any result. */
  host(handlers: HostHandlers, cluster?: string): Promise<HostEnd>;
  work(handlers: WorkerHandlers): Promise<WorkerEnd>;
  /** Set on a bus that can also carry messages between the hosts of a cluster. */
  openPeers?: OpenPeers;
  close(): Promise<void>;
}
