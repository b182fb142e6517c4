/** An operator's decisions about commitments and their tool calls. */

import { z } from 'zod';
import { grantSchema } from '../../../actors/core/protocols/settings.ts';
import type { Json } from '../../../actors/kernel/json.ts';
import { count } from '../../../actors/kernel/text.ts';
import { PinholdError } from '../../../host/kernel/errors.ts';
import type { CommitmentDetail } from '../../../host/operations/core/commitment-view.ts';
import type { CallStanding } from '../../../host/operations/core/commitments.ts';
import { numeric } from '../../config/schema.ts';
import type { Screen } from '../output/screen.ts';
import type { Handler } from '../shared/define.ts';
import type { Records } from '../shared/records.ts';
import { agentsOf, commonFlags, findCommitment, operate } from './operate.ts';
import { standingOf } from './views.ts';

type Common = z.output<typeof commonFlags>;

interface Decision {
  id: string;
  version: number;
  by: string | undefined;
  reason: string;
}

function onCommitment<Flags extends Common>(
  flags: z.ZodType<Flags>,
  decide: (
    records: Records,
    decision: Decision,
    flags: Flags,
    text: string,
  ) => Promise<CommitmentDetail>,
  { startsWork = true } = {},
): Handler {
  return operate({
    flags,
    startsWork,
    async act(records, given, [name = '', text = '']) {
      const { agent, by, reason, expectVersion } = given;
      const { id, version } = await findCommitment(records, agent, name);
      return decide(records, { id, version: expectVersion ?? version, by, reason }, given, text);
    },
    show(screen, detail) {
      screen.line(['bold', detail.key], ` is ${standingOf(detail)}, at version ${detail.version}.`);
      if (detail.closedAt === null) screen.line(detail.next);
    },
  });
}

function callDecision({ by, reason, expectVersion: version }: Common, [receipt = '']: string[]) {
  return { receipt, version, by, reason };
}

const showCall =
  (what: string) =>
  (screen: Screen, { receipt }: CallStanding): void =>
    screen.line(`${what} ${receipt}.`);

/** Text that is not JSON is taken as it stands. */
function jsonOrText(text: string): Json {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

const { shape: grant } = grantSchema;

const raiseFlags = commonFlags.extend({
  attempts: numeric(grant.attempts).optional(),
  calls: numeric(grant.calls).optional(),
  tokens: numeric(grant.tokens).optional(),
  cost: numeric(grant.cost).optional(),
  // Left to the host, which knows the zone that it is to be read in.
  deadline: z.string().optional(),
});

const resultFlags = commonFlags
  .extend({
    happened: z.boolean().default(false),
    notHappened: z.boolean().default(false),
    result: z.string().transform(jsonOrText).optional(),
  })
  .refine(({ happened, notHappened }) => happened !== notHappened, {
    path: ['happened'],
    error: 'give either this or --not-happened',
  });

export const handlers = {
  resume: onCommitment(commonFlags, (records, decision) => records.resumeCommitment(decision)),

  answer: onCommitment(commonFlags, (records, { id, version, by }, _, answer) =>
    records.answerCommitment({ id, version, by, answer }),
  ),

  raise: onCommitment(raiseFlags, (records, decision, flags) => {
    const { attempts, calls, tokens, cost, deadline } = flags;
    if ([attempts, calls, tokens, cost, deadline].every((value) => value === undefined)) {
      throw new PinholdError(
        'invalid_input',
        'Say what to raise: --attempts, --calls, --tokens, --cost or --deadline.',
      );
    }
    const allowance = { attempts, calls, tokens, cost };
    return records.raiseCommitment({ ...decision, allowance, deadline });
  }),

  attest: onCommitment(
    commonFlags.extend({ criterion: z.string().optional(), reject: z.boolean().default(false) }),
    (records, decision, { criterion, reject }) =>
      records.attestCommitment({ ...decision, criterion, accepted: !reject }),
    { startsWork: false },
  ),

  cancel: onCommitment(commonFlags, (records, decision) => records.cancelCommitment(decision), {
    startsWork: false,
  }),

  close: onCommitment(commonFlags, (records, decision) => records.closeCommitment(decision), {
    startsWork: false,
  }),

  approve: operate({
    flags: commonFlags,
    startsWork: true,
    act: (records, flags, args) => records.approveCall(callDecision(flags, args)),
    show: showCall('Approved'),
  }),

  deny: operate({
    flags: commonFlags,
    startsWork: true,
    act: (records, flags, args) => records.denyCall(callDecision(flags, args)),
    show: showCall('Denied'),
  }),

  'record-result': operate({
    flags: resultFlags,
    startsWork: true,
    act: (records, { happened, result, ...flags }, args) =>
      records.recordResult({ ...callDecision(flags, args), happened, result }),
    show: showCall('Recorded the result of'),
  }),

  signal: operate({
    flags: commonFlags,
    startsWork: true,
    async act(records, { agent: named, by }, [signal = '']) {
      const woken: string[] = [];
      for (const agent of await agentsOf(records, named))
        woken.push(...(await records.sendSignal({ agent, signal, by })).woken);
      return { woken };
    },
    show: (screen, { woken }) =>
      screen.line(
        woken.length > 0
          ? `Woke ${count(woken.length, 'commitment')}: ${woken.join(', ')}.`
          : 'Nothing is waiting on that signal.',
      ),
  }),
};
