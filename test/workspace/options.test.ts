import { expect, test } from 'vitest';
import { splitCommand } from '../../host/adapters/workspace/argv.ts';
import { openWorkspace } from '../../host/adapters/workspace/local.ts';
import { folder } from './folder.ts';

test.each([
  ['  npm   test\n', ['npm', 'test']],
  [`sh -c 'a && b | $c'`, ['sh', '-c', 'a && b | $c']],
  [String.raw`x "a \"b\" \d" c\ d '' e"f"'g'`, ['x', 'a "b" \\d', 'c d', '', 'efg']],
  ['grep end$ --k=v 😀', ['grep', 'end$', '--k=v', '😀']],
])('%j is split as a shell would split it', (text, argv) => {
  expect(splitCommand(text)).toEqual(argv);
});

test.each(['a && b', 'a|b', 'a; b', 'a > b', 'a $(b)', 'a $B', 'a `b`', 'a\nb', 'CI=1 a'])(
  '%j is refused with a pointer to sh -c',
  (text) => {
    expect(() => splitCommand(text)).toThrow(/without a shell. Write: sh -c '/);
  },
);

test('the suggested command gives the shell the original line', () => {
  const line = `echo 'a b' && echo "c"`;
  let suggestion = '';
  try {
    splitCommand(line);
  } catch (error) {
    suggestion = error.message.split('Write: ')[1];
  }
  expect(splitCommand(suggestion)).toEqual(['sh', '-c', line]);
});

test('an unfinished or empty command says what it lacks', () => {
  expect(() => splitCommand('a "b')).toThrow('unclosed "');
  expect(() => splitCommand(' ')).toThrow('names no program');
});

test('bad options are refused by the name of the field', async () => {
  const { root, at } = folder({ file: '', 'data/db': '' });
  const cases = [
    [{}, 'workspace.root: is missing'],
    [{ root: at('gone') }, 'does not exist'],
    [{ root: at('file') }, 'is not a folder'],
    [{ root: at('data') }, 'is also the data folder'],
    [{ root, comands: {} }, 'comands'],
    [{ root, commands: { t: { run: 'a && b' } } }, 'workspace.commands.t.run'],
    [{ root, commands: { t: { run: [] } } }, 'must name a program'],
    [{ root, commands: { read_file: { run: 'cat' } } }, 'is a file tool'],
    [{ root, perCommitment: true }, 'use template'],
    [{ perCommitment: true, template: at('gone') }, 'workspace.template'],
  ];
  for (const [options, problem] of cases) {
    await expect(openWorkspace(options, { data: at('data'), secrets: [] })).rejects.toMatchObject({
      code: 'bad_config',
      message: expect.stringContaining(problem),
    });
  }
});
