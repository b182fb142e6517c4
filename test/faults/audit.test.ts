import { expect, test } from 'vitest';
import { breaches } from './audit.ts';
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
    problems: [],
  };
}

const audit = (changes) => breaches({ ...sound(), ...changes }, { ...sound(), ...changes });
const standing = (status) => [{ conversation: order, status }];
const twice = (field) => ({ [field]: [...sound()[field], ...sound()[field]] });

test('the audit passes an order that was verified, or whose requester was told that it stopped', () => {
  expect(audit({})).toEqual([]);
  expect(audit({ commitments: standing('escalated'), sent: [notice('d1', 'Stopped')] })).toEqual(
    [],
  );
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
