/** The words that a newcomer cannot be expected to know. Each is matched by its forms: the commonest only as a heading. */

export interface Entry {
  term: string;
  forms: RegExp;
  meaning: string;
}

const entry = (term: string, forms: string, meaning: string): Entry => ({
  term,
  forms: new RegExp(`\\b(?:${forms})\\b`, 'i'),
  meaning,
});

export const GLOSSARY: Entry[] = [
  entry(
    'Allowance',
    'allowance',
    'How many attempts, model calls and tokens one commitment may use. When it is spent, the work waits for you to raise it.',
  ),
  entry(
    'Attest',
    'attest(?:ed|ing|ation)?',
    'To give your word that a criterion is met, where only a person can tell.',
  ),
  entry(
    'Audience',
    'audience',
    'The people who may read a conversation, and the work that was asked for in it.',
  ),
  entry(
    'Bus',
    'bus',
    'Carries the model calls of writers, verifiers and helpers to the workers that make them.',
  ),
  entry(
    'Capture',
    'captures?',
    'A small model reads each message, and makes a request for work into a commitment even if the agent would not.',
  ),
  entry(
    'Card',
    'cards?',
    'The list of criteria that a piece of work must meet. The agent cannot change it.',
  ),
  entry(
    'Caught',
    'caught',
    'The agent said that it was done, and the work did not meet its criteria.',
  ),
  entry('Classifier', 'classifier', 'The model that decides whether a message asks for work.'),
  entry(
    'Commitment',
    '^commitments?$',
    'Work that an agent has taken on. It stays open until it is checked and passes, or a person closes it.',
  ),
  entry(
    'Criteria',
    'criteri(?:a|on)',
    'What must be true for the work to count as done. Together they are called its card.',
  ),
  entry(
    'Deferred',
    'deferred',
    'Assigned work that waits because the agent has too much open. A later scan takes it up.',
  ),
  entry('Drafting', 'drafting', 'The criteria for this work are being written.'),
  entry('Duty', 'duty', 'An obligation that comes round again, such as a weekly report.'),
  entry(
    'Escalated',
    'escalated',
    'The work has stopped without passing, and stays so until a person resumes or closes it.',
  ),
  entry('Lead time', 'lead time', 'How long before its due the agent starts being reminded of it.'),
  entry('Ledger', 'ledger', "An agent's record of who owes what to whom."),
  entry(
    'Obligation',
    '^obligations?$',
    'Something that is owed, by the agent or by a person: a promise, a reminder or a recurring duty.',
  ),
  entry(
    'Pin',
    'pins?',
    'A note that the agent is shown on every model call, so that it cannot forget. Each open commitment has one.',
  ),
  entry(
    'Runner',
    'runner',
    "A program that takes the agent's turns in place of the host's own loop, such as a coding agent.",
  ),
  entry(
    'Source',
    'assignment sources?',
    'A place where people assign work to an agent, such as an issue tracker.',
  ),
  entry(
    'Sub-agent',
    'sub-agents?',
    'A model that works beside the agent: a writer sets criteria, a verifier judges the work, and a helper takes on part of it.',
  ),
  entry('Supersede', 'superseded?', 'To close an obligation and record another in its place.'),
  entry(
    'Unmapped',
    'unmapped',
    'Assigned by somebody who is not among the people that this source accepts work from, so nothing is opened.',
  ),
  entry(
    'Verifier',
    'verifiers?',
    'A separate model that judges whether the work meets its criteria.',
  ),
  entry(
    'Waive',
    'waived?',
    'To let something go. It is no longer required, and never counts as done.',
  ),
  entry('Writer', 'writer', 'A separate model that turns a request into criteria.'),
];
