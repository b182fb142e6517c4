/** What a named token may see and do. The operator's token may do everything. */

import { messageSchema } from '../../actors/core/conversation/accept.ts';
import { isCommand } from '../../actors/pins/checks.ts';
import type { Caller } from '../../host/control/tokens.ts';
import { checkInput } from '../../host/kernel/check-input.ts';
import { PinholdError } from '../../host/kernel/errors.ts';
import type { AgentItem } from '../../host/operations/core/agents.ts';
import { mentions } from '../../host/operations/define/across.ts';
import type { Fields } from '../../host/operations/define/command.ts';
import type { Route } from '../../host/operations/define/route.ts';
import type { AgentHealth, Health } from '../../host/runtime/health.ts';
import type { Host } from '../library/create-host.ts';
import { hasAgent, ifFound } from './agents.ts';
import type { Endpoint } from './endpoints.ts';

function forbidden(message: string): PinholdError {
  return new PinholdError('forbidden', message);
}

/** Decided before the body is read. */
export function checkRights(
  { isOperator, readOnly }: Caller,
  { method, rights }: Pick<Route, 'method' | 'rights'>,
): void {
  if (isOperator) return;
  if (readOnly && method !== 'GET')
    throw forbidden('This token is read-only. Use one that may write.');
  if (rights === 'operator') throw forbidden("This needs the operator's token.");
}

/** The agent that a request is about. The refusal is the same whether or not the other exists. */
export async function agentFor<Asked>(
  host: Host,
  { agent }: Caller,
  asked: Asked,
): Promise<Asked | string> {
  if (agent === null) return asked;
  if (asked !== undefined && asked !== agent)
    throw forbidden(`agent: this token is for "${agent}" only.`);
  // The host's own refusal would list the agents that there are.
  if (!(await hasAgent(host, agent)))
    throw new PinholdError('not_found', `agent: there is no agent "${agent}".`);
  return agent;
}

/** Another agent's work gets the very answer that work which does not exist gets. */
async function assertOwned(
  agent: string,
  field: string,
  found: Promise<{ agent: string }>,
): Promise<void> {
  if ((await ifFound(found))?.agent !== agent) {
    throw new PinholdError('not_found', `${field}: agent "${agent}" has nothing with this id.`);
  }
}

/** As `checkRights`, but another agent's commitment is not found even where only the operator may act. */
export async function checkRoute(
  host: Host,
  caller: Caller,
  route: Route,
  { id }: Fields,
): Promise<void> {
  const isOverruling =
    route.rights === 'operator' && route.path.startsWith('/api/commitments/{id}');
  if (isOverruling && caller.agent !== null && !caller.readOnly)
    await assertOwned(caller.agent, 'id', host.getCommitment({ id: String(id) }));
  checkRights(caller, route);
}

async function limitedToAgent(
  host: Host,
  caller: Caller,
  { rights }: Route,
  input: Fields,
): Promise<Fields> {
  const { agent } = caller;
  if (agent === null) return input;

  switch (rights) {
    case 'agent':
      return { ...input, agent: await agentFor(host, caller, input.agent) };
    case 'commitment':
      await assertOwned(agent, 'id', host.getCommitment({ id: String(input.id) }));
      return input;
    case 'receipt':
      await assertOwned(agent, 'receipt', host.getReceipt({ receipt: String(input.receipt) }));
      return input;
    case 'host':
    case 'operator':
      return input;
  }
}

function checkMessageRights({ agent: _, ...message }: Fields): void {
  const { card, commit, connector } = checkInput(messageSchema, message);
  const checks = [...(commit?.checks ?? []), ...(card?.criteria.map(({ check }) => check) ?? [])];
  if (checks.some(isCommand)) {
    throw forbidden(
      "A command check runs on the host, so it needs the operator's token. Use a tool check.",
    );
  }
  if (connector !== undefined) {
    throw forbidden("connector: speaking on an outside platform needs the operator's token.");
  }
}

/** What a message means is known only in its step: "yes" approves straight after a request. */
export function decidingRights({ isOperator, name }: Caller, from: unknown): { mayDecide?: false } {
  return isOperator || from === name ? {} : { mayDecide: false };
}

function inCallersName({ name }: Caller, input: Fields): Fields {
  if (input.by !== undefined && input.by !== name) {
    throw forbidden(`by: this token acts as "${name}". Leave it out.`);
  }
  return { ...input, by: name };
}

/** Without the name of the agent that it was made like. */
async function ownAgent(host: Host, caller: Caller, id: string): Promise<AgentItem> {
  return { ...(await host.getAgent({ agent: await agentFor(host, caller, id) })), like: null };
}

/** Runs the endpoint within the caller's rights, or refuses. */
export async function perform(
  host: Host,
  caller: Caller,
  endpoint: Endpoint,
  given: Fields,
): Promise<unknown> {
  if (caller.isOperator) return endpoint.run(given);

  const input = await limitedToAgent(host, caller, endpoint, given);
  if (endpoint.name === 'sendMessage') {
    checkMessageRights(input);
    return endpoint.run({ ...input, ...decidingRights(caller, input.from) });
  }
  const isAttributed = 'by' in endpoint.input.shape;
  const answer = await endpoint.run(isAttributed ? inCallersName(caller, input) : input);

  if (caller.agent === null) return answer;
  if (endpoint.name === 'getAgent') return ownAgent(host, caller, caller.agent);
  if (endpoint.name === 'listAgents') {
    const own = await ownAgent(host, caller, caller.agent);
    const search = typeof input.search === 'string' ? input.search.trim() : undefined;
    return { items: mentions(search, own.id, own.settings.persona) ? [own] : [], next: null };
  }
  return answer;
}

/** Findings and totals speak of every agent's work, so a single-agent token gets none of them. */
export function healthFor({ agent }: Caller, health: Health): Health | AgentHealth {
  if (agent === null) return health;
  return { ok: health.ok, agents: health.agents.filter(({ id }) => id === agent) };
}
