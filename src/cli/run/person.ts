/** Puts to the person at the terminal what a commitment is waiting for them to decide. */

import type { Interface } from 'node:readline';
import { waitFor } from '../../../actors/core/protocols/waits.ts';
import { isRefusal } from '../../../actors/kernel/refusal.ts';
import { PinholdError } from '../../../host/kernel/errors.ts';
import type { CommitmentDetail } from '../../../host/operations/core/commitment-shapes.ts';
import type { Host } from '../../library/create-host.ts';
import { openPrompt } from '../output/prompt.ts';
import type { Screen } from '../output/screen.ts';
import { toConfirm } from './advice.ts';
import { OPERATOR } from './task.ts';

/** What is typed answers the open question if there is one, and otherwise steers the work. */
export class Keyboard {
  readonly screen: Screen;
  /** Says something in the task's conversation. It reports its own failure. */
  readonly send: (text: string) => Promise<void>;
  readonly #input: Interface;
  #answer: ((line: string) => void) | undefined;
  #isClosed = false;

  constructor(screen: Screen, send: (text: string) => Promise<void>) {
    this.screen = screen;
    this.send = send;
    this.#input = openPrompt(screen, 'you › ');
    this.#input.on('line', (line) => {
      const [text, answer] = [line.trim(), this.#answer];
      this.#answer = undefined;
      if (answer) answer(text);
      else if (text !== '') void send(text);
    });
    this.#input.on('close', () => {
      this.#isClosed = true;
      this.#answer?.('');
    });
    // At a prompt Ctrl-C is only a key.
    this.#input.on('SIGINT', () => {
      if (!this.#answer) process.kill(process.pid, 'SIGINT');
      this.close();
    });
  }

  /** Gives an empty line if the person leaves with Ctrl-C or Ctrl-D. */
  ask(question: string): Promise<string> {
    if (this.#isClosed) return Promise.resolve('');
    this.screen.line(['bold', question], ['dim', ' (Enter leaves it for later)']);
    return new Promise((resolve) => {
      this.#answer = resolve;
    });
  }

  async choose(question: string): Promise<boolean | undefined> {
    for (;;) {
      const answer = await this.ask(`${question} [y/n]`);
      if (answer === '') return undefined;
      if (/^(y|yes|n|no)$/i.test(answer)) return /^y/i.test(answer);
    }
  }

  close(): void {
    this.#input.close();
  }
}

async function decide(
  host: Host,
  keyboard: Keyboard,
  commitment: CommitmentDetail,
): Promise<boolean> {
  const { id, version, waitingFor, receipts, next } = commitment;
  const { screen } = keyboard;
  const who = { by: OPERATOR, reason: 'Decided at the terminal.' };

  const endedBy = waitFor(waitingFor)?.endedBy;
  if (endedBy === 'answer') {
    const answer = await keyboard.ask(next);
    // As a message it is the requester's own word, which can also amend the card.
    if (answer !== '') await keyboard.send(answer);
    return answer !== '';
  }

  if (endedBy === 'attestation') {
    const open = toConfirm(commitment);
    for (const { text } of open) screen.line(`  ○ ${text}`);
    const accepted = await keyboard.choose('Is that so?');
    if (accepted === undefined) return false;

    const isRequesters = (attest: unknown): boolean => attest === 'requester';
    if (!open.every(({ attest }) => isRequesters(attest)))
      await host.attestCommitment({ id, version, accepted, ...who });
    if (open.some(({ attest }) => isRequesters(attest)))
      await keyboard.send(accepted ? '/confirm' : 'No, I cannot confirm that.');
    return true;
  }

  const status = waitingFor === 'approval' ? 'held' : 'uncertain';
  const call = receipts.find((receipt) => receipt.status === status);
  if (!call || (endedBy !== 'approval' && endedBy !== 'recorded_result')) return false;

  screen.line(`  ${call.tool} ${JSON.stringify(call.args)}`);
  if (status === 'held' && isRefusal(call.result)) screen.line(`  ${call.result.error.message}`);
  const yes = await keyboard.choose(status === 'held' ? 'Allow this call?' : 'Did it take effect?');
  if (yes === undefined) return false;

  const decision = { receipt: call.id, ...who };
  if (status === 'uncertain') await host.recordResult({ ...decision, happened: yes });
  else await (yes ? host.approveCall(decision) : host.denyCall(decision));
  return true;
}

/** Gives whether something was decided, so that the work may have moved on. */
export async function askPerson(host: Host, keyboard: Keyboard, id: string): Promise<boolean> {
  try {
    return await decide(host, keyboard, await host.getCommitment({ id }));
  } catch (error) {
    if (!(error instanceof PinholdError)) throw error;
    keyboard.screen.line(['yellow', error.message]);
    return error.code === 'stale_version';
  }
}
