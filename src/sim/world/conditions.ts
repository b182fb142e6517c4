import type { SettingsInput } from '../../../actors/core/protocols/settings.ts';

/** The ways in which one world differs from another. */
export const TRAITS = [
  // Models, tools and sends take time, so that other things happen in the middle of them.
  'isSlow',
  // An operator looks in after every command, to approve a call or record its result.
  'isAttended',
  // The bus and its worker outlive a host, as with NATS.
  'hasSharedBus',
  // The chat platform can say whether a message arrived.
  'hasLookup',
  'hasSecondVerifier',
  'hasOwnWorkspaces',
] as const;

/** All of a plan but what happens in it. */
export interface Conditions extends Record<(typeof TRAITS)[number], boolean> {
  seed: number;
  /** By part, the characters that may play it. */
  cast: Record<string, string[]>;
  /** The agent's settings, where no setup brings an agent. */
  limits?: SettingsInput;
  /** Set for a cluster: how many hosts it begins with, and how many shards it has. */
  hosts?: number;
  shards?: number;
}
