/** Transitions of the commitment chart that drawn plans seldom reach, each with a plan that aims at it. */

const ask = { type: 'ask' };
const rethink = { type: 'change_mind' };
const overrule = { type: 'overrule' };
const confirm = { type: 'follow_up', text: '/confirm' };
const attest = { type: 'decide', decision: 'attest' };
const resume = { type: 'decide', decision: 'resume' };
const throwing = (pause, skip = 0) => ({ type: 'fault', fault: 'step_throws', skip, pause });
const assign = (card, more = {}) => ({ type: 'assign', card, ...more });

const offered = (...commands) => ({
  cast: { agent: 'promising' },
  commands: [{ type: 'set_capture' }, { type: 'wonder' }, ...commands],
});
const waiting = (...commands) => ({ cast: { agent: 'waiting' }, commands });
const amending = (writer, ...commands) => ({
  cast: { agent: 'waiting', writer },
  commands: [assign('judged'), rethink, ...commands],
});
const stalled = (...commands) => ({
  cast: { writer: 'slow' },
  commands: [ask, throwing('1m'), ...commands],
});
const withFiles = (...commands) => ({
  cast: { writer: 'attesting', verifier: ['sound', 'sound', 'sound', 'overtaken'] },
  limits: {},
  commands: [ask, ...commands],
});

export const RARE_PLANS = {
  'proposed: fault → cancelled': offered(throwing('2d')),
  'active.card.amending: subagent.ended [reportsOutage] → pinned': amending('erroring', {
    type: 'wait',
    pause: '1h',
  }),
  'active: signalled': {
    cast: { agent: ['waiting', 'waiting', 'silent'] },
    commands: [
      ...['red', 'green', 'blue'].map((room) => assign('judged', { room })),
      { type: 'signal' },
    ],
  },
  'active.card.drafting: fault → stalled': stalled(),
  'active.card.stalled: escalation.lifted → drafting': stalled(resume),
  'active.card.stalled: amendment.asked → drafting': stalled(rethink),
  'active.card.amending: fault → pinned': amending('slow', throwing('1m')),
  'active.work.waiting.access: resumed → routing': waiting(ask, resume),
  'active.card.amending: overruled → amending': amending('silent', overrule),
  'active.card.amending: stopped → pinned': amending('silent', { type: 'order', text: 'stop' }),
  'active.card.amending: amendment.asked → amending': amending('silent', rethink),
  'active.work.waiting.access: overruled → routing': waiting(ask, overrule),
  'active.work.waiting.human_input: overruled → routing': waiting(ask, overrule),
  'active.work.waiting.external: signalled → routing': waiting(ask, { type: 'signal' }),
  'active.verification.overtaken: card.changed → idle': {
    cast: { agent: ['lying', 'lying', 'silent'], verifier: 'slow' },
    commands: [ask, { type: 'ask', pause: '55s' }, overrule],
  },
  'proposed: source.lost → failed': offered({ type: 'revoke', kind: 'commitment' }),
  'active.clock.due_soon: fault → stalled': {
    commands: [assign('attested', { deadline: '10m', pause: '9m' }), throwing('5m')],
  },
  'active.work.waiting.uncertain_write: always [hasNoUncertainWrite] → routing': {
    commands: [{ type: 'fault', fault: 'write_unacknowledged' }, ask, { type: 'decide_call' }],
  },
  'active.work.waiting.attestation: attested [completesByAttesting] → completed': {
    commands: [assign('attested'), attest, confirm],
  },
  'active.work.waiting.attestation: attempt.started [isInTime] → in_progress': {
    commands: [assign('attested'), { type: 'follow_up' }],
  },
  'active.work.waiting.attestation: attested [needsLastLook]': withFiles(attest, confirm),
  'active.work.waiting.attestation: no_verdict [failsLastLook] → routing': withFiles(
    throwing('none', 1),
    attest,
  ),
};
