/** What a command inherits. It is a list of what is allowed, since a secret can have any name. */

const INHERITED = new RegExp(
  `^(${[
    'PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TMP|TEMP|TZ|LANG|LANGUAGE|LC_[A-Z]+|CI',
    'XDG_(CACHE|CONFIG|DATA|STATE)_HOME|XDG_RUNTIME_DIR',
    'SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE',
    '(HTTPS?|ALL|NO)_PROXY|(https?|all|no)_proxy',
    'NVM_(DIR|BIN)|(VOLTA|PNPM|COREPACK)_HOME|BUN_INSTALL|DENO_DIR|(ASDF|MISE)_DATA_DIR|ASDF_DIR',
    'VIRTUAL_ENV|CONDA_PREFIX|PYENV_(ROOT|VERSION)|PYTHON(PATH|HOME)',
    'GO(PATH|ROOT|BIN|CACHE|MODCACHE|FLAGS|PROXY|TOOLCHAIN)|(CARGO|RUSTUP)_HOME|RUSTUP_TOOLCHAIN',
    '(JAVA|MAVEN|GRADLE_USER|ANDROID|GEM)_HOME|GEM_PATH|RBENV_ROOT|DOTNET_ROOT',
    'CC|CXX|(PKG_CONFIG|LD_LIBRARY)_PATH|SDKROOT|DEVELOPER_DIR',
  ].join('|')})$`,
);

function isHarmless(name: string, value: string): boolean {
  const holdsLogin = /proxy$/i.test(name) && value.includes('@');
  return INHERITED.test(name) && !holdsLogin;
}

/** The workspace's `env` may hold keys for declared commands, and a shell could print them. */
export function shellEnvironment(
  added: Record<string, string> = {},
  allowed: readonly string[] = [],
): Record<string, string> {
  const passed = Object.entries(added).filter(
    ([name, value]) => allowed.includes(name) || isHarmless(name, value),
  );
  return commandEnvironment(Object.fromEntries(passed));
}

export function commandEnvironment(added: Record<string, string>): Record<string, string> {
  const inherited = Object.entries(process.env).filter(([name, value = '']) =>
    isHarmless(name, value),
  );
  return { ...Object.fromEntries(inherited), NO_COLOR: '1', TERM: 'dumb', ...added };
}
