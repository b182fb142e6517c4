import { existsSync, readFileSync } from 'node:fs';

/** A process that has been killed may be left unreaped, where no init process adopts orphans. */
export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return !existsSync('/proc') || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
