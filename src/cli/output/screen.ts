/** Writes for people. All text is cleaned here, and colour and cursor moves reach only a terminal. */

import type { Interface } from 'node:readline';
import type { RawFlags } from '../../config/flags.ts';
import { clean, jsonText } from './text.ts';

const TONES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };
const ERASE_BELOW = '\r\x1b[J';

export type Tone = keyof typeof TONES;
export type Span = string | [Tone, string];

/** A line of streamed text stays in the footer up to about this many rows. */
const OPEN_ROWS = 3;

export class Screen {
  readonly isTerminal: boolean;
  readonly stream: NodeJS.WriteStream;
  readonly #hasColour: boolean;
  /** These stay below the output on a terminal: the unfinished line, the status, and a prompt. */
  #openLine = '';
  #status: Span[][] = [];
  #prompt: { input: Interface; label: string } | undefined;
  /** How many rows the cursor is below the footer's first, while that is shown. */
  #footerRows: number | undefined;
  #isMidLine = false;
  #isAfterGap = false;

  constructor(stream: NodeJS.WriteStream) {
    this.stream = stream;
    this.isTerminal = stream.isTTY === true && process.env.TERM !== 'dumb';
    this.#hasColour = this.isTerminal && !process.env.NO_COLOR;
  }

  get #columns(): number {
    return this.stream.columns || 80;
  }

  #paint(spans: Span[]): string {
    const painted = spans.map((span) => {
      if (typeof span === 'string') return clean(span);
      const [tone, text] = span;
      return this.#hasColour ? `\x1b[${TONES[tone]}m${clean(text)}\x1b[0m` : clean(text);
    });
    return painted.join('');
  }

  /** Cuts a line of status to one row. Beyond Latin and symbols, a character may take two columns. */
  #fitted(spans: Span[]): Span[] {
    let room = this.#columns - 1;
    const take = (text: string): string =>
      [...clean(text).replace(/\s/g, ' ')]
        .filter((character) => {
          room -= /[\u1100-\u11ff\u2e80-\u{10ffff}\p{Emoji_Presentation}]/u.test(character) ? 2 : 1;
          return room >= 0;
        })
        .join('');
    return spans.map((span) => (typeof span === 'string' ? take(span) : [span[0], take(span[1])]));
  }

  /** Puts `output` above the footer, and draws the footer anew. */
  #draw(output = '', change: () => void = () => {}): void {
    const rows = this.#footerRows;
    const above = rows === undefined ? 0 : (this.#prompt?.input.getCursorPos().rows ?? rows);
    const erase = rows === undefined ? '' : `${above > 0 ? `\x1b[${above}A` : ''}${ERASE_BELOW}`;
    const drawnBy = rows === undefined ? undefined : this.#prompt?.input;
    change();

    const prompt = this.#prompt;
    const status = this.#status.map((spans) => this.#paint(this.#fitted(spans)));
    if (prompt) {
      // Readline redraws from where it last left the cursor, so it is given those rows back.
      this.stream.write(erase + output + '\n'.repeat(drawnBy === prompt.input ? above : 0));
      const open = this.#openLine === '' ? [] : [this.#openLine];
      prompt.input.setPrompt([...open, ...status, prompt.label].join('\n'));
      prompt.input.prompt(true);
      this.#footerRows = 0;
    } else {
      const shown = this.#isMidLine ? [] : status;
      this.stream.write(erase + output + this.#openLine + shown.join('\n'));
      this.#openLine = '';
      this.#footerRows = shown.length > 0 ? shown.length - 1 : undefined;
    }
  }

  /** Adds to the line in hand, as streamed text does. */
  write(...spans: Span[]): void {
    const text = this.#openLine + this.#paint(spans);
    const end = text.lastIndexOf('\n') + 1;
    const rest = text.slice(end);
    const isLong = this.#prompt && rest.length > OPEN_ROWS * this.#columns;
    const space = rest.lastIndexOf(' ') + 1 || rest.length;
    const done = text.slice(0, isLong ? end + space : end);
    this.#draw(isLong ? `${done}\n` : done, () => {
      this.#openLine = text.slice(done.length);
      this.#isMidLine = true;
      this.#isAfterGap = false;
    });
  }

  endLine(): void {
    if (this.#isMidLine) this.#finish('');
  }

  #finish(text: string): void {
    this.#draw(`${this.#openLine}${text}\n`, () => {
      this.#openLine = '';
      this.#isMidLine = false;
    });
  }

  line(...spans: Span[]): void {
    this.endLine();
    if (spans.length > 0 || !this.#isAfterGap) this.#finish(this.#paint(spans));
    this.#isAfterGap = spans.length === 0;
  }

  setStatus(lines: Span[][]): void {
    if (!this.isTerminal) return;
    this.#draw('', () => {
      this.#status = lines;
    });
  }

  setPrompt(prompt: { input: Interface; label: string } | undefined): void {
    this.endLine();
    this.#draw('', () => {
      this.#prompt = prompt;
    });
  }

  /** Call it before readline takes an Enter, so that only the person's own line is left behind. */
  beforeEnter(): void {
    const status = this.#status;
    this.endLine();
    this.setStatus([]);
    this.#status = status;
  }

  /** Their line stays, and the footer is due again below it. */
  afterEnter(): void {
    this.#footerRows = undefined;
    this.#draw();
  }
}

export function printJson(value: unknown): void {
  process.stdout.write(`${jsonText(value)}\n`);
}

/** As JSON under `--json`, and otherwise as `show` puts it. */
export function printResult<T>(
  flags: RawFlags,
  result: T,
  show: (screen: Screen, result: T) => void,
): void {
  if (flags.json) printJson(result);
  else show(new Screen(process.stdout), result);
}
