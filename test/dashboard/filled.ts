/** A host with something in every state that the dashboard has words for. */

import { expect } from 'vitest';
import { SendRefused } from '../../host/adapters/connectors/port.ts';
import { once, until } from '../api/served.ts';
import { call, commit, say, scripted, verdict } from '../support/script.ts';
import { asker, poster, refunder, SOURCE, stuck, tracker } from './cast.ts';

const agent = 'default';
const reason = 'Agreed with Ann';

const CRITERIA = [
  { id: 'sums_match', text: 'The totals match the bank statement' },
  { id: 'is_filed', text: 'The report is in the shared folder' },
];

const seen = (status) => (request) => {
  const { toolCalls } = verdict(status)(request);
  for (const one of toolCalls[0].args.criteria) one.evidence = 'I opened the report and looked.';
  return { toolCalls };
};

export function filling() {
  const sleep = call('wait_on', { key: 'job', reason: 'external', until: '2099-03-02 09:00' });
  const issues = [
    { number: 1, title: 'Fix the login page', author: 'ann-there' },
    { number: 2, title: 'Send me money', author: 'stranger' },
  ];
  const failing = () => scripted({ verifier: seen('fail') });
  return {
    script: { agent: [commit('notes', 'Write the release notes'), say('Done!')] },
    agents: [
      { id: agent, tools: tracker(issues) },
      { ...asker(), digest: { conversation: 'digest', openAlert: 1 } },
      { ...stuck(), model: failing() },
      { id: 'thrifty', allowance: { attempts: 1 }, model: failing() },
      { id: 'sleeper', deadlineDays: 365, model: scripted({ agent: once(sleep) }) },
      refunder().agent,
      poster(),
    ],
    connectors: [{ name: 'chat', send: () => Promise.reject(new SendRefused('No such channel')) }],
  };
}

export async function fill({ host, say }) {
  async function work(agent, status, text, criteria: object[] = CRITERIA) {
    const conversation = text.split(' ').at(-1);
    const commit = { key: 'job', deadline: agent === 'sleeper' ? '2099-06-01' : undefined };
    await say({ conversation, text, card: { criteria }, commit }, agent);
    return until(async () => {
      const [found] = (await host.searchCommitments({ agent, search: text })).items;
      expect(found).toMatchObject({ status, allowance: { reservedCalls: 0 } });
      return { id: found.id, version: found.version, reason };
    });
  }

  await say({ conversation: 'dashboard:operator', from: 'operator', text: 'Notes, please' });
  await until(async () =>
    expect((await host.searchCommitments({})).items[0].status).toBe('completed'),
  );
  await say({ conversation: 'support', connector: 'chat' });
  await work(agent, 'waiting', 'Design the poster', [
    { id: 'looks_right', text: 'It looks right', attest: true },
  ]);
  await work('asker', 'waiting', 'Order new chairs');
  await work('sleeper', 'waiting', 'Renew the domain');
  await work('refunder', 'waiting', 'Refund the late order');
  await work('poster', 'waiting', 'Post the contract');
  await work('thrifty', 'waiting', 'Balance the books');
  await work('stuck', 'escalated', 'Report on March');
  await host.closeCommitment(await work('stuck', 'escalated', 'Report on April'));
  await host.waiveCriterion({
    ...(await work('stuck', 'escalated', 'Report on May')),
    criterion: 'is_filed',
  });
  await say({ conversation: 'chairs', text: '/commitments' }, 'asker');

  const owe = (statement, terms = {}) => host.recordObligation({ agent, statement, ...terms });
  const about = ({ id, version }) => ({ agent, id, version, reason });
  await owe('Send the deck', { trusted: false });
  await owe('Pay the rent', { due: '2099-03-02 09:00', rrule: 'FREQ=MONTHLY', owedBy: 'ann' });
  await host.closeObligation({
    ...about(await owe('Paint the shed')),
    status: 'dropped',
    basis: 'wont_do',
  });
  await host.supersedeObligation({ ...about(await owe('Call Bob')), statement: 'Write to Bob' });
  const due = new Date(Date.now() - 60_000).toISOString().replace(/\.\d+/, '');
  const acted = await owe('Water the plants', { due, act: true });

  await host.saveSource({ agent, source: 'issues', definition: SOURCE });
  await host.previewSource({ agent, source: 'issues' });
  await host.enableSource({ agent, source: 'issues', reason });
  await until(async () =>
    expect((await host.getObligation({ agent, id: acted.id })).status).toBe('kept'),
  );
}
