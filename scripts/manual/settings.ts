/**
 * The config's schema gives a table of settings its rows and their defaults. The rest is written in
 * the page and kept from there: the order, each meaning, and a default that the schema does not hold.
 * A new setting arrives with an empty meaning, and a test fails until that is filled in.
 */

import { jsonSchemaOf } from '../../actors/core/protocols/host-tool.ts';
import { configSchema } from '../../src/config/schema.ts';
import { code, type Rows } from './pages.ts';

interface Schema {
  default?: unknown;
  anyOf?: Schema[];
  oneOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
}

/** The fields of a group, whether it stands alone, in a list, in a map or among other choices. */
function fieldsOf(schema: Schema): Record<string, Schema> {
  const { properties, anyOf = [], oneOf = [], items, additionalProperties } = schema;
  const inner = [...anyOf, ...oneOf, items, additionalProperties].flatMap((part) =>
    typeof part === 'object' ? [fieldsOf(part)] : [],
  );
  return properties ?? Object.assign({}, ...inner);
}

function groupAt(path: string): Schema {
  return (path ? path.split('.') : []).reduce((group, name) => {
    const field = fieldsOf(group)[name];
    if (!field) throw new Error(`There is no setting "${path}".`);
    return field;
  }, jsonSchemaOf(configSchema) as Schema);
}

/** Each field of a group gets a row, unless the page has one row for the whole group. */
function settingsIn(group: Schema, listed: string[], prefix = ''): [string, Schema][] {
  return Object.entries(fieldsOf(group)).flatMap(([field, schema]): [string, Schema][] => {
    const name = prefix + field;
    const isOpened = schema.properties && !listed.includes(code(name));
    return isOpened ? settingsIn(schema, listed, `${name}.`) : [[code(name), schema]];
  });
}

function defaultOf({ default: value }: Schema): string | undefined {
  const shown = Array.isArray(value) ? `[${value.join(', ')}]` : String(value);
  if (value === undefined || shown === '[object Object]') return undefined;
  if (shown === '' || shown === '[]') return 'none';
  return typeof value === 'number' ? shown : code(shown);
}

export function settingRows(path: string, [, ...earlier]: Rows): Rows {
  const listed = earlier.map(([name = '']) => name);
  const place = (name: string): number =>
    listed.includes(name) ? listed.indexOf(name) : listed.length;

  const rows = settingsIn(groupAt(path), listed)
    .sort(([a], [b]) => place(a) - place(b))
    .map(([name, schema]) => {
      const [, written = '', meaning = ''] = earlier[place(name)] ?? [];
      return [name, defaultOf(schema) ?? written, meaning];
    });
  return [['Setting', 'Default', 'Meaning'], ...rows];
}
