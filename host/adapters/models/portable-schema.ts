/**
 * A tool's JSON Schema in the part of the language that every provider takes: one `type`, `enum` of
 * strings, `properties`, `required`, `additionalProperties`, `items`, and `anyOf` below the root.
 * Other rules are told in words. The host still checks each call against the real schema.
 */

import { unescape as percentDecoded } from 'node:querystring';
import { atPointer, isRecord, type Json } from '../../../actors/kernel/json.ts';

type Source = Record<string, unknown>;

export type PortableSchema = {
  type?: string;
  description?: string;
  enum?: string[];
  properties?: Record<string, PortableSchema>;
  required?: string[];
  additionalProperties?: PortableSchema | true;
  items?: PortableSchema;
  anyOf?: PortableSchema[];
};

interface Walk {
  root: Source;
  /** The references that are being written out, so that one met again is known to be a circle. */
  open: readonly string[];
  budget: { nodes: number };
}

/** References can double a schema's size at each level. */
const MOST_NODES = 1_000;

/** Each is refused by some provider, dropped on the way to it, or too much for llama.cpp's grammar. */
const TOLD_IN_WORDS = `format pattern minLength maxLength minimum maximum exclusiveMinimum
  exclusiveMaximum multipleOf minItems maxItems uniqueItems contains prefixItems minProperties
  maxProperties propertyNames patternProperties dependencies dependentRequired dependentSchemas
  not if then else contentEncoding contentMediaType default examples deprecated`.split(/\s+/);

const TYPES = ['string', 'number', 'integer', 'boolean', 'object', 'array', 'null'];

/** Spelt out, since Google wants a type everywhere and llama.cpp reads `{}` as "an object". */
const FLAT_VALUES = ['string', 'number', 'boolean', 'object'].map((type) => ({ type }));
const ANY_VALUE = [
  ...FLAT_VALUES,
  { type: 'array', items: { anyOf: FLAT_VALUES } },
  { type: 'null' },
];

const sourceOf = (value: unknown): Source => (isRecord(value) ? value : {});
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const isText = (value: unknown): value is string => typeof value === 'string' && value !== '';

function distinct<T>(values: readonly T[]): T[] {
  return [...new Map(values.map((value) => [JSON.stringify(value), value])).values()];
}

/** Vertex AI allows nothing beside an `anyOf` of several types, so its first choice has the words. */
function described(schema: PortableSchema, ...words: unknown[]): PortableSchema {
  const [first, ...others] = schema.anyOf ?? [];
  if (first && others.some(({ type }) => type !== 'null'))
    return { anyOf: [described(first, ...words), ...others] };

  const description = distinct([...words, schema.description].filter(isText)).join(' ');
  return description ? { ...schema, description } : schema;
}

function union(schemas: readonly PortableSchema[]): PortableSchema {
  const choices = distinct(
    schemas.flatMap(({ anyOf, ...one }) =>
      anyOf ? anyOf.map((choice) => described(choice, one.description)) : [one],
    ),
  );
  return choices.length > 1 ? { anyOf: choices } : (choices[0] ?? { anyOf: ANY_VALUE });
}

/** A schema for what meets both. Where they set the same rule, the second's stands. */
function both(first: Source, second: Source): Source {
  const merged = { ...first, ...second };
  const [ours, theirs] = [first.properties, second.properties];
  if (isRecord(ours) && isRecord(theirs)) {
    const shared = Object.keys(ours)
      .filter((name) => Object.hasOwn(theirs, name))
      .map((name) => [name, { allOf: [ours[name], theirs[name]] }]);
    merged.properties = { ...ours, ...theirs, ...Object.fromEntries(shared) };
  }
  for (const keyword of ['required', 'allOf']) {
    if (keyword in merged) merged[keyword] = [first, second].flatMap((one) => listOf(one[keyword]));
  }
  return merged;
}

/** Writes out `$ref` and `allOf`. A reference that leads in a circle, or nowhere, is only named. */
function flatten(given: unknown, walk: Walk): [Source, Walk] {
  const { $ref, allOf, ...own } = sourceOf(given);
  if (walk.budget.nodes-- < 0) return [{}, walk];

  const parts = [...listOf(allOf)];
  let open = walk.open;
  if (isText($ref)) {
    const pointer = percentDecoded($ref);
    const target = /^#(\/|$)/.test(pointer) ? atPointer(walk.root as Json, pointer) : undefined;
    const isUsable = isRecord(target) && !open.includes($ref);
    const description = `Follows the schema ${$ref}.`;
    parts.push(isUsable ? target : { type: sourceOf(target).type, description });
    open = [...open, $ref];
  }

  const flat = parts.map((part) => flatten(part, { ...walk, open }));
  return [
    [...flat.map(([part]) => part), own].reduce(both),
    { ...walk, open: [...new Set([...open, ...flat.flatMap(([, inner]) => inner.open)])] },
  ];
}

/** Leaves out what zod adds to every integer, record and format, which says nothing. */
function rulesInWords(schema: Source): string | undefined {
  const rules = TOLD_IN_WORDS.flatMap((keyword) => {
    const value = schema[keyword];
    const text = keyword === 'pattern' ? String(value) : JSON.stringify(value);
    const isNoise =
      (typeof value === 'number' && Math.abs(value) === Number.MAX_SAFE_INTEGER) ||
      (keyword === 'propertyNames' && text === '{"type":"string"}') ||
      (keyword === 'pattern' && 'format' in schema && text.length > 80);
    return value === undefined || isNoise ? [] : [`${keyword}: ${text}`];
  });
  return rules.length > 0 ? `(${rules.join(', ')})` : undefined;
}

function objectOf(schema: Source, walk: Walk): PortableSchema {
  const given = sourceOf(schema.properties);
  const required = distinct(listOf(schema.required).filter(isText));
  const names = distinct([
    ...Object.keys(given).filter((key) => given[key] !== false),
    ...required,
  ]);
  const properties = Object.fromEntries(names.map((name) => [name, convert(given[name], walk)]));

  const others = schema.additionalProperties ?? 'patternProperties' in schema;
  const isTyped = Object.keys(sourceOf(others)).length > 0;
  return {
    type: 'object',
    ...(names.length > 0 && { properties }),
    ...(required.length > 0 && { required }),
    ...(others !== false && { additionalProperties: isTyped ? convert(others, walk) : true }),
  };
}

function arrayOf({ items, prefixItems }: Source, walk: Walk): PortableSchema {
  const kinds = [...listOf(prefixItems), ...[items].flat().filter(isRecord)];
  return { type: 'array', items: union(kinds.map((kind) => convert(kind, walk))) };
}

/** Google takes an `enum` only of strings that are not empty. */
function oneOfValues(values: unknown[]): PortableSchema {
  const typeOf = (value: unknown): string =>
    value === null ? 'null' : Number.isInteger(value) ? 'integer' : typeof value;
  const choices = values.filter((value) => value !== null);
  if (choices.length > 0 && choices.every(isText)) {
    const texts = { type: 'string', enum: distinct(choices) };
    return values.includes(null) ? union([texts, { type: 'null' }]) : texts;
  }

  const types = values.some(Array.isArray) ? [] : values.map((value) => ({ type: typeOf(value) }));
  return described(union(types), `(one of: ${JSON.stringify(values)})`);
}

function shapeOf(schema: Source, walk: Walk): PortableSchema {
  const values = 'const' in schema ? [schema.const] : listOf(schema.enum);
  if (values.length > 0) return oneOfValues(values);

  const implied = schema.properties ? 'object' : schema.items ? 'array' : undefined;
  const types = [schema.type ?? implied].flat().filter((type) => TYPES.includes(type as string));
  if (types.length > 0 && schema.nullable === true) types.push('null');
  return union(
    (types as string[]).map((type) => {
      if (type === 'object') return objectOf(schema, walk);
      return type === 'array' ? arrayOf(schema, walk) : { type };
    }),
  );
}

function convert(given: unknown, outer: Walk): PortableSchema {
  const [{ description, ...schema }, walk] = flatten(given, outer);
  if (Array.isArray(schema.items)) schema.prefixItems = schema.items;

  const keyword = ['anyOf', 'oneOf'].find((one) => listOf(schema[one]).length > 0);
  if (!keyword) return described(shapeOf(schema, walk), description, rulesInWords(schema));

  const { [keyword]: choices, default: preset, ...shared } = schema;
  const each = listOf(choices).map((choice) => convert({ allOf: [shared, choice] }, walk));
  return described(union(each), description, rulesInWords({ default: preset }));
}

function formOf({ properties = {}, required = [] }: PortableSchema): string {
  const fields = Object.entries(properties).map(([name, { enum: values }]) => {
    const value = values?.length === 1 ? `: ${JSON.stringify(values[0])}` : '';
    return `${name}${required.includes(name) ? '' : '?'}${value}`;
  });
  return `{${fields.join(', ')}}`;
}

/** The root must be one object, so a choice of forms becomes all their fields, and words. */
function oneObject(forms: readonly PortableSchema[]): PortableSchema {
  const fields = forms.flatMap(({ properties = {} }) => Object.entries(properties));
  const names = distinct(fields.map(([name]) => name));
  const required = names.filter((name) => forms.every((form) => form.required?.includes(name)));
  const fieldOf = (name: string): PortableSchema =>
    union(fields.flatMap(([other, field]) => (other === name ? [field] : [])));

  const isOpen = forms.some((form) => form.additionalProperties);
  return described(
    {
      type: 'object',
      properties: Object.fromEntries(names.map((name) => [name, fieldOf(name)])),
      ...(required.length > 0 && { required }),
      ...(isOpen && names.length > 0 && { additionalProperties: true }),
    },
    ...forms.map(({ description }) => description),
    isOpen && names.length === 0 && 'The arguments may have any names.',
    forms.length > 1 && `The arguments take one of these forms: ${forms.map(formOf).join(' or ')}.`,
  );
}

/** Gives `undefined` for a schema that is too large to write out. */
export function portableSchema(schema: unknown): PortableSchema | undefined {
  const root = sourceOf(schema);
  const budget = { nodes: MOST_NODES };
  const whole = convert({ type: 'object', ...root }, { root, open: ['#'], budget });
  const forms = whole.anyOf?.map((form) => described(form, whole.description)) ?? [whole];
  return budget.nodes < 0 ? undefined : oneObject(forms.filter(({ type }) => type === 'object'));
}
