/** Reads a YAML file. JSON is read as the YAML that it is, so that its mistakes also come with a line. */

import { isMap, isNode, isScalar, LineCounter, parseDocument } from 'yaml';
import type { z } from 'zod';
import { isTooDeep } from '../../actors/kernel/json.ts';
import { invalidInput } from '../../host/kernel/check-input.ts';
import { messageOf, PinholdError } from '../../host/kernel/errors.ts';
import {
  describeProblems,
  type Path,
  type Vocabulary,
  validate,
} from '../../host/kernel/input-problems.ts';
import { readText } from './text.ts';

/** Common causes of a syntax error, for which the parser's own words are no help. */
const SLIPS: [RegExp, string][] = [
  [/^\s*```/, 'This is a Markdown fence. Remove the ``` lines.'],
  [/^\s*\/[/*]/, 'Comments begin with "#". Change or remove this one.'],
  [/\u00a0/, 'This line has a no-break space. Replace it with an ordinary one.'],
];

export interface YamlFile {
  value: unknown;
  /** `FILE:LINE` of the field or, if it is missing, of its nearest parent. */
  locate(path: Path): string;
}

/** Refuses it with a line for each problem, which says where in the file that is. */
export function checkFile<T>(schema: z.ZodType<T>, file: YamlFile, words?: Vocabulary): T {
  const checked = validate(schema, file.value, words);
  if ('value' in checked) return checked.value;
  throw invalidInput(describeProblems(checked.problems, file.locate).join('\n'));
}

export function readYaml(
  file: string,
  code: 'bad_config' | 'invalid_input',
  secondDocumentFix = 'Remove the "---".',
): YamlFile {
  const text = readText(file);
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, merge: true, prettyErrors: false });

  const [error] = [...document.errors, ...document.warnings];
  if (error) {
    const { line } = lineCounter.linePos(error.pos[0]);
    const written = text.split('\n')[line - 1] ?? '';
    const fix =
      error.code === 'MULTIPLE_DOCS'
        ? `A second document begins here. ${secondDocumentFix}`
        : (SLIPS.find(([pattern]) => pattern.test(written))?.[1] ??
          `${error.message}. Check the indentation, quotes and commas there.`);
    throw new PinholdError(code, `${file}:${line}: ${fix}`);
  }

  function locate(path: Path): string {
    const parent = path.length > 0 && document.getIn(path.slice(0, -1), true);
    const node = isMap(parent)
      ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))?.key
      : document.getIn(path, true);
    if (isNode(node) && node.range) return `${file}:${lineCounter.linePos(node.range[0]).line}`;
    return path.length > 0 ? locate(path.slice(0, -1)) : `${file}:1`;
  }

  try {
    const value: unknown = document.toJS() ?? {};
    if (isTooDeep(value)) throw new Error('It is nested too deeply, or holds itself');
    return { value, locate };
  } catch (cause) {
    throw new PinholdError(code, `${file}: ${messageOf(cause)}. Check its aliases.`);
  }
}
