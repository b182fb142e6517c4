/**
 * What a commitment's `work` has to reckon with, a region for each. Any of these can hold while the
 * work is elsewhere: a wait that was chosen outlasts a pause, and a verdict may be made mid-attempt.
 */

import { CHOSEN_WAITS } from '../protocols/waits.ts';
import { commitmentSetup } from './rules.ts';

const state = commitmentSetup.createStateConfig;

export const standing = {
  // An attempt is unsettled from its end until it is judged, or excused by a wait.
  attempt: state({
    initial: 'settled',
    states: {
      settled: {
        on: {
          'attempt.ended': { target: 'unsettled', actions: 'countChosenWait' },
          // The work may already meet the new version.
          'card.changed': { guard: 'hasWorkToJudge', target: 'unsettled' },
        },
      },
      unsettled: { on: { 'attempt.settled': 'settled', 'attempt.begun': 'settled' } },
    },
  }),

  verification: state({
    on: {
      'verification.asked': { guard: 'mayVerifyEarly', target: '.running', actions: 'countOwn' },
      // A person may have resting work judged as it stands. It stays where it is unless it passes.
      'verification.requested': { guard: 'mayVerifyAsIs', target: '.running', actions: 'setBatch' },
      attested: { guard: 'needsLastLook', target: '.running', actions: 'countOwn' },
    },
    initial: 'idle',
    states: {
      idle: { always: { guard: 'needsVerdict', target: 'running', actions: 'countOwn' } },
      running: {
        tags: 'verifying',
        entry: ['countVerification', 'launchVerification'],
        exit: 'stopVerification',
        on: {
          verdict: [
            {
              guard: 'isCurrentPass',
              target: '#closed.completed',
              actions: ['recordVerdict', 'quietIfInBatch'],
            },
            { guard: 'isOvertaken', target: 'overtaken', actions: 'recordVerdict' },
            { guard: 'isAwaited', target: 'idle', actions: ['recordVerdict', 'setVerdict'] },
          ],
          no_verdict: { guard: 'isAwaited', target: 'idle', actions: 'uncountOwn' },
          'verification.dropped': { target: 'idle', actions: 'uncountOwn' },
        },
      },
      // The requester wrote before the verdict came, so the attempt is not held against the agent.
      overtaken: { on: { 'attempt.begun': 'idle', 'card.changed': 'idle' } },
    },
  }),

  // The gravest of its tool calls that have no result yet.
  calls: state({
    on: {
      'call.changed': [
        ...(['uncertain_write', 'approval', 'writing'] as const).map((params) => ({
          guard: { type: 'leavesCall', params } as const,
          target: `.${params}`,
          actions: 'setCall' as const,
        })),
        { target: '.none', actions: 'setCall' },
      ],
    },
    initial: 'none',
    states: { none: {}, writing: {}, approval: {}, uncertain_write: {} },
  }),

  // What the agent has chosen to wait for, or a verdict must ask. It waits once the attempt has ended.
  wait: state({
    on: {
      'wait.chosen': [
        { guard: 'isBetweenAttempts' },
        ...CHOSEN_WAITS.map((params) => ({
          guard: { type: 'chooses', params } as const,
          target: `.${params}`,
          actions: 'setWait' as const,
        })),
      ],
      'verdict.blocked': { target: '.human_input', actions: 'setQuestion' },
      'wait.ended': { target: '.none', actions: 'clearWait' },
      'attempt.begun': { target: '.none', actions: 'clearWait' },
    },
    initial: 'none',
    states: { none: {}, ...Object.fromEntries(CHOSEN_WAITS.map((reason) => [reason, {}])) },
  }),

  allowance: state({
    on: {
      'allowance.spent': { guard: 'isOpen', target: '.spent', actions: 'setShortfall' },
      no_verdict: { guard: 'isVerifierUnpaid', target: '.spent', actions: 'setShortfall' },
      'allowance.raised': { target: '.left', actions: 'setRaise' },
      // A verdict takes no attempt. Whatever is still short is found to be so again.
      'card.changed': { target: '.left', actions: 'clearShortfall' },
    },
    initial: 'left',
    states: { left: {}, spent: {} },
  }),

  // A writer or verifier that gives out does not cut an attempt short, and a pause lifts nothing.
  escalation: state({
    initial: 'none',
    states: {
      none: {
        always: { guard: 'isEscalated', target: 'due' },
        on: {
          'subagent.ended': { guard: 'isWriterUnreachable', target: 'due' },
          no_verdict: { guard: 'isVerifierUnusable', target: 'due', actions: 'setNoVerdict' },
        },
      },
      due: { on: { 'escalation.lifted': { target: 'none', actions: 'clearEscalation' } } },
    },
  }),

  // Work in a tree of its own is saved before anything follows from the attempt.
  workspace: state({
    initial: 'saved',
    states: {
      saved: { on: { 'attempt.begun': { guard: 'hasOwnWorkspace', target: 'unsaved' } } },
      unsaved: { on: { 'workspace.saved': 'saved' } },
    },
  }),
};
