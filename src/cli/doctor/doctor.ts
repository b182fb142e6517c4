import { z } from 'zod';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import { PinholdError } from '../../../host/kernel/errors.ts';
import { checkFlags, type RawFlags } from '../../config/flags.ts';
import { numeric } from '../../config/schema.ts';
import { chooseConfigured, loadSetup } from '../../config/setup.ts';
import { printJson, Screen } from '../output/screen.ts';
import { stopRequested } from '../shared/signals.ts';
import { checkUp } from './checkup.ts';
import { showReport } from './report.ts';

const flagsSchema = z.object({
  agent: z.string().optional(),
  timeout: numeric(z.int().min(1).max(3_600)).default(55),
  promptTokens: numeric(z.int().min(100).max(2_000_000)).optional(),
});

export async function doctor(flags: RawFlags): Promise<number> {
  const { agent: id, timeout, promptTokens } = checkFlags(flagsSchema, flags);
  const setup = await loadSetup(flags, 'host');
  const agent = chooseConfigured(setup, id);
  const screen = new Screen(flags.json ? process.stderr : process.stdout);
  screen.line(['dim', `Trying the models of agent "${agent.id}", for up to ${timeout} s.`]);

  const limit = new AbortController();
  const interrupted = new PinholdError('host_closed', 'It was interrupted.');
  const timer = setTimeout(() => limit.abort(), timeout * SECOND_MS);
  stopRequested().then(() => limit.abort(interrupted));

  const report = await checkUp({ setup, agent, promptTokens }, limit.signal);
  clearTimeout(timer);
  if (limit.signal.reason === interrupted) throw interrupted;

  showReport(screen, report);
  if (flags.json) printJson(report);
  return report.ok ? 0 : 1;
}
