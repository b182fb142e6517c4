/**
 * A commitment: work that the agent owes. While it is active, its `card`, its `work` and its
 * `clock` move side by side. The only ways to `completed` are a current passing verdict and the
 * last attestation on a verdict that otherwise passes.
 *
 * Tags tell the conversation where the work stands: `ready` for a turn, `suspended` until helpers
 * end, or `underway` with nothing needed from it.
 */

import { defineChart } from '../../kernel/chart.ts';
import type { Topic } from './notices.ts';
import { projectCommitment } from './project.ts';
import { commitmentSetup, initialContext } from './rules.ts';

const tell = (params: Topic) => ({ type: 'tell', params }) as const;

const newAttempt = { guard: 'isInTime', target: '#in_progress', actions: 'beginAttempt' } as const;
/** A person may have resting work judged as it stands. It stays where it is unless it passes. */
const verifyAsIs = {
  guard: 'mayVerifyAsIs',
  actions: ['setBatch', 'launchVerification'],
} as const;
const wake = { target: '#routing', actions: ['endWait', 'passOnWord'] } as const;
const pastDeadline = { guard: 'isOverdue', target: '#waiting.deadline' } as const;

export const commitmentMachine = commitmentSetup.createMachine({
  id: 'commitment',
  context: ({ input }) => initialContext(input),
  initial: 'new',
  states: {
    new: { always: [{ guard: 'isOffer', target: 'proposed' }, { target: 'active' }] },

    // A promise that the agent made only in prose. It lapses in silence.
    proposed: {
      after: { offer: { target: 'closed.cancelled', actions: 'setLapse' } },
      on: {
        assented: { target: 'active', actions: 'setAssent' },
        fault: { target: 'closed.cancelled', actions: 'setLapse' },
        cancelled: { target: 'closed.cancelled', actions: 'setClosure' },
        'source.lost': { target: 'closed.failed', actions: 'setLostSource' },
      },
    },

    active: {
      type: 'parallel',
      on: {
        verdict: [
          {
            guard: 'isCurrentPass',
            target: 'closed.completed',
            actions: ['recordPass', 'quietIfInBatch'],
          },
          { guard: 'isAwaited', actions: ['recordVerdict', 'setVerdict'] },
        ],
        no_verdict: { guard: 'isAwaited', actions: ['dropVerification', 'setNoVerdict'] },
        'call.changed': { actions: 'setCall' },
        // It may come before the turn that chose the wait has ended.
        signalled: { actions: ['endWait', 'passOnWord'] },
        'allowance.raised': { actions: 'setRaise' },
        adopted: { actions: 'setAdoption' },
        cancelled: { target: 'closed.cancelled', actions: 'setClosure' },
        closed_incomplete: { target: 'closed.closed_incomplete', actions: 'setClosure' },
        'source.lost': { target: 'closed.failed', actions: 'setLostSource' },
      },

      states: {
        card: {
          initial: 'missing',
          states: {
            missing: { always: [{ guard: 'hasCard', target: 'pinned' }, { target: 'drafting' }] },
            drafting: {
              entry: ['countWriter', 'launchWriter'],
              on: {
                'subagent.ended': [
                  { guard: 'bringsCard', target: 'pinned', actions: ['keepCard', 'setCard'] },
                  {
                    guard: 'isWriterUnreachable',
                    target: 'stalled',
                    actions: 'setWriterOutage',
                  },
                  {
                    guard: 'writerHasTriesLeft',
                    target: 'drafting',
                    reenter: true,
                    actions: 'countWriterTries',
                  },
                  { target: '#commitment.closed.failed', actions: 'setNoCard' },
                ],
                fault: { target: 'stalled', actions: 'stopWriter' },
              },
            },
            stalled: { always: { guard: 'isBackAtWork', target: 'drafting' } },
            pinned: { tags: 'pinned', entry: 'announceCard' },
          },
        },

        work: {
          on: {
            paused: '.paused',
            fault: { target: '.escalated', actions: 'setEscalation' },
            stopped: { target: '.escalated', actions: 'setEscalation' },
          },

          initial: 'starting',
          states: {
            starting: {
              always: [{ guard: 'hasTurn', target: 'in_progress' }, { target: 'routing' }],
            },

            // Every attempt and every wait ends here, so what comes next is decided in one place.
            routing: {
              id: 'routing',
              always: [
                { guard: 'hasUnsavedWork', target: 'checkpointing' },
                {
                  guard: 'hasUncertainWrite',
                  target: 'waiting.uncertain_write',
                  actions: 'excuseAttempt',
                },
                { guard: 'awaitsApproval', target: 'waiting.approval', actions: 'excuseAttempt' },
                { guard: 'isEscalated', target: 'escalated' },
                pastDeadline,
                { guard: 'isShort', target: 'waiting.allowance' },
                {
                  guard: { type: 'waitsOn', params: 'human_input' },
                  target: 'waiting.human_input',
                  actions: 'excuseAttempt',
                },
                {
                  guard: { type: 'waitsOn', params: 'access' },
                  target: 'waiting.access',
                  actions: 'excuseAttempt',
                },
                {
                  guard: { type: 'waitsOn', params: 'external' },
                  target: 'waiting.external',
                  actions: 'excuseAttempt',
                },
                { guard: 'isUnsettled', target: 'verifying' },
                { guard: 'awaitsAttestation', target: 'waiting.attestation' },
                { guard: 'hasStalled', target: 'open.backing_off' },
                { target: 'open.ready' },
              ],
            },

            open: {
              entry: 'checkAllowance',
              always: [{ guard: 'isObstructed', target: 'routing' }, pastDeadline],
              on: {
                'attempt.started': newAttempt,
                'allowance.spent': { target: 'routing', actions: 'setShortfall' },
                'attempt.too_late': '#waiting.deadline',
                'verification.requested': verifyAsIs,
              },
              initial: 'ready',
              states: {
                backing_off: { tags: 'underway', after: { backoff: 'ready' } },
                ready: { tags: 'ready' },
              },
            },

            in_progress: {
              id: 'in_progress',
              exit: ['releaseAttempt', 'dropTurn'],
              always: { ...pastDeadline, actions: 'endAttempt' },
              on: {
                'verification.asked': {
                  guard: 'mayVerifyEarly',
                  actions: ['countVerification', 'launchVerification'],
                },
                'wait.chosen': { actions: 'setWait' },
              },
              initial: 'working',
              states: {
                working: {
                  tags: 'underway',
                  on: {
                    'turn.ended': [
                      {
                        guard: 'awaitsHelpers',
                        target: 'awaiting_helpers',
                        actions: 'setTurnEnd',
                      },
                      {
                        guard: 'isFromOwner',
                        target: '#routing',
                        actions: ['setTurnEnd', 'endAttempt'],
                      },
                    ],
                  },
                },
                awaiting_helpers: {
                  tags: 'suspended',
                  on: { 'attempt.continued': { target: 'working', actions: 'continueAttempt' } },
                },
              },
            },

            // Work in a tree of its own is saved before anything follows from the attempt.
            checkpointing: {
              tags: 'underway',
              entry: 'checkpoint',
              on: { checkpointed: { target: 'routing', actions: 'setSaved' } },
            },

            verifying: {
              tags: 'underway',
              exit: ['stopVerification', 'dropVerification'],
              always: [{ guard: 'isObstructed', target: 'routing' }, pastDeadline],
              on: { 'attempt.started': newAttempt },
              initial: 'gathering',
              states: {
                // The card may be late, or a write that was cut off may not have said how it ended.
                gathering: {
                  always: { guard: 'isReadyToJudge', target: 'judging' },
                },
                judging: {
                  always: [
                    { guard: 'isObstructed', target: '#routing' },
                    { guard: 'isJudged', target: '#routing', actions: 'settle' },
                    {
                      guard: 'needsVerification',
                      actions: ['countVerification', 'launchVerification'],
                    },
                  ],
                },
              },
            },

            waiting: {
              id: 'waiting',
              entry: ['stopVerification', 'dropVerification'],
              // A helper's commitment tells no person. Once adopted, it says again what it needs.
              on: {
                adopted: { target: 'routing', actions: 'setAdoption' },
                'verification.requested': verifyAsIs,
              },
              initial: 'human_input',
              states: {
                human_input: {
                  entry: [tell('question'), tell('many_waits')],
                  always: pastDeadline,
                  on: {
                    'attempt.started': newAttempt,
                    resumed: wake,
                  },
                },
                access: {
                  entry: [tell('access'), tell('many_waits')],
                  always: pastDeadline,
                  on: {
                    'attempt.started': newAttempt,
                    resumed: wake,
                  },
                },
                external: {
                  entry: [tell('dependency'), tell('many_waits')],
                  on: { signalled: wake, 'attempt.started': newAttempt, resumed: wake },
                  always: pastDeadline,
                  after: {
                    until: {
                      guard: 'hasEndTime',
                      target: '#routing',
                      actions: ['reportWake', 'endWait'],
                    },
                  },
                  initial: 'starting',
                  states: {
                    starting: {
                      always: [
                        { guard: 'hasCheckToPoll', target: 'sleeping' },
                        { target: 'listening' },
                      ],
                    },
                    listening: {},
                    sleeping: { after: { poll: 'polling' } },
                    polling: {
                      entry: 'poll',
                      exit: 'stopPoll',
                      on: {
                        polled: [
                          {
                            guard: 'hasPollPassed',
                            target: '#routing',
                            actions: ['reportWake', 'endWait'],
                          },
                          { target: 'sleeping', actions: 'countPoll' },
                        ],
                      },
                    },
                  },
                },
                // The tool call's own chart asks the person in these two.
                approval: { always: { guard: 'isApprovalOver', target: '#routing' } },
                uncertain_write: { always: { guard: 'hasNoUncertainWrite', target: '#routing' } },
                allowance: {
                  entry: tell('allowance'),
                  on: {
                    'allowance.raised': { target: '#routing', actions: 'setRaise' },
                  },
                },
                deadline: {
                  entry: tell('deadline'),
                  on: {
                    'deadline.moved': '#routing',
                  },
                },
                attestation: {
                  entry: tell('attestation'),
                  on: {
                    'verification.requested': {},
                    attested: [
                      {
                        guard: 'isLastAttestation',
                        target: '#commitment.closed.completed',
                        actions: ['recordAttestation', 'setClosure'],
                      },
                      { target: '#routing', actions: ['recordAttestation', 'setAttestation'] },
                    ],
                    'attempt.started': newAttempt,
                  },
                },
              },
            },

            escalated: {
              entry: ['stopVerification', 'dropVerification', tell('escalated')],
              on: {
                resumed: { target: 'routing', actions: ['startAfresh', 'passOnWord'] },
                'verification.requested': verifyAsIs,
                'attempt.started': { ...newAttempt, actions: ['startAfresh', 'beginAttempt'] },
                adopted: { target: 'routing', actions: 'setAdoption' },
                stopped: {},
              },
            },

            paused: {
              entry: ['stopVerification', 'dropVerification', tell('paused')],
              on: {
                unpaused: { target: 'routing', actions: 'countIntervention' },
                adopted: { target: 'paused', reenter: true, actions: 'setAdoption' },
                stopped: {},
              },
            },
          },
        },

        clock: {
          on: {
            'deadline.moved': { target: '.on_time', actions: 'moveDeadline' },
            'review.due': { actions: tell('review') },
          },
          initial: 'starting',
          states: {
            starting: {
              always: [
                { guard: 'hasReviewDate', target: 'on_time', actions: 'scheduleReview' },
                { target: 'on_time' },
              ],
            },
            on_time: { after: { dueSoon: 'due_soon' }, on: { fault: 'stalled' } },
            due_soon: { after: { due: 'overdue' }, on: { fault: 'stalled' } },
            // The step that was set aside may have used up its timer.
            stalled: { always: { guard: 'isBackAtWork', target: 'on_time' } },
            overdue: { entry: 'setOverdue' },
          },
        },
      },
    },

    closed: {
      tags: 'ended',
      entry: ['stopWriter', 'stopVerification', 'abandonHeldCalls'],
      initial: 'completed',
      states: {
        completed: { type: 'final', entry: tell('completed') },
        cancelled: { type: 'final', entry: tell('cancelled') },
        failed: { type: 'final', entry: tell('failed') },
        closed_incomplete: { type: 'final', entry: tell('closed_incomplete') },
      },
    },
  },
});

export const commitmentChart = defineChart(commitmentMachine, projectCommitment);
