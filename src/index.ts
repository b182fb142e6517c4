export type { AttachedFile } from '../actors/core/protocols/attachments.ts';
export type { CommitmentStatus } from '../actors/core/protocols/commitment.ts';
export type {
  ModelMessage,
  ModelReply,
  ModelRequest,
  Role,
} from '../actors/core/protocols/model.ts';
export type { Notice, VoiceContext, VoiceFunction } from '../actors/core/protocols/notices.ts';
export type { Spend } from '../actors/core/protocols/rows.ts';
export type { Json } from '../actors/kernel/json.ts';
export type { Card, Criterion } from '../actors/pins/cards.ts';
export type { Check } from '../actors/pins/checks.ts';
export type { Finding } from '../actors/pins/verdicts.ts';
export {
  type Connection,
  type Connector,
  type Inbox,
  type Incoming,
  type Outgoing,
  type Reception,
  SendRefused,
} from '../host/adapters/connectors/port.ts';
export { ModelError, type ModelFunction } from '../host/adapters/models/port.ts';
export type { Model } from '../host/adapters/models/resolve.ts';
export type { Tuning } from '../host/adapters/models/tuning.ts';
export type {
  RunnerFunction,
  RunnerInput,
  RunnerResult,
} from '../host/adapters/runners/function.ts';
export type { CheckContext, CheckFunction } from '../host/adapters/tools/check-function.ts';
export {
  defineTool,
  type Tool,
  type ToolContext,
  UnknownResult,
  withAttachments,
} from '../host/adapters/tools/port.ts';
export { type AgentDefinition, defineAgent } from '../host/control/agents.ts';
export { type Restored, type RestoreOptions, restore } from '../host/control/backups.ts';
export type { HelperDefinition } from '../host/control/named-helpers.ts';
export type { LiveEvent } from '../host/engine/observers.ts';
export { PinholdError } from '../host/kernel/errors.ts';
export type {
  CommitmentDetail,
  CommitmentItem,
} from '../host/operations/core/commitment-shapes.ts';
export type {
  NoteDetail,
  NoteItem,
  ObligationDetail,
  ObligationItem,
} from '../host/operations/features/ledger/views.ts';
export type { Outcome } from '../host/operations/outcome.ts';
export type { Health } from '../host/runtime/health.ts';
export { createHost, type Host, type HostOptions } from './library/create-host.ts';
export type { AgentEvent, AgentRef, AgentSnapshot } from './library/host/agent-ref.ts';
export type { AskHandle, AskOptions, Question } from './library/host/ask.ts';
export type { ChatOptions } from './library/host/chat.ts';
export type { ChatMessage } from './library/host/chat-parts.ts';
