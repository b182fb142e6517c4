/** Where programs and their libraries live. A sandbox shows these, read-only, and no other folder. */

import { homedir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';

/** Not /run, /var or /tmp: a socket can be used even where it is read-only. */
const SYSTEM = [
  '/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /snap /var/lib/dpkg',
  '/nix/store /gnu/store /run/current-system /home/linuxbrew/.linuxbrew',
  '/etc/resolv.conf /var/lib/ca-certificates',
  '/System/Library /System/Cryptexes /System/Volumes/Preboot /Library /Applications',
  '/var/select /var/db/timezone /var/db/xcode_select_link',
];

const IN_HOME = [
  '.nvm .volta .fnm .bun/bin .deno/bin .pyenv .rbenv .rvm .asdf .rustup .sdkman .ghcup .opam',
  '.local/pipx .m2/repository .m2/wrapper .nuget/packages .gem/ruby',
  '.cache/node/corepack .cache/ms-playwright .cache/pypoetry/virtualenvs',
  '.local/share/fnm .local/share/mise .local/share/pnpm .local/share/pipx .local/share/gem/ruby',
  '.local/share/uv/python .local/share/uv/tools .local/share/virtualenvs',
];

/** These keep logins beside their packages, so only the named parts are shown. */
const PARTS: [variable: string, inHome: string, parts: string][] = [
  ['CARGO_HOME', '.cargo', 'bin registry git'],
  ['GOPATH', 'go', 'bin pkg'],
  ['GRADLE_USER_HOME', '.gradle', 'jdks'],
];

const NAMES_TOOLCHAIN = new RegExp(
  `^(${[
    '(NVM|ASDF|DEVELOPER)_DIR|(ASDF|MISE)_DATA_DIR|(PYENV|RBENV|DOTNET)_ROOT|SDKROOT',
    '(VOLTA|PNPM|COREPACK|RUSTUP|JAVA|MAVEN|ANDROID|GEM)_HOME|GO(ROOT|MODCACHE)',
    'VIRTUAL_ENV|CONDA_PREFIX|PYTHON(PATH|HOME)|(GEM|PKG_CONFIG|LD_LIBRARY)_PATH',
    'SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE',
  ].join('|')})$`,
);

const words = (...lines: string[]): string[] => lines.flatMap((line) => line.split(' '));
const under = (folder: string, ...lines: string[]): string[] =>
  words(...lines).map((name) => join(folder, name));

export function foldersIn(list = ''): string[] {
  return list.split(delimiter).filter((path) => isAbsolute(path));
}

/** A folder of programs, and what is installed beside it. */
function installation(programs: string): string[] {
  if (basename(programs) !== 'bin') return [programs];
  const prefix = dirname(programs);
  const holdsUserData = prefix === homedir() || basename(prefix) === '.local';
  const shared = holdsUserData ? [] : under(prefix, 'share pkg src conf ssl');
  return [programs, ...under(prefix, 'lib lib64 libexec include pyvenv.cfg'), ...shared];
}

/** Node looks for packages in every folder above, as a package in a monorepo relies on. */
function packagesAbove(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [] : [join(parent, 'node_modules'), ...packagesAbove(parent)];
}

/** Many of them will not exist. */
export function toolchainPaths(root: string, env: Record<string, string>): string[] {
  const home = homedir();
  return [
    ...words(...SYSTEM),
    ...under(home, ...IN_HOME),
    ...PARTS.flatMap(([variable, inHome, parts]) =>
      foldersIn(env[variable] ?? join(home, inHome)).flatMap((folder) => under(folder, parts)),
    ),
    ...Object.entries(env).flatMap(([name, value]) =>
      NAMES_TOOLCHAIN.test(name) ? foldersIn(value) : [],
    ),
    ...[...foldersIn(env.PATH), dirname(process.execPath)].flatMap(installation),
    ...packagesAbove(root),
  ];
}
