/** Walls on macOS, as a profile for sandbox-exec. The last rule that matches decides. */

import { join } from 'node:path';
import type { Launch } from './process.ts';
import { pinnedFolders, type Rule, type Walls } from './sandbox-walls.ts';

const CLOSED = `(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem pseudo-tty)
(allow signal process-info* (target same-sandbox))
(allow file-read* (literal "/"))
(allow file-read* file-write-data file-ioctl
  (regex #"^/dev/(null|zero|u?random|tty|ptmx|dtracehelper|std(in|out|err)|fd/[0-9]+)$"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))`;

const NETWORK = `(allow system-socket)
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-inbound network-bind (local ip))
(allow mach-lookup
  (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.networkd")
  (global-name "com.apple.trustd.agent"))`;

/** `scratch` is a folder for this one command, since no empty /tmp or home can be mounted. */
export function inSeatbelt(program: string, walls: Walls, launch: Launch, scratch: string): Launch {
  const isFull = walls.level === 'full';
  // Paths go in as parameters, so that no name can be read as part of the profile.
  const paths: string[] = [];
  const named = (path: string): string => `(param "P${paths.push(path) - 1}")`;

  function allowance({ path, access }: Rule): string {
    const place = `(subpath ${named(path)})`;
    if (access === 'write') return `(allow file-read* file-write* ${place})`;
    if (access === 'read') return `(allow file-read* ${place}) (deny file-write* ${place})`;
    return `(deny file-read* file-write* ${place}) (allow file-read-metadata ${place})`;
  }

  const profile = [
    '(version 1)',
    isFull ? CLOSED : '(allow default)',
    ...(isFull && walls.network ? [NETWORK] : []),
    ...[...walls.rules, { path: scratch, access: 'write' } as const].map(allowance),
    ...walls.reserved.map((path) => `(deny file-write* (subpath ${named(path)}))`),
    ...pinnedFolders(walls).map((path) => `(deny file-write-unlink (literal ${named(path)}))`),
  ].join('\n');

  const caches = {
    TMPDIR: scratch,
    XDG_CACHE_HOME: scratch,
    npm_config_cache: join(scratch, 'npm'),
    GOCACHE: join(scratch, 'go'),
  };
  const parameters = paths.flatMap((path, index) => ['-D', `P${index}=${path}`]);
  return {
    ...launch,
    argv: [program, '-p', profile, ...parameters, '--', ...launch.argv],
    env: { ...launch.env, ...(isFull && caches) },
  };
}
