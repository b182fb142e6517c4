import { DEFAULT_PORT } from '../../config/defaults.ts';
import type { RawFlags } from '../../config/flags.ts';
import { loadSetup } from '../../config/setup.ts';
import { membershipOf } from '../../library/host/membership.ts';
import { Screen } from '../output/screen.ts';
import { prepareHosting } from '../shared/hosting.ts';
import { stopRequested } from '../shared/signals.ts';

export async function serve(flags: RawFlags): Promise<number> {
  const setup = await loadSetup(flags, 'host');
  const start = prepareHosting(setup, { port: DEFAULT_PORT, logLevel: 'info', listens: true });
  const stopping = stopRequested();
  const { host, api, close } = await start();

  const screen = new Screen(process.stdout);
  const given = setup.token === setup.env.PINHOLD_TOKEN ? 'PINHOLD_TOKEN' : setup.file;
  screen.line(['bold', `Pinhold is listening on ${api.url}`]);
  screen.line(['dim', '  open    '], api.signInUrl);
  screen.line(['dim', '  token   '], `in ${api.tokenFile ?? given}`);
  screen.line(['dim', '  agents  '], host.agents.join(', '));
  screen.line(['dim', '  bus     '], host.bus);
  screen.line(['dim', '  data    '], setup.data);
  const membership = membershipOf(host);
  if (membership) screen.line(['dim', '  cluster '], membership.description);

  const { connectors, problems, warnings } = await host.health();
  const states = connectors.map(({ name, connected }) =>
    connected ? name : `${name} (not connected)`,
  );
  screen.line(['dim', '  chat    '], states.join(', '));
  for (const { code, message } of [...problems, ...warnings])
    if (code.startsWith('connector_')) screen.line(['yellow', message]);

  await stopping;
  if (membership) screen.line('Handing its agents over to the other hosts.');
  await close();
  screen.line(
    `Stopped. Open work carries on at ${membership ? 'the other hosts, or ' : ''}the next start.`,
  );
  return 0;
}
