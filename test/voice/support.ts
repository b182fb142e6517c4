import { spyTool } from '../host/fixtures.ts';
import { rig } from '../support/rig.ts';
import { commit } from '../support/script.ts';

export const MACHINERY =
  /pinhold|commitment|\b[a-z]_[a-z0-9]{8}|(^|\s)\/[a-z]+|\d{4}-\d\d-\d\d|\b(operator|pin|verif|model|criteri|host\b|allowance|worker|token|attest)/i;

export const TITLE = '"Refund order 7"';
export const refundJob = () => commit('refund-7', 'Refund order 7.');

/** A support desk on a platform. `seen` is all that reached the customer by any path. */
export async function desk({ agent = {}, script, options = {}, needsApproval = false, ...rest }) {
  const refund = spyTool('issue_refund', 'write', { needsApproval });
  const [sent, events] = [[], []];
  const send = async ({ text }) => ({ messageId: `p${sent.push(text)}` });
  const definition = { voice: 'plain', tools: [refund], ...agent };
  const host = await rig({
    agent: definition,
    script,
    options: { connectors: [{ name: 'chat', send }], ...options },
    ...rest,
  });
  host.host.subscribe((event) => events.push(event));

  return Object.assign(host, {
    sent,
    definition,
    tell: (text, fields = {}) => host.say(text, { connector: 'chat', ...fields }),
    refunded: () => refund.run.mock.calls.map(([args]) => args),
    async seen() {
      const stored = await host.host.listEvents({ agent: 'default', limit: 500 });
      return JSON.stringify([sent, events, stored, await host.messages()]);
    },
  });
}
