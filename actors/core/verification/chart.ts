/** One verification of one commitment: exact checks, a model for what is left, and a last look. */

import { assertEvent, assign, setup } from 'xstate';
import { type Chart, defineChart } from '../../kernel/chart.ts';
import { extended } from '../../kernel/extended.ts';
import { LIMITS } from '../../kernel/limits.ts';
import type { Timed } from '../../kernel/transaction.ts';
import type { Finding } from '../../pins/verdicts.ts';
import { undecided } from '../prompts/verifier.ts';
import { subagentEnd } from '../protocols/turn.ts';
import type {
  VerificationContext,
  VerificationEvent,
  VerificationInput,
} from '../protocols/verification.ts';
import * as actions from './actions.ts';

/** A check that skipped something proves no absence. A verifier says whether that part matters. */
function referred(found: Finding): Finding {
  const evidence = `${found.evidence}. So the verifier must judge whether what it skipped matters.`;
  return { ...found, status: 'unknown', evidence };
}

export const verificationMachine = setup({
  types: {} as {
    context: VerificationContext;
    events: Timed<VerificationEvent>;
    input: VerificationInput;
  },
  guards: {
    isAttested: ({ context }) => context.findings.length > 0,
    needsInspection: ({ context }) => context.needsInspection || context.hasWorkspace === true,
    needsConfirming: ({ context }) =>
      context.hasWorkspace === true &&
      undecided(context).length === 0 &&
      context.findings.every(({ status }) => status !== 'fail'),
    needsVerifier: ({ context }) =>
      !context.moved &&
      context.findings.every(
        ({ id, status }) =>
          status === 'pass' || (context.forModel.includes(id) && status === 'unknown'),
      ) &&
      undecided(context).length > 0,
    needsSecondOpinion: ({ context }) => context.hasSecondVerifier && undecided(context).length > 0,
    hasReport: (args) => subagentEnd(args).result !== null,
    isOutOfAllowance: (args) => subagentEnd(args).ending === 'out_of_allowance',
    hasTriesLeft: (args) => {
      const { ending, triesUsed } = subagentEnd(args);
      return ending !== 'unreachable' && args.context.tries + triesUsed < LIMITS.subagentTries;
    },
  },
  actions: {
    ...actions,
    setInspection: assign(({ context, event }) => {
      assertEvent(event, 'inspected');
      const { partial = [], moved } = event;
      const findings = event.findings.map((found) =>
        partial.includes(found.id) ? referred(found) : found,
      );
      return {
        findings: [...context.findings, ...findings],
        forModel: [...context.forModel, ...partial],
        ...(moved && { moved }),
      };
    }),
    countLaunch: assign(({ context }) => ({ launches: context.launches + 1 })),
    setReport: assign((args) => {
      const { result } = subagentEnd(args);
      if (!result || !('report' in result)) return {};
      const { summary, findings, objections } = result.report;
      const raised = args.context.objections;
      const fresh = objections.filter(({ text }) => !raised.some((one) => one.text === text));
      return {
        summary,
        findings: [...args.context.findings, ...findings],
        objections: [...raised, ...fresh],
        tries: 0,
      };
    }),
    setFailure: assign((args) => {
      const { triesUsed, problem } = subagentEnd(args);
      return { tries: args.context.tries + triesUsed, problem };
    }),
    setFault: assign(({ event }) => {
      assertEvent(event, 'fault');
      return { problem: event.reason };
    }),
  },
}).createMachine({
  id: 'verification',
  context: ({ input: { attested, ...input } }) =>
    extended(input, {
      findings: attested?.findings ?? [],
      objections: [],
      summary: attested?.summary ?? '',
      launches: 0,
      tries: 0,
      problem: null,
    }),
  initial: 'running',
  states: {
    running: {
      on: {
        stop: { target: 'ended.stopped', actions: 'stopVerifier' },
        fault: { target: 'ended.unusable', actions: ['setFault', 'stopVerifier'] },
      },
      initial: 'starting',
      states: {
        starting: {
          always: [
            { guard: 'isAttested', target: 'confirming' },
            { guard: 'needsInspection', target: 'inspecting' },
            { target: 'inspected' },
          ],
        },
        inspecting: {
          entry: 'inspect',
          on: { inspected: { target: 'inspected', actions: 'setInspection' } },
        },
        // A failing exact check makes the verifier's opinion needless.
        inspected: {
          always: [{ guard: 'needsVerifier', target: 'judging' }, { target: '#judged' }],
        },
        judging: {
          entry: ['countLaunch', { type: 'launchVerifier', params: 'verifier' }],
          on: {
            'subagent.ended': [
              { guard: 'hasReport', target: 'reported', actions: 'setReport' },
              { guard: 'isOutOfAllowance', target: '#verification.ended.out_of_allowance' },
              { guard: 'hasTriesLeft', target: 'judging', reenter: true, actions: 'setFailure' },
              { target: '#verification.ended.unusable', actions: 'setFailure' },
            ],
          },
        },
        reported: {
          always: [
            { guard: 'needsSecondOpinion', target: 'second_opinion' },
            { target: 'decided' },
          ],
        },
        // If it gives nothing, the first verifier's `unknown` stands.
        second_opinion: {
          entry: ['countLaunch', { type: 'launchVerifier', params: 'second_verifier' }],
          on: {
            'subagent.ended': [
              { guard: 'hasReport', target: 'decided', actions: 'setReport' },
              { guard: 'isOutOfAllowance', target: '#verification.ended.out_of_allowance' },
              {
                guard: 'hasTriesLeft',
                target: 'second_opinion',
                reenter: true,
                actions: 'setFailure',
              },
              { target: '#judged' },
            ],
          },
        },
        decided: {
          always: [{ guard: 'needsConfirming', target: 'confirming' }, { target: '#judged' }],
        },
        // Files can change while a model thinks, or a person does.
        confirming: {
          entry: 'confirm',
          on: { inspected: { target: '#judged', actions: 'setInspection' } },
        },
      },
    },
    ended: {
      tags: 'ended',
      initial: 'judged',
      states: {
        judged: { id: 'judged', type: 'final', entry: 'reportVerdict' },
        unusable: { type: 'final', entry: { type: 'reportNoVerdict', params: 'unusable' } },
        out_of_allowance: {
          type: 'final',
          entry: { type: 'reportNoVerdict', params: 'allowance' },
        },
        stopped: { type: 'final' },
      },
    },
  },
});

export const verificationChart: Chart = {
  ...defineChart(verificationMachine),
  outlasting: ['commitment'] satisfies (keyof VerificationContext)[],
};
