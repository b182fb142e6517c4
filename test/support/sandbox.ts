import { findSandbox } from '../../host/adapters/workspace/sandbox.ts';

/** For `describe.runIf(await hasSandbox())`. Without one it warns, or under CI=true it throws. */
export async function hasSandbox() {
  const found = await findSandbox('full', import.meta.dirname);
  if ('program' in found) return true;
  const missing = `${found.problem} ${found.fix}`;
  if (/^(true|1)$/i.test(process.env.CI ?? '')) throw new Error(missing);
  process.stderr.write(`\nTHE TESTS OF THE SANDBOX ARE NOT BEING RUN. ${missing}\n\n`);
  return false;
}
