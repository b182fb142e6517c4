/** The core's roles. A feature brings its own. */

import { readDocument } from '../../kernel/documents.ts';
import type { AgentReader } from '../../kernel/transaction.ts';
import { agentSystem } from '../prompts/agent.ts';
import { AMENDING_SYSTEM } from '../prompts/amending.ts';
import { CALL_REVIEW_SYSTEM } from '../prompts/call-review.ts';
import { isInHearing } from '../prompts/later-words.ts';
import { VERIFIER_SYSTEM } from '../prompts/verifier.ts';
import { WRITER_SYSTEM } from '../prompts/writer.ts';
import type { RoleDefinition } from '../protocols/feature.ts';
import type { HostTool, ToolUser } from '../protocols/host-tool.ts';
import type { Role } from '../protocols/model.ts';
import { namedHelperOf } from '../protocols/named-helpers.ts';
import { isGroup } from '../tables/audience.ts';
import { amendTool, withdrawnTool } from '../tools/amend.ts';
import { linkTool, resolveTool, reviewTool } from '../tools/backlog.ts';
import { commitTool, resumeTool, submitTool, verifyTool, waitTool } from '../tools/commitments.ts';
import { evidenceTool } from '../tools/evidence.ts';
import { cardTool, replyTool, silenceTool, verdictTool } from '../tools/final-calls.ts';
import { pinTool, spawnTool, spawnToolOf, unpinTool } from '../tools/register.ts';

const REGISTER = [pinTool, unpinTool];
const WORK = [commitTool, verifyTool, waitTool, linkTool];

function agentsTools(reader: AgentReader, { silenceMs, origin }: ToolUser): HostTool[] {
  const { commitments } = reader.settings;
  if (silenceMs !== undefined)
    return [...REGISTER, ...(commitments ? [...WORK, amendTool, submitTool, reviewTool] : [])];

  return [
    ...REGISTER,
    ...(reader.handoff ? [] : [spawnToolOf(reader)]),
    ...(commitments ? [...WORK, amendTool, resumeTool, reviewTool, resolveTool] : []),
    ...(isGroup(reader, origin) ? [silenceTool] : []),
  ];
}

function hasCard(reader: AgentReader, { parent }: ToolUser): boolean {
  return readDocument(reader, parent.id, 'card') !== undefined;
}

/** One that amends cannot fetch the record, where the agent and other people have their say. */
function writersTools(reader: AgentReader, turn: ToolUser): HostTool[] {
  return [
    ...(hasCard(reader, turn) ? [] : [evidenceTool]),
    ...(isInHearing(reader, turn.parent.id) ? [withdrawnTool] : []),
  ];
}

/** Those that no role owes. */
export const CORE_TOOLS: HostTool[] = [
  ...REGISTER,
  spawnTool,
  ...WORK,
  amendTool,
  withdrawnTool,
  submitTool,
  resumeTool,
  reviewTool,
  resolveTool,
  silenceTool,
  evidenceTool,
];

const verifier: RoleDefinition = {
  system: (_, { parent }) => (parent.kind === 'call' ? CALL_REVIEW_SYSTEM : VERIFIER_SYSTEM),
  hostTools: () => [evidenceTool],
  owes: verdictTool,
  agentTools: 'read_only',
  whenDelayed: 'tell',
};

export const CORE_ROLES = {
  agent: {
    system: (reader) => agentSystem(reader, 'agent'),
    hostTools: agentsTools,
    agentTools: 'all',
    whenDelayed: 'tell',
  },
  writer: {
    system: (reader, turn) => (hasCard(reader, turn) ? AMENDING_SYSTEM : WRITER_SYSTEM),
    hostTools: writersTools,
    owes: cardTool,
    agentTools: 'none',
    whenDelayed: 'tell',
    // A card is needed whatever it costs.
    isAlwaysPaid: true,
  },
  verifier,
  second_verifier: { ...verifier, modelOf: 'verifier' },
  helper: {
    system: (reader, { conversation }) =>
      agentSystem(reader, 'helper', namedHelperOf(reader, conversation)?.persona),
    hostTools: (reader) => [
      ...REGISTER,
      spawnToolOf(reader),
      ...(reader.settings.commitments ? WORK : []),
    ],
    owes: replyTool,
    agentTools: 'all',
    whenDelayed: 'tell',
  },
} satisfies Partial<Record<Role, RoleDefinition>>;
