/** What the host's codes are called on the screen. One that is missing here reads well as it is spelled. */

const LABELS: Record<string, string> = {
  // Where work stands.
  proposed: 'Offered',
  in_progress: 'In progress',
  closed_incomplete: 'Closed as incomplete',
  close_incomplete: 'Close as incomplete',
  pending: 'Open',
  pending_unscheduled: 'Open, with no due',
  unscheduled: 'Unscheduled',
  due_soon: 'Due soon',
  held: 'Awaits approval',
  started: 'Running',
  uncertain: 'Result unknown',
  failure: 'Failed',
  timeout: 'Timed out',

  // What it waits for.
  human_input: 'An answer',
  external: 'Something outside',
  access: 'Access',
  approval: 'Approval',
  allowance: 'More allowance',
  deadline: 'A later deadline',
  uncertain_write: 'The result of a tool call',
  attestation: 'Confirmation',

  // Where an obligation came from, why it needs review, and why it closed.
  user_directed: 'A person asked for it',
  source_observed: 'It was found in a note',
  agent_committed: 'The agent took it on by itself',
  untrusted_provenance: 'It came from a source that is not trusted',
  premise_retracted: 'Something that it rests on was retracted',
  later_standing: 'A later note suggests that it no longer stands as recorded',
  neglected: 'The agent has been shown it again and again, and nothing was decided',
  reported: 'It was reported as done',
  evidenced: 'It was shown to be done',
  declared: 'It was declared done',
  not_an_obligation: 'It is not an obligation',
  no_longer_applies: 'It no longer applies',
  wont_do: 'It will not be done',
  duplicate: 'It is a duplicate',
  due_passed: 'Its due is long past',
  undated_aged: 'It stayed open too long with no due',
  neglect: 'Nobody saw to it',
  capacity: 'The ledger was full',

  // Who and what takes part.
  second_verifier: 'Second verifier',
  call: 'Tool call',
  delivery: 'Outgoing message',
  intake: 'Reading of a message',
  compaction: 'Summary',
  idempotent_write: 'Write that is safe to repeat',
  service: 'Sub-agent',
  ordinary: 'Note to self',

  // What was done.
  overruled: 'Criteria changed',
  signalled: 'Signal sent',
  'agent.commitments_on': 'Commitments turned on',
  'agent.commitments_off': 'Commitments turned off',
  'agent.work_cleared': 'Pending work cleared',
  'call.approved': 'Tool call approved',
  'call.denied': 'Tool call denied',
  'call.result_recorded': 'Result recorded',
  'commitment.answered': 'Question answered',
  'commitment.closed': 'Commitment closed as incomplete',
  'commitment.criterion_amended': 'Criterion amended',
  'commitment.criterion_waived': 'Criterion waived',
  'commitment.limits_changed': 'Limits changed',
  'commitment.signalled': 'Signal sent',
  'conversation.material_revoked': 'Material withdrawn',
  'delivery.confirmed': 'Message marked as sent',
  'delivery.resent': 'Message sent again',
  'delivery.discarded': 'Message discarded',
  'host.stopped': 'All agents stopped',
  'host.resumed': 'All agents resumed',
  'identity.linked': 'Accounts linked',
  'identity.unlinked': 'Account unlinked',
};

export function labelOf(code: string): string | undefined {
  return Object.hasOwn(LABELS, code) ? LABELS[code] : undefined;
}
