import { expect, test } from 'vitest';
import { allOf } from '../../host/operations/define/route.ts';
import { poster, refunder } from '../dashboard/cast.ts';
import { found, ledger } from '../ledger/support.ts';
import { rig } from '../support/rig.ts';

const agent = 'default';
const card = { criteria: [{ id: 'a', text: 'It is done' }] };
const DAY = 86_400_000;

const trailOf = async ({ host }, filter = {}) => (await host.listAudit(filter)).items.reverse();
const actionsOf = async (host, filter) => (await trailOf(host, filter)).map(({ action }) => action);

async function holdingCall({ tools, model } = refunder().agent) {
  const host = await rig({ model, agent: { tools, approval: { approvers: ['operator', 'ann'] } } });
  await host.say('Do it', { card });
  const { id, receipts } = await host.commitment();
  return { host, id, receipt: receipts[0].id };
}

test("an agent's and the host's switches keep their reasons through a crash, and a refusal leaves nothing", async () => {
  const host = await rig();
  const change = (reason, fields) => host.host.updateAgent({ agent, by: 'bo', reason, ...fields });
  await change('Tone', { settings: { persona: 'Brief' } });
  await change('Pause', { settings: { commitments: false } });
  await change('Carry on', { settings: { commitments: true } });
  await change('Leak', { enabled: false });
  await change('Fixed', { enabled: true });
  await expect(change('Late', { enabled: false, version: 1 })).rejects.toThrow(/version/);
  await host.advance(1);
  await host.host.stopHost({ reason: 'Outage' });
  await host.host.resumeHost({ reason: 'Over' });
  await host.crash();

  expect(await trailOf(host)).toMatchObject([
    {
      action: 'agent.changed',
      agent,
      by: 'bo',
      reason: 'Tone',
      details: { settings: { persona: 'Brief' } },
    },
    { action: 'agent.commitments_off', reason: 'Pause' },
    { action: 'agent.commitments_on', reason: 'Carry on' },
    { action: 'agent.disabled', reason: 'Leak' },
    { action: 'agent.enabled', reason: 'Fixed' },
    { action: 'host.stopped', agent: null, by: 'operator', reason: 'Outage' },
    { action: 'host.resumed', agent: null, reason: 'Over' },
  ]);
});

test('it is filtered, and paged across agents with no gap or repeat', async () => {
  const host = await rig();
  await host.host.createAgent({ id: 'other', by: 'bo' });
  await host.host.stopHost({ reason: 'Ärger at the provider' });
  await host.crash({ downMs: DAY });
  for (const agent of ['other', 'default'])
    await host.host.updateAgent({ agent, enabled: false, reason: 'Off' });

  expect(await actionsOf(host, { agent })).toEqual(['agent.disabled']);
  expect(await actionsOf(host, { action: 'Host' })).toEqual(['host.stopped']);
  expect(await actionsOf(host, { action: 'agent.created' })).toEqual(['agent.created']);
  expect(await actionsOf(host, { decidedBy: 'bo' })).toEqual(['agent.created']);
  expect(await actionsOf(host, { search: 'ärger' })).toEqual(['host.stopped']);
  expect(await actionsOf(host, { since: '2030-01-02' })).toEqual([
    'agent.disabled',
    'agent.disabled',
  ]);
  expect(await actionsOf(host, { before: '2030-01-02T10:00+01:00' })).toHaveLength(2);
  await expect(trailOf(host, { since: 'soon' })).rejects.toThrow(/since: must be a date/);

  const paged = await allOf((after) => host.host.listAudit({ limit: 1, after }));
  expect(paged.reverse()).toEqual(await trailOf(host));
  expect(paged).toHaveLength(4);
});

test.each([
  [
    'call.approved',
    'operator',
    ({ host }, receipt) => host.approveCall({ receipt, reason: 'I looked' }),
  ],
  [
    'call.denied',
    'operator',
    ({ host }, receipt) => host.denyCall({ receipt, reason: 'I looked' }),
  ],
  ['call.approved', 'ann', (host, receipt) => host.say(`/approve ${receipt} I looked`)],
  ['call.denied', 'ann', (host, receipt) => host.say(`/deny ${receipt} I looked`)],
])("%s by %s is in the trail and in the commitment's history", async (action, by, decide) => {
  const { host, id, receipt } = await holdingCall();
  await decide(host, receipt);
  await host.settle();

  const decided = { by, reason: 'I looked' };
  expect(await trailOf(host, { subject: id })).toMatchObject([
    { action, ...decided, subject: receipt, conversation: 'main', title: 'Do it' },
  ]);
  const { history } = await host.commitment();
  const place = history.findIndex(({ event }) => event === action);
  expect(history[place]).toMatchObject({
    ...decided,
    status: 'waiting',
    call: { receipt, tool: 'refund' },
  });
  expect(history[place + 1].version).toBe(history[place].version + 1);
});

test("a recorded result is in the commitment's history", async () => {
  const { host, receipt } = await holdingCall(poster());
  await host.host.recordResult({ receipt, happened: false, reason: 'Not in the tray' });
  expect((await host.commitment()).history).toContainEqual(
    expect.objectContaining({
      event: 'call.result_recorded',
      reason: 'Not in the tray',
      call: { receipt, tool: 'post', happened: false },
    }),
  );
});

test('erasing a conversation takes the reasons about it, and those that were typed in it', async () => {
  for (const conversation of ['main', 'desk']) {
    const { host, receipt } = await holdingCall();
    await host.say(`/deny ${receipt} zanzibar`, { conversation: 'desk' });
    await host.say('/stop');
    await host.say('/clear');
    await host.host.eraseConversation({ agent, conversation, by: 'dpo', reason: 'Asked for' });

    expect(await trailOf(host)).toMatchObject([
      { action: 'call.denied', by: 'ann', reason: null },
      { action: 'conversation.stopped', by: 'ann' },
      { action: 'conversation.cleared', by: 'ann' },
      { action: 'conversation.erased', by: 'dpo', reason: 'Asked for', conversation },
    ]);
  }
});

test('erasing a note takes the reasons about its obligations', async () => {
  const host = await ledger({ script: { reader: found('Send zanzibar the figures') } });
  const { id, obligations } = await host.note('Bob will send zanzibar the figures.');
  await host.decide('closeObligation', obligations[0], {
    status: 'kept',
    reason: 'zanzibar has them',
  });
  expect(await trailOf(host)).toMatchObject([
    { title: 'Send zanzibar the figures', details: { status: 'kept' } },
  ]);

  await host.run('eraseNote', { id });
  expect(await actionsOf(host)).toEqual(['obligation.closed', 'note.erased']);
  expect(JSON.stringify(await trailOf(host))).not.toContain('zanzibar');
});

test('retention removes old entries, save those about open work', async () => {
  const { id: _, ...stuck } = poster();
  const host = await rig({ agent: stuck, options: { retention: { auditDays: 1 } } });
  await host.say('Do it', { card });
  await host.operate('raiseCommitment', { deadline: '30d' });
  await host.host.updateAgent({ agent, settings: { persona: 'Brief' }, reason: 'Tone' });
  await host.crash({ downMs: 2 * DAY });
  await host.advance(1_000);
  expect(await actionsOf(host)).toEqual(['commitment.limits_changed']);
});
