/** The schema of each operation's answer. One that strays from the operation's type fails to compile. */

import { z } from 'zod';
import { tokenItemSchema } from '../../host/control/tokens.ts';
import type { OperationName, Operations } from '../../host/operations/index.ts';
import type { Health } from '../../host/runtime/health.ts';
import type { AgentHealth } from './access.ts';
import * as charts from './areas/charts.ts';
import * as insight from './areas/insight.ts';
import * as ledger from './areas/ledger.ts';
import * as outside from './areas/outside.ts';
import * as privacy from './areas/privacy.ts';
import * as shapes from './areas/shapes.ts';
import * as sources from './areas/sources.ts';
import type { Endpoint } from './endpoints.ts';

const { named, page } = shapes;

type Answers = { [Name in OperationName]: z.ZodType<Awaited<ReturnType<Operations[Name]>>> };

const ofOperations: Answers = {
  sendMessage: z.object({ id: z.string(), duplicate: z.boolean() }),
  listMessages: page(shapes.message),
  listPins: page(shapes.pin),
  listCommitments: page(shapes.commitment),
  sendSignal: z.object({ woken: z.array(z.string()) }),

  getCommitment: shapes.commitmentDetail,
  resumeCommitment: shapes.commitmentDetail,
  answerCommitment: shapes.commitmentDetail,
  raiseCommitment: shapes.commitmentDetail,
  attestCommitment: shapes.commitmentDetail,
  cancelCommitment: shapes.commitmentDetail,
  closeCommitment: shapes.commitmentDetail,

  listReceipts: page(shapes.receipt),
  getReceipt: shapes.receipt,
  approveCall: shapes.callStanding,
  denyCall: shapes.callStanding,
  recordResult: shapes.callStanding,

  listDeliveries: page(shapes.delivery),
  resolveDelivery: shapes.delivery,

  listAgents: page(shapes.agent),
  createAgent: shapes.agent.extend({ problem: z.string().nullable() }),
  getAgent: shapes.agent,
  updateAgent: shapes.agent,
  resumeAgent: z.object({ agent: z.string() }),
  clearPendingWork: z.object({ cancelled: z.array(z.string()) }),

  listEvents: page(shapes.event),
  latestCursor: z.object({ cursor: z.string() }),

  stopHost: z.object({ stopped: z.boolean() }),
  resumeHost: z.object({ stopped: z.boolean() }),
  backup: z.object({ path: z.string(), bytes: z.int() }),
  ...outside.answers,
  ...privacy.answers,
  ...charts.answers,
  ...insight.answers,
  ...sources.answers,
  ...ledger.answers,
};

const token = named('Token', tokenItemSchema);

export const RESPONSES: Record<Endpoint['name'], z.ZodType> = {
  ...ofOperations,
  createToken: token.extend({ token: z.string() }),
  listTokens: page(token),
  revokeToken: token,
};

export const HEALTH_RESPONSE: z.ZodType<Health | AgentHealth> = z.union([
  shapes.health satisfies z.ZodType<Health>,
  shapes.agentHealth,
]);
