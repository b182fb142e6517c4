/**
 * A generated table follows a comment that names it, such as `<!-- generated: routes -->`.
 *
 * | name | rows |
 * | --- | --- |
 * | `routes` | Every route of the OpenAPI document |
 * | `commands [GROUP]` | The commands of `pinhold`, or of one group |
 * | `flags [COMMAND]` | The shared flags, or those of one command |
 * | `settings [PATH]` | The settings of the config file, or of one group in it. See settings.ts |
 */

import { isDeepStrictEqual } from 'node:util';
import type { Command } from 'commander';
import type { Tokens } from '../../host/control/tokens.ts';
import { endpointsOf } from '../../src/api/endpoints.ts';
import { openApiDocument } from '../../src/api/openapi.ts';
import { buildProgram, fillGroup } from '../../src/cli/program.ts';
import type { Direct } from '../../src/connectors/direct.ts';
import type { Host } from '../../src/library/create-host.ts';
import { code, formatTable, type Page, parseTable, type Rows } from './pages.ts';
import { settingRows } from './settings.ts';

const GENERATED = /^(<!-- generated: (\w+) ?(\S*) -->)\n+((?:\|.*\n)*)\n*/gm;

function routeRows(): Rows {
  // They are only described, so nothing has to stand behind them.
  const endpoints = endpointsOf({} as Host, {} as Tokens, {} as Direct);
  const { paths } = openApiDocument(endpoints) as {
    paths: Record<string, Record<string, { operationId: string; summary: string }>>;
  };
  const rows = Object.entries(paths)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, { operationId, summary }]) => {
        const { rights } = endpoints.find(({ name }) => name === operationId) ?? {};
        const [first = ''] = summary.split(/\.(?: |$)/);
        const mark = rights === 'operator' ? '†' : '';
        return [code(`${method.toUpperCase()} ${path}`), code(operationId) + mark, first];
      }),
    );
  return [['Route', 'Operation', 'Summary'], ...rows];
}

/** Help is written for a terminal, where `<` opens no tag. */
function sentence(help: string): string {
  return (help.charAt(0).toUpperCase() + help.slice(1)).replaceAll('<', '&lt;');
}

function commandRow(command: Command, above: string[] = []): string[] {
  const operands = command.registeredArguments.map((operand) => {
    const name = operand.name() + (operand.variadic ? '...' : '');
    return operand.required ? `<${name}>` : `[${name}]`;
  });
  return [code([...above, command.name(), ...operands].join(' ')), sentence(command.description())];
}

function subcommandRows(group: Command, above: string[] = []): Rows {
  return group.commands.flatMap((command) =>
    command.commands.length > 0
      ? subcommandRows(command, [...above, command.name()])
      : [commandRow(command, above)],
  );
}

async function wholeProgram(): Promise<Command> {
  const program = buildProgram();
  for (const command of program.commands) await fillGroup(command);
  return program;
}

export async function withCurrentTables(pages: Page[]): Promise<Page[]> {
  const program = await wholeProgram();

  function commandNamed(name: string): Command {
    const found = name ? program.commands.find((command) => command.name() === name) : program;
    if (!found) throw new Error(`There is no command "${name}".`);
    return found;
  }

  const tables: Record<string, (subject: string, earlier: Rows) => Rows> = {
    routes: routeRows,
    settings: settingRows,
    commands: (group) => [
      ['Command', 'What it does'],
      ...(group
        ? subcommandRows(commandNamed(group))
        : program.commands.map((command) => commandRow(command))),
    ],
    flags: (command) => [
      ['Flag', 'Meaning'],
      ...commandNamed(command).options.map((flag) => [
        code(flag.flags),
        sentence(flag.description),
      ]),
    ],
  };

  return pages.map(({ path, text }) => ({
    path,
    text: text
      .replace(GENERATED, (whole, comment, name, subject, table) => {
        const earlier = parseTable(table);
        const rows = tables[name]?.(subject, earlier);
        if (!rows) throw new Error(`${path}: there is no generated table "${name}".`);
        // The formatter pads the cells, which is no difference.
        return isDeepStrictEqual(rows, earlier) ? whole : `${comment}\n\n${formatTable(rows)}\n`;
      })
      .replace(/\n+$/, '\n'),
  }));
}
