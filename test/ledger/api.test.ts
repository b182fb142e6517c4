import { expect, test } from 'vitest';
import { ledgerDecisions } from '../../host/operations/features/ledger/decisions.ts';
import { ledgerReads } from '../../host/operations/features/ledger/lists.ts';
import { noteOperations } from '../../host/operations/features/ledger/notes.ts';
import { clientFrom, documentOf } from '../api/described.ts';
import { refusal, served } from '../api/served.ts';
import { found } from './support.ts';

const LEDGER = '/api/agents/default/obligations';
const DUTY = {
  statement: 'Report',
  rrule: 'FREQ=WEEKLY',
  due: '2100-01-01T09:00:00+01:00',
  timeZone: 'Europe/Berlin',
};

test("each of the ledger's operations, and its events, answer as the document says", async () => {
  const api = await served({ script: { reader: found({ due: 'Friday', passage: 'Bob will' }) } });
  const { invoke, called } = clientFrom(await documentOf(api), api);
  const call = (name, input = {}) => invoke(name, { agent: 'default', ...input });
  const decide = (name, { id }, input = {}) => call(name, { id, reason: 'said', ...input });

  const one = await call('recordObligation', {
    statement: 'Pay',
    due: 'EOD',
    premises: ['It rains'],
  });
  await decide('acknowledgeObligation', one);
  await decide('rescheduleObligation', one, { due: 'next Friday' });
  await call('revisePremise', { premise: 'It rains', state: 'retracted', reason: 'dry' });
  expect((await call('listObligations', { review: 'any' })).items).toHaveLength(1);
  await decide('confirmObligation', one);
  await decide('closeObligation', one, { status: 'kept' });
  await decide('reopenObligation', one);

  const duty = await decide('supersedeObligation', one, DUTY);
  const { next } = await decide('satisfyOccurrence', duty, { occurrence: DUTY.due });
  await decide('waiveOccurrence', duty, { occurrence: next });
  expect((await call('listOccurrences', { id: duty.id })).items).toHaveLength(2);

  const { id } = await call('sendNote', { text: 'Bob will send them.' });
  const note = await call('getNote', { id, waitSeconds: 40 });
  await call('getObligation', { id: note.obligations[0].id });
  for (const name of ['listNotes', 'listDue', 'exportDue', 'searchDue', 'searchObligations'])
    await call(name);
  await call('eraseNote', { id });
  expect([...called].sort()).toEqual(
    Object.keys({ ...ledgerReads, ...ledgerDecisions, ...noteOperations }).sort(),
  );

  const types = (await call('listEvents')).items.map(({ type }) => type);
  expect(types).toEqual(expect.arrayContaining(['obligation', 'note']));
});

test('conflicts are 409, and a named token decides in its own name', async () => {
  const api = await served();
  const dana = await api.named({ name: 'dana', agent: 'default' });
  const { id, history } = (await dana.post(LEDGER, DUTY)).body;
  expect(history).toMatchObject([{ by: 'dana' }]);

  const satisfy = (fields) => dana.post(`${LEDGER}/${id}/satisfy`, { reason: 'x', ...fields });
  expect(await satisfy({ occurrence: '2100-02-01T09:00Z' })).toMatchObject(
    refusal(409, 'occurrence_conflict'),
  );
  expect(await satisfy({ occurrence: DUTY.due, version: 9 })).toMatchObject(
    refusal(409, 'stale_version'),
  );
});

test('a note in a UTF-16 body is the same note', async () => {
  const api = await served({ script: { reader: found() } });
  const send = (body) => api.post('/api/agents/default/notes', body);
  const { body } = await send({ text: 'Grüße\nBob' });
  const again = await send(
    Buffer.from(`\uFEFF${JSON.stringify({ text: '\uFEFFGrüße\r\nBob' })}`, 'utf16le'),
  );
  expect(again).toMatchObject({ status: 202, body: { id: body.id, duplicate: true } });
});
