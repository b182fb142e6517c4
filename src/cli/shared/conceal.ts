import { passwordsIn } from '../../../host/control/cluster/options.ts';

/** Takes a cluster's password out of the command line and the environment, where an agent's programs could read it. */
export function concealPassword(url: string): void {
  const passwords = passwordsIn(url);
  if (passwords.length === 0) return;

  if (process.argv.some((word) => word.includes(url))) process.title = 'pinhold serve --cluster';
  for (const [name, value = ''] of Object.entries(process.env)) {
    if (value.includes(url) || (/pass|pw|secret/i.test(name) && passwords.includes(value)))
      delete process.env[name];
  }
}
