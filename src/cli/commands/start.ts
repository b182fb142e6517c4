import { once } from 'node:events';
import { newSecret } from '../../../host/control/tokens.ts';
import { IN_MEMORY } from '../../../host/record/open.ts';
import { serveApi } from '../../api/serve.ts';
import type { RawFlags } from '../../config/flags.ts';
import { workerName } from '../../config/models.ts';
import { loadSetup } from '../../config/setup.ts';
import { Screen } from '../output/screen.ts';
import { stopRequested } from '../shared/signals.ts';

export async function start(flags: RawFlags): Promise<number> {
  const setup = await loadSetup(flags, 'host');
  if (setup.agents.some((agent) => workerName(setup, agent)))
    return (await import('./chat.ts')).chat({ ...flags, dashboard: true });

  const screen = new Screen(process.stdout);
  screen.line(
    ['yellow', 'No model is set up, so this is the demo.'],
    ' To chat with a real one, set ANTHROPIC_API_KEY or OPENAI_API_KEY.',
  );

  const stopping = stopRequested();
  return (await import('./demo.ts')).runDemo(flags, async (host, play) => {
    // A token of its own, so that the demo's link opens no real host.
    const api = await serveApi(host, {
      token: newSecret(),
      data: IN_MEMORY,
      port: setup.flags.port ?? 0,
    });
    try {
      screen.line(['dim', 'Dashboard: '], api.signInUrl);
      screen.line();
      const exitCode = await play();
      if (exitCode !== 0 || !process.stdin.isTTY || !screen.isTerminal) return exitCode;

      screen.line();
      screen.line('See it in the dashboard, which stays up until you press Enter:');
      screen.line(['bold', `  ${api.signInUrl}`]);
      await Promise.race([once(process.stdin, 'data'), once(process.stdin, 'end'), stopping]);
      process.stdin.destroy();
      return exitCode;
    } finally {
      await api.close();
    }
  });
}
