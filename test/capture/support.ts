import { rig } from '../support/rig.ts';
import { call } from '../support/script.ts';

export const classify = (kind, fields = {}) =>
  call('classify', { kind, confidence: 0.95, ...fields });
export const other = classify('other');
export const request = (key = 'report', summary = 'Write the report') =>
  classify('request', { work: [{ key, summary }] });
export const followUp = (...about) => classify('follow_up', { about });
export const promise = (...summaries) =>
  classify('promise', {
    work: summaries.map((summary) => ({ key: summary.split(' ').at(-1), summary })),
  });

/** The agent's call that leaves its work waiting for a signal. */
export const park = (key) => call('wait_on', { key, reason: 'external', signal: 'go' });

export const briefOf = (asked) => asked.messages[0].text;

/** A classifier that knows these texts, and calls any other message or reply `other`. */
export const reading = (byText) => (asked) => {
  const [, text] = /<(?:message|reply)>\n(.*)\n<\/(?:message|reply)>$/ms.exec(briefOf(asked));
  const step = byText[text] ?? other;
  return typeof step === 'function' ? step(asked) : step;
};

export async function capturing(byText, script = {}, agent = {}, options = {}) {
  const host = await rig({
    agent: { capture: 'enforce', ...agent },
    script: { classifier: reading(byText), ...script },
    options,
  });
  const captures = async (role = 'user') =>
    (await host.host.listCaptures({ agent: 'default' })).items.filter((item) => item.role === role);
  return Object.assign(host, {
    captures,
    states: async (role) => (await captures(role)).map(({ state }) => state),
    statuses: async () => (await host.commitments()).map(({ key, status }) => `${key} ${status}`),
  });
}
