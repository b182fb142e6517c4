/** Puts to the person at the terminal what a commitment is waiting for them to decide. */

import { randomUUID } from 'node:crypto';
import { createInterface } from 'node:readline';
import { waitFor } from '../../../actors/core/protocols/waits.ts';
import { isRefusal } from '../../../actors/kernel/refusal.ts';
import { PinholdError } from '../../../host/kernel/errors.ts';
import type { CommitmentDetail } from '../../../host/operations/core/commitment-shapes.ts';
import type { Host } from '../../library/create-host.ts';
import type { Screen } from '../output/screen.ts';
import { OPERATOR } from './task.ts';

/** Gives an empty line if the person leaves with Ctrl-C or Ctrl-D. */
function readLine(screen: Screen, question: string): Promise<string> {
  screen.line(['bold', question], ['dim', ' (Enter leaves it for later)']);
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  return new Promise<string>((resolve) => {
    lines.once('close', () => resolve('')).question('› ', (line) => resolve(line.trim()));
  }).finally(() => lines.close());
}

async function readChoice(screen: Screen, question: string): Promise<boolean | undefined> {
  for (;;) {
    const answer = await readLine(screen, `${question} [y/n]`);
    if (answer === '') return undefined;
    if (/^(y|yes|n|no)$/i.test(answer)) return /^y/i.test(answer);
  }
}

async function decide(host: Host, screen: Screen, commitment: CommitmentDetail): Promise<boolean> {
  const { id, agent, conversation, version, waitingFor, receipts, card, next } = commitment;
  const who = { by: OPERATOR, reason: 'Decided at the terminal.' };
  const say = (text: string) =>
    host.sendMessage({ agent, conversation, id: randomUUID(), from: OPERATOR, text });

  const endedBy = waitFor(waitingFor)?.endedBy;
  if (endedBy === 'answer') {
    const answer = await readLine(screen, next);
    if (answer !== '') await host.answerCommitment({ id, version, answer, by: OPERATOR });
    return answer !== '';
  }

  if (endedBy === 'attester') {
    const toConfirm = card?.criteria.filter(({ attest, waived }) => attest && !waived) ?? [];
    for (const { text } of toConfirm) screen.line(`  ○ ${text}`);
    const accepted = await readChoice(screen, 'Is that so?');
    if (accepted === undefined) return false;

    const isRequesters = (attest: unknown): boolean => attest === 'requester';
    if (!toConfirm.every(({ attest }) => isRequesters(attest)))
      await host.attestCommitment({ id, version, accepted, ...who });
    if (toConfirm.some(({ attest }) => isRequesters(attest)))
      await say(accepted ? '/confirm' : 'No, I cannot confirm that.');
    return true;
  }

  const status = waitingFor === 'approval' ? 'held' : 'uncertain';
  const call = receipts.find((receipt) => receipt.status === status);
  if (!call || endedBy !== 'call') return false;

  screen.line(`  ${call.tool} ${JSON.stringify(call.args)}`);
  if (status === 'held' && isRefusal(call.result)) screen.line(`  ${call.result.error.message}`);
  const yes = await readChoice(
    screen,
    status === 'held' ? 'Allow this call?' : 'Did it take effect?',
  );
  if (yes === undefined) return false;

  const decision = { receipt: call.id, ...who };
  if (status === 'uncertain') await host.recordResult({ ...decision, happened: yes });
  else await (yes ? host.approveCall(decision) : host.denyCall(decision));
  return true;
}

/** Gives whether something was decided, so that the work may have moved on. */
export async function askPerson(host: Host, screen: Screen, id: string): Promise<boolean> {
  try {
    return await decide(host, screen, await host.getCommitment({ id }));
  } catch (error) {
    if (!(error instanceof PinholdError)) throw error;
    screen.line(['yellow', error.message]);
    return error.code === 'stale_version';
  }
}
