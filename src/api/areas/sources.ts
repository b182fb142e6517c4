/** The routes and answers for assignment sources. */

import { z } from 'zod';
import { definitionSchema } from '../../../actors/features/sources/definition.ts';
import { ASSIGNMENT_STATES } from '../../../actors/features/sources/kinds.ts';
import { COVERAGES, SOURCE_STATES } from '../../../actors/features/sources/protocol.ts';
import { route } from './route.ts';
import { named, page } from './shapes.ts';

const SOURCES = '/api/agents/{agent}/sources';
const SOURCE = `${SOURCES}/{source}`;

/** A source opens work in other people's names, so only the operator may change one. */
export const routes = {
  listSources: route('GET', SOURCES, 'agent'),
  saveSource: route('POST', SOURCES, 'operator'),
  getSource: route('GET', SOURCE, 'agent'),
  removeSource: route('POST', `${SOURCE}/remove`, 'operator'),
  previewSource: route('POST', `${SOURCE}/preview`, 'operator'),
  enableSource: route('POST', `${SOURCE}/enable`, 'operator'),
  disableSource: route('POST', `${SOURCE}/disable`, 'operator'),
  scanSource: route('POST', `${SOURCE}/scan`, 'agent', 202),
  listAssignments: route('GET', `${SOURCE}/assignments`, 'agent'),
};

const covered = { coverage: z.enum(COVERAGES), problems: z.array(z.string()) };
const scan = z.object({ ...covered, at: z.string(), found: z.int() }).nullable();

const source = named(
  'Source',
  z.object({
    agent: z.string(),
    source: z.string(),
    state: z.enum(SOURCE_STATES),
    version: z.int(),
    by: z.string(),
    reason: z.string(),
    definition: definitionSchema,
    preview: scan,
    scan,
    work: z.object({ open: z.int(), deferred: z.int(), unmapped: z.int() }),
  }),
);

const previewed = z.object({
  id: z.string(),
  title: z.string(),
  requester: z.string(),
  person: z.string().nullable(),
  outcome: z.enum([...ASSIGNMENT_STATES, 'new']),
});

const assignment = z.object({
  id: z.string(),
  state: z.enum(ASSIGNMENT_STATES),
  commitment: z.string().nullable(),
});

export const answers = {
  listSources: page(source),
  saveSource: source,
  getSource: source,
  removeSource: z.object({ source: z.string() }),
  previewSource: z.object({ source, ...covered, items: z.array(previewed) }),
  enableSource: source,
  disableSource: source,
  scanSource: source,
  listAssignments: page(named('Assignment', assignment)),
};
