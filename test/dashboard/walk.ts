/** Reads every page and dialog as a newcomer would, and finds what is not in plain words. */

const MENU = [
  'commitments',
  'obligations',
  'sources',
  'chat',
  'agents',
  'audit',
  'actors',
  'replay',
];
/** The buttons that `Actions` draws. */
const OPENERS = 'main span:not(.term) > button';

/** What no sentence may hold. */
const RAW = {
  'an id': /\b[a-z]_[a-z0-9]{16}/,
  'a key': /\b(commitment|service|dashboard|ledger):\S/,
  'a code': /\b[a-z]+(_[a-z]+)+\b|\b(active|closed|ended)\.[a-z]|\bWont\b|FREQ=/,
  'an ISO time': /(?<!")\d{4}-\d\d-\d\d/,
  'a command': /\bpinhold (commitments|obligations|sources)|\/(approve|deny)\b| --\w|\[pinhold\]/,
  'a bare name': /\bdefault (owes|reminds)|\bundefined\b|\bnull\b(?! (leaves|undoes))|\[object/,
};

/** Each must have its explanation on any page that uses it. */
const TERMS = {
  Capture: /\bcapture/i,
  Card: /\bcard\b/i,
  Attest: /\battest/i,
  Escalated: /\bescalated/i,
};

/** Exact data is set apart as code or as a quotation, and an explanation may use other terms. */
function wordsIn(within) {
  const copy = within.cloneNode(true);
  const explained = [...copy.querySelectorAll('dfn')].map((one) => one.textContent);
  for (const apart of copy.querySelectorAll('pre, textarea, blockquote, dd > code, .term'))
    apart.remove();
  const texts = document.createTreeWalker(copy, NodeFilter.SHOW_TEXT);
  const lines = [];
  while (texts.nextNode()) lines.push(texts.currentNode.data);
  // These cannot hold a button.
  for (const part of copy.querySelectorAll('select, .conversations a > span')) part.remove();
  const links = [...copy.querySelectorAll('a')].map((one) => one.getAttribute('href'));
  const sentences = [...copy.querySelectorAll('*')].flatMap((one) =>
    [...one.childNodes].flatMap(({ data }) => data ?? []),
  );
  return { lines, sentences, explained, links };
}

function faultsIn({ lines, sentences, explained }) {
  const raw = Object.entries(RAW).flatMap(([kind, form]) =>
    lines.filter((line) => form.test(line)).map((line) => `${kind} in: ${line}`),
  );
  const unexplained = Object.entries(TERMS)
    .filter(([term, form]) => !explained.includes(term) && sentences.some((one) => form.test(one)))
    .map(([term]) => `${term} is not explained`);
  return [...raw, ...unexplained];
}

/** Follows links from the menu's pages, and from any others that are given. */
export async function walk({ page, visit }, ...others) {
  const paths = new Set(['', ...MENU, ...others]);
  const [faults, seen, asked] = [[], [], new Set()];
  const loaded = () => page.waitForFunction(() => !document.querySelector('[role=progressbar]'));

  // The set grows as it is walked.
  for (const path of paths) {
    await visit(path);
    await loaded();
    const found = await page.getByRole('main').evaluate(wordsIn);
    faults.push(...faultsIn(found).map((fault) => `${path}: ${fault}`));
    seen.push(...found.lines);

    for (const target of found.links.map((one) => one.slice(2))) {
      const [name] = target.split('?');
      const isFirst = ![...paths].some((one) => one.startsWith(`${name}?`));
      if (isFirst || ['commitment', 'obligation', 'chat'].includes(name)) paths.add(target);
    }

    for (const opener of await page.locator(OPENERS).elementHandles()) {
      const label = await opener.textContent();
      if (asked.has(label)) continue;
      asked.add(label);
      await opener.dispatchEvent('click');
      const dialog = await page.getByRole('dialog').evaluate(wordsIn);
      faults.push(...faultsIn(dialog).map((fault) => `${label}: ${fault}`));
      await page.keyboard.press('Escape');
    }
  }

  return { faults, text: seen.join('\n'), dialogs: asked.size };
}
