/** Where each operation lives. The server, the client and the OpenAPI document all read this. */

import type { OperationName } from '../../host/operations/index.ts';
import * as charts from './areas/charts.ts';
import * as insight from './areas/insight.ts';
import * as ledger from './areas/ledger.ts';
import * as outside from './areas/outside.ts';
import * as privacy from './areas/privacy.ts';
import { type Route, route } from './areas/route.ts';
import * as sources from './areas/sources.ts';

export const ROUTES: Record<OperationName, Route> = {
  sendMessage: route('POST', '/api/agents/{agent}/messages', 'agent', 202),
  listMessages: route('GET', '/api/agents/{agent}/conversations/{conversation}/messages', 'agent'),
  listPins: route('GET', '/api/agents/{agent}/pins', 'agent'),
  listCommitments: route('GET', '/api/agents/{agent}/commitments', 'agent'),
  sendSignal: route('POST', '/api/agents/{agent}/signals', 'agent'),

  getCommitment: route('GET', '/api/commitments/{id}', 'commitment'),
  resumeCommitment: route('POST', '/api/commitments/{id}/resume', 'commitment'),
  answerCommitment: route('POST', '/api/commitments/{id}/answer', 'commitment'),
  raiseCommitment: route('POST', '/api/commitments/{id}/raise', 'commitment'),
  attestCommitment: route('POST', '/api/commitments/{id}/attest', 'commitment'),
  cancelCommitment: route('POST', '/api/commitments/{id}/cancel', 'commitment'),
  closeCommitment: route('POST', '/api/commitments/{id}/close', 'commitment'),

  listReceipts: route('GET', '/api/agents/{agent}/receipts', 'agent'),
  getReceipt: route('GET', '/api/receipts/{receipt}', 'receipt'),
  approveCall: route('POST', '/api/receipts/{receipt}/approve', 'receipt'),
  denyCall: route('POST', '/api/receipts/{receipt}/deny', 'receipt'),
  recordResult: route('POST', '/api/receipts/{receipt}/result', 'receipt'),

  listDeliveries: route('GET', '/api/agents/{agent}/deliveries', 'agent'),
  resolveDelivery: route('POST', '/api/agents/{agent}/deliveries/{id}/resolve', 'agent'),

  listAgents: route('GET', '/api/agents', 'host'),
  createAgent: route('POST', '/api/agents', 'operator', 201),
  getAgent: route('GET', '/api/agents/{agent}', 'agent'),
  updateAgent: route('PATCH', '/api/agents/{agent}', 'operator'),
  resumeAgent: route('POST', '/api/agents/{agent}/resume', 'agent'),
  clearPendingWork: route('POST', '/api/agents/{agent}/clear-pending-work', 'agent'),

  listEvents: route('GET', '/api/events/log', 'agent'),
  latestCursor: route('GET', '/api/events/cursor', 'host'),

  stopHost: route('POST', '/api/host/stop', 'operator'),
  resumeHost: route('POST', '/api/host/resume', 'operator'),
  backup: route('POST', '/api/host/backup', 'operator'),
  ...outside.routes,
  ...privacy.routes,
  ...charts.routes,
  ...insight.routes,
  ...sources.routes,
  ...ledger.routes,
};

export const HEALTH_PATH = '/api/commitments/health';
export const CALLER_PATH = '/api/caller';
export const EVENTS_PATH = '/api/events';
export const OPENAPI_PATH = '/api/openapi.json';
export const METRICS_PATH = '/metrics';

export const PATH_FIELD = /\{(\w+)\}/g;

export function pathFields({ path }: Route): string[] {
  return [...path.matchAll(PATH_FIELD)].map(([, name]) => name as string);
}
