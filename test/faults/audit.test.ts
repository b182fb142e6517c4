import { expect, test } from 'vitest';
import { breaches, streamBreaches } from './audit.ts';
import { newRecord } from './outside.ts';

const order = 'order-1';
const notice = (id, text) => ({ id, conversation: order, role: 'notice', text });

/** One order that went as it should. */
function sound() {
  return {
    ...newRecord(),
    acknowledged: new Set([order]),
    placed: [{ id: 'w1', order }],
    sent: [notice('d1', 'Verified: it is complete')],
    messages: new Map([[order, [{ role: 'user' }]]]),
    commitments: [{ conversation: order, status: 'completed' }],
    pins: [],
    needs: [],
    problems: [],
  };
}

const audit = (changes) => breaches({ ...sound(), ...changes }, { ...sound(), ...changes });
const standing = (status) => [{ conversation: order, status, requester: 'ann' }];
const asking = (kind, conversation = order) => [{ conversation, kind }];
const twice = (field) => ({ [field]: [...sound()[field], ...sound()[field]] });

test('the audit passes an order that was verified, or whose requester was told that it stopped', () => {
  expect(audit({})).toEqual([]);
  expect(audit({ commitments: standing('escalated'), sent: [notice('d1', 'Stopped')] })).toEqual(
    [],
  );
});

test('the audit passes a write or a send in doubt, once a person has been asked about it', () => {
  const waiting = { commitments: standing('waiting'), sent: [notice('d1', 'Did it happen?')] };
  expect(audit({ ...waiting, needs: asking('uncertain_write') })).toEqual([]);
  expect(audit({ sent: [], needs: asking('uncertain_send') })).toEqual([]);

  expect(audit({ ...waiting, needs: asking('uncertain_write', 'order-2') })).toHaveLength(1);
  expect(audit({ ...waiting, sent: [], needs: asking('uncertain_write') })).toHaveLength(1);
});

test('the audit finds an event that a stream missed, repeated, moved or made up', () => {
  const [a1, a2, b1] = ['a1', 'a2', 'b1'].map((id) => ({ agent: id[0], id }));
  const findings = (...followed) => streamBreaches(followed, [a1, a2, b1]);

  expect(findings(b1, a1, { ...a2, cursor: 'its own' })).toEqual([]);
  expect(findings(a1, b1)).toHaveLength(1);
  expect(findings(a1, a2, a2, b1)).toHaveLength(1);
  expect(findings(a2, a1, b1)).toHaveLength(1);
  expect(findings(a1, a2, b1, { agent: 'c' })).toHaveLength(1);
});

test.each([
  ['a lost message', { messages: new Map() }, /stored 0 times/],
  ['a second commitment', twice('commitments'), /2 commitments/],
  ['a repeated write', twice('placed'), /placed 2 times/],
  ['a repeated send', twice('sent'), /sent twice/],
  ['a second completion', { sent: [...sound().sent, notice('d2', 'Verified: ')] }, /2 times/],
  ['a completion with no write', { placed: [] }, /never placed/],
  ['a completion that nobody heard of', { sent: [] }, /nobody was told/],
  ['a completion that was undone', { commitments: standing('open') }, /verified and is open/],
  ['a pin that was left', { pins: [{ conversation: order }] }, /still pinned/],
  ['work that is stuck', { commitments: standing('verifying'), sent: [] }, /nobody has it/],
  ['a silent escalation', { commitments: standing('escalated'), sent: [] }, /nobody has it/],
  ['a refused message that was stored', { refused: new Set([order]) }, /refused, and is stored/],
  ['a host that is unwell', { problems: [{ message: 'Set aside' }] }, /health: Set aside/],
])('the audit finds %s', (_, changes, finding) => {
  expect(audit(changes)).toContainEqual(expect.stringMatching(finding));
});
