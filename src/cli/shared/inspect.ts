import { PinholdError } from '../../../host/kernel/errors.ts';
import type { Viewer } from '../../charts/viewer.ts';
import type { SharedFlags } from '../../config/flags.ts';

/** Starts the viewer if `--inspect` asks for it, and says where the data goes. */
export async function viewerFor({
  inspect,
  inspectText,
}: SharedFlags): Promise<Viewer | undefined> {
  if (inspectText && !inspect)
    throw new PinholdError('invalid_input', '--inspect-text: needs --inspect. Give both.');
  if (!inspect) return undefined;

  const { startViewer, HOSTED_INSPECTOR } = await import('../../charts/viewer.ts');
  const viewer = await startViewer({ text: inspectText === true });
  const text = inspectText
    ? 'Message text is included.'
    : 'Message text is left out; --inspect-text includes it.';
  process.stderr.write(
    `Inspector: open ${viewer.url}\n` +
      `It sends every actor's chart and transitions to a page hosted at ${HOSTED_INSPECTOR}. ${text}\n`,
  );
  return viewer;
}
