/** Transport between the hosts of one cluster. It may lose, repeat, delay or reorder. */

export interface Peers {
  readonly isUp: boolean;
  /** Best effort. A message is anything that `structuredClone` can copy. */
  send(host: string, message: unknown): void;
  /** Takes no more messages, once those that it was given have been sent. */
  close(): Promise<void>;
}

export interface PeerOptions {
  /** This host's id. */
  self: string;
  /** Only a host that has it can read a message or make one. */
  secret: string;
  onMessage(message: unknown): void;
}

/** Resolves once messages for this host reach it. */
export type OpenPeers = (options: PeerOptions) => Promise<Peers>;
