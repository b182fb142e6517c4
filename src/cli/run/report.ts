/** A run as Markdown for a pull request. */

import { fairShare } from '../../../actors/core/prompts/record.ts';
import { clip, count, wellFormed } from '../../../actors/kernel/text.ts';
import { OBJECTION_LABELS } from '../../../actors/pins/render.ts';
import type { Finding } from '../../../actors/pins/verdicts.ts';
import type { CommitmentDetail } from '../../../host/operations/core/commitment-shapes.ts';
import type { Changes } from '../output/changes.ts';
import { describeSpend, standingVerdict } from '../output/parts.ts';
import { code, fenced, folded, prose } from './markdown.ts';
import type { Result } from './result.ts';

type Verdict = CommitmentDetail['verdicts'][number];

/** GitHub takes 65,536 characters in a description. */
const MOST_CHARACTERS = 60_000;
const FILES_LISTED = 100;
const DIFF_CHARACTERS = 20_000;
const DIFF_LINE_CHARACTERS = 240;

const STATUSES: Record<Finding['status'], string> = {
  pass: '✅ Passed',
  fail: '❌ Failed',
  unknown: '❔ Unknown',
  blocked: '⛔ Blocked',
  waived: '➖ Waived and not checked',
};

const JUDGES: Record<Finding['by'], string> = {
  host: 'an exact check',
  verifier: 'the verifier',
  second_verifier: 'the second verifier',
  person: 'a person',
  nobody: 'nobody',
};

const OUTCOMES: Record<Verdict['outcome'], string> = {
  pass: 'passed',
  fail: 'did not pass',
  attestation: 'left the rest to a person',
};

function findingsOf({ summary, findings, objections }: Verdict, { notJudged }: Result): string[] {
  const characters = Math.min(4_000, Math.floor(24_000 / findings.length));
  return [
    ...(summary.trim() && summary !== notJudged ? [fenced(summary)] : []),
    ...findings.flatMap(({ id, status, by, evidence }) =>
      by === 'nobody'
        ? [`${code(id)}: not judged.`]
        : [
            `${code(id)}: ${STATUSES[status]}${status === 'waived' ? '' : `, by ${JUDGES[by]}`}`,
            fenced(evidence, characters),
          ],
    ),
    ...objections.flatMap(({ kind, text }) => [`❌ ${OBJECTION_LABELS[kind]}`, fenced(text)]),
  ];
}

function checklist({ criteria }: Result): string {
  const items = criteria.map(({ id, text, status, evidence }) => {
    const standing = evidence === null ? 'Not judged' : STATUSES[status];
    return `- [${status === 'pass' ? 'x' : ' '}] ${standing} · ${code(id)}: ${prose(text)}`;
  });
  return items.join('\n') || 'None were set.';
}

function amendmentOf({
  version,
  by,
  change,
  words,
  reason,
}: CommitmentDetail['amendments'][number]): string[] {
  return [
    `Version ${version} of the criteria came from ${code(by)}: ${prose(change)}`,
    fenced(reason ?? words.join('\n'), 1_000),
  ];
}

function fileList(changes: Changes | undefined): string {
  if (!changes) return 'The workspace was not compared.';
  const { files, notes } = changes;
  const items = files.slice(0, FILES_LISTED).map(({ name, how, lines }) => {
    return `- ${code(name, 200)} ${how}${lines ? ` (+${lines.added} −${lines.removed})` : ''}`;
  });
  if (files.length > FILES_LISTED)
    items.push(`- and ${count(files.length - FILES_LISTED, 'more file')}`);
  return [...items, ...notes.map((note) => `- ${prose(note)}`)].join('\n') || 'None.';
}

function shortLine(line: string): string {
  const isLong = line.length > DIFF_LINE_CHARACTERS;
  return isLong ? wellFormed(`${line.slice(0, DIFF_LINE_CHARACTERS)}…`) : line;
}

/** Each file has an equal share of the room, and what a small one does not need goes to the others. */
function diffOf({ files }: Changes): string {
  const patches = files.slice(0, FILES_LISTED).flatMap(({ name, how, patch }) => {
    if (patch === undefined) return [];
    if (how === 'removed') return `--- a/${name}\n+++ /dev/null`;
    return patch.split('\n').map(shortLine).join('\n');
  });

  const share = fairShare(
    patches.map(({ length }) => length),
    DIFF_CHARACTERS,
  );
  return patches.map((patch) => clip(patch, share)).join('\n');
}

export interface Run {
  task: string;
  result: Result;
  detail: CommitmentDetail | undefined;
  changes: Changes | undefined;
}

export function reportOf({ task, result, detail, changes }: Run): string {
  const { verified, reason, commitment, attempts, spend, answer } = result;
  const verdicts = detail?.verdicts ?? [];
  const last = detail && standingVerdict(detail);
  const waived = result.criteria.filter(({ status }) => status === 'waived').length;

  const head = [
    `## ${verified ? '✅ Verified' : '❌ Not verified'}${waived > 0 ? ` (${waived} waived)` : ''}`,
    ...(reason ? [fenced(reason)] : []),
    [commitment && code(commitment.key), count(attempts, 'attempt'), describeSpend(spend)]
      .filter(Boolean)
      .join(' · '),
    '### Task',
    fenced(task),
    '### Criteria',
    checklist(result),
    ...(result.notJudged ? [`⚠️ ${prose(result.notJudged)}`] : []),
    ...(detail?.amendments ?? []).flatMap(amendmentOf),
    '### Evidence',
    ...(last
      ? [
          `The verdict on attempt ${last.attempt} ${OUTCOMES[last.outcome]}.`,
          ...findingsOf(last, result),
        ]
      : ['There is no verdict on these criteria.']),
    '### Changed files',
    fileList(changes),
  ].join('\n\n');

  const earlier = verdicts.filter((verdict) => verdict !== last).reverse();
  const diff = changes && diffOf(changes);
  const extras = [
    answer && folded("The agent's last answer, in its own words", [fenced(answer)]),
    ...earlier.map((verdict) => {
      const card = detail?.amendments.length ? ` and version ${verdict.cardVersion}` : '';
      const standing = verdict.current
        ? OUTCOMES[verdict.outcome]
        : 'was set aside, as the work had moved on';
      return folded(
        `An earlier verdict, on attempt ${verdict.attempt}${card}, ${standing}`,
        findingsOf(verdict, result),
      );
    }),
    diff && folded('Diff', [fenced(diff, Infinity, 'diff')]),
  ].flatMap((block) => block || []);

  let room = MOST_CHARACTERS - head.length;
  const fitting = extras.filter((block) => {
    room -= block.length;
    return room >= 0;
  });
  if (fitting.length < extras.length)
    fitting.push(
      `There is no room for the rest. See ${code(`pinhold commitments show ${commitment?.id}`)}.`,
    );
  return `${[head, ...fitting].join('\n\n')}\n`;
}
