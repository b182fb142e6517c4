/** The core's fixed bounds, with their reasons. Those that an operator may change are in `settings.ts`. */

export const SECOND_MS = 1_000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

const KB = 1_024;
const MB = 1_024 * KB;

export const LIMITS = {
  // What may come in. Past these the input is refused whole.
  messageBytes: 256 * KB,
  bodyBytes: 2 * MB,
  attachmentBytes: 10 * MB,
  /** For a message, a tool's result and a model request. In base64 they fit Gemini's 20 MB. */
  attachmentsBytes: 14 * MB,
  /** With more in one request, Claude takes only small images. */
  attachments: 20,
  /** For a request that has attachments. */
  uploadBytes: 20 * MB,
  jsonDepth: 64,
  idCharacters: 256,
  keyCharacters: 128,
  ordinaryPins: 64,
  pinBytes: 8 * KB,
  criteria: 20,
  objections: 10,
  statementCharacters: 500,
  queuedMessages: 1_000,
  seededMessages: 1_000,
  pageItems: 500,
  decisions: 20,
  resources: 50,
  /** A longer tool result is cut and marked, and no exact check passes on it. */
  toolResultBytes: 1 * MB,

  // The most that any grant may reach, so that a typing slip cannot unleash an agent.
  grantAttempts: 48,
  grantCalls: 5_760,

  // A turn's tool and token limits follow its call limit.
  toolCallsPerModelCall: 8,
  tokensPerModelCall: 250_000,

  /** Unusable cards or verdicts before the host stops asking. */
  subagentTries: 3,
  /** The most of a requester's later messages that one amendment reads, newest first. */
  laterMessages: 100,
  verificationsPerAttempt: 3,
  /** Calls of one turn that review may stop before the rest are refused unreviewed. */
  stoppedCallsPerTurn: 3,
  /** Empty, cut-off or ill-typed answers that one turn asks to have again. */
  repairs: 3,
  /** Times a helper is told that it still owes `reply`. */
  reminders: 3,
  /** Nudges for ordinary pins between two messages from people. */
  pinNudges: 3,
  /** Waits that an agent may choose without progress before the requester hears of it. */
  chosenWaits: 3,
  /** Times the history is halved after a provider calls it too long. */
  squeezes: 4,

  /** Retries of one model call: about a minute for an agent, as a person may be waiting. */
  agentRetries: 6,
  /** About an hour for a sub-agent, since nothing is gained by giving up on a verdict early. */
  subagentRetries: 20,
  retryDelayMs: 5 * MINUTE_MS,
  /** A longer `Retry-After` than this is treated as the end of the retries. */
  retryAfterMs: 15 * MINUTE_MS,
  /** How often a long call tells its turn that the model is still sending. Each time is a commit. */
  modelHeardMs: 20 * SECOND_MS,

  /** How long an offer stands. */
  offerMs: DAY_MS,
  /** Messages that were not for the agent, kept as context for its next turn. */
  overheard: 30,

  /** Runs of a read or an idempotent write that keeps being cut off. */
  toolTries: 3,
  /** Times one job may be started by a worker, however it came to be delivered. */
  jobTries: 5,
  /** Sends of one message that the platform keeps putting off. */
  sendTries: 12,
  /** A commitment's own workspace is kept this long past its close or its deadline. */
  workspaceRetentionMs: 14 * DAY_MS,
  /** Events that one step may handle. Reached only by charts that message each other for ever. */
  eventsPerStep: 100_000,
} as const;

/** Doubles from `firstMs` on the first try, up to `mostMs`. */
export function backoffMs(tries: number, firstMs: number, mostMs: number): number {
  return Math.min(firstMs * 2 ** Math.max(0, tries - 1), mostMs);
}
