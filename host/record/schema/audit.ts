import type { Shape } from './shape.ts';

/** The audit trail. Format 2 adds it. */
export const SQL = `
  CREATE TABLE audit (
    agent TEXT, ordinal INTEGER, at INTEGER NOT NULL, action TEXT NOT NULL, "by" TEXT NOT NULL,
    reason TEXT, subject TEXT, origin TEXT, saidIn TEXT, commitments TEXT NOT NULL,
    details TEXT,
    PRIMARY KEY (agent, ordinal)
  ) STRICT;
  CREATE INDEX audit_in_order ON audit (at, agent, ordinal);
  CREATE INDEX audit_here ON audit (origin, ordinal) WHERE origin IS NOT NULL;
  CREATE INDEX audit_said_in ON audit (saidIn, agent) WHERE saidIn IS NOT NULL;
  CREATE INDEX audit_by_subject ON audit (subject, agent) WHERE subject IS NOT NULL;
`;

export const SHAPES = {
  audit: {
    key: ['agent', 'ordinal'],
    order: 'ordinal',
    json: ['commitments', 'details'],
  },
} satisfies Record<string, Shape>;
