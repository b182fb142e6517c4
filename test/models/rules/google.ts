import { first, inAnySchema } from './common.ts';

const SIGNATURES = 'https://docs.apiyi.com/en/faq/gemini-thought-signature-missing';

/** Google takes this in place of a signature, for a call that its model did not make. */
const UNSIGNED = 'skip_thought_signature_validator';

const SCHEMA_FIELDS =
  `type format title description nullable enum items minItems maxItems properties required
  minProperties maxProperties minimum maximum minLength maxLength pattern example default
  propertyOrdering anyOf oneOf allOf`.split(/\s+/);

const count = (content, kind) => content?.parts.filter((part) => part[kind]).length ?? 0;

const inSchema = (complain) =>
  inAnySchema((schema, { index, path }) => {
    const problem = complain(schema);
    return (
      problem &&
      `* GenerateContentRequest.tools[0].function_declarations[${index}].${path}.${problem}`
    );
  });

export const GOOGLE_RULES = {
  'the first call of each step in this turn has its signature': {
    source: SIGNATURES,
    broken({ body: { model, contents } }) {
      const start = contents.findLastIndex((item) => item.role === 'user' && count(item, 'text'));
      return (
        /^gemini-[3-9]/.test(model) &&
        first(contents.slice(start + 1), ({ parts }) => {
          const part = parts.find(({ functionCall }) => functionCall);
          return (
            part &&
            !part.thoughtSignature &&
            `Function call is missing a thought_signature in functionCall parts. Additional data, function call \`default_api:${part.functionCall.name}\`.`
          );
        })
      );
    },
  },
  'a signature comes back as it was given': {
    source: SIGNATURES,
    broken: ({ body, issued }) =>
      body.contents
        .flatMap(({ parts }) => parts.flatMap((part) => part.thoughtSignature ?? []))
        .some(
          (given) =>
            given !== UNSIGNED && !issued.thoughts.some(({ signature }) => signature === given),
        ) && 'Corrupted thought signature.',
  },
  "a call follows a user's turn or a result": {
    source: 'https://github.com/google-gemini/gemini-cli/issues/11814',
    broken: ({ body: { contents } }) =>
      contents.some(
        (item, at) => count(item, 'functionCall') && contents[at - 1]?.role !== 'user',
      ) &&
      'Please ensure that function call turn comes immediately after a user turn or after a function response turn.',
  },
  'a result follows a call': {
    source: 'https://github.com/langchain-ai/langchain/issues/27799',
    broken: ({ body: { contents } }) =>
      contents.some(
        (item, at) => count(item, 'functionResponse') && !count(contents[at - 1], 'functionCall'),
      ) &&
      'Please ensure that function response turn comes immediately after a function call turn.',
  },
  'the next turn has one result for each call': {
    source: 'https://github.com/google-gemini/gemini-cli/issues/3814',
    broken: ({ body: { contents } }) =>
      contents.some(
        (item, at) => count(item, 'functionCall') !== count(contents[at + 1], 'functionResponse'),
      ) &&
      'Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn.',
  },
  "the last turn is the user's": {
    source: 'https://github.com/crewAIInc/crewAI/pull/6973',
    broken: ({ body }) =>
      body.contents.at(-1)?.role !== 'user' &&
      'Requests ending with a model turn are not supported.',
  },
  'no turn or part is empty': {
    source: 'https://github.com/boldsoftware/sketch/issues/68',
    broken: ({ body }) =>
      first(
        body.contents,
        ({ parts }, at) =>
          (parts.length === 0 || parts.some((part) => !Object.values(part).some(Boolean))) &&
          `* GenerateContentRequest.contents[${at}].parts[0].data: required oneof field 'data' must have one initialized field`,
      ),
  },
  "a tool's name starts with a letter or _": {
    source: 'https://github.com/decolua/9router/issues/369',
    broken: ({ tools }) =>
      first(
        tools,
        ({ name }, index) =>
          !/^[A-Za-z_][\w.:-]{0,63}$/.test(name) &&
          `* GenerateContentRequest.tools[0].function_declarations[${index}].name: Invalid function name. Must start with a letter or an underscore.`,
      ),
  },
  "a schema has only the fields of Google's subset": {
    source: 'https://github.com/zed-industries/zed/issues/44875',
    broken: inAnySchema((schema, { index, path }) =>
      first(
        Object.keys(schema),
        (key) =>
          !SCHEMA_FIELDS.includes(key) &&
          `Invalid JSON payload received. Unknown name "${key}" at 'tools[0].function_declarations[${index}].${path}': Cannot find field.`,
      ),
    ),
  },
  'a schema has a type, or is a union': {
    source: 'https://github.com/danny-avila/LibreChat/issues/6971',
    broken: inSchema(
      ({ type, anyOf, oneOf, allOf }) =>
        typeof type !== 'string' &&
        !(anyOf || oneOf || allOf) &&
        'type: must be specified when not using one_of, any_of or all_of fields',
    ),
  },
  "an array's schema has one schema for its items": {
    source: 'https://github.com/cline/cline/issues/7339',
    broken: inSchema(
      ({ type, items }) =>
        type === 'array' && (!items || Array.isArray(items)) && 'items: missing field.',
    ),
  },
  'a required property is defined': {
    source: 'https://github.com/iBUHub/AIStudioToAPI/issues/154',
    broken: inSchema(({ required = [], properties = {} }) =>
      first(
        required,
        (key, at) => !(key in properties) && `required[${at}]: property is not defined`,
      ),
    ),
  },
  "an enum's values are strings": {
    source: 'https://github.com/microsoft/azure-devops-mcp/issues/145',
    broken: inSchema(({ enum: values = [] }) =>
      first(
        values,
        (value, at) =>
          typeof value !== 'string' && `enum[${at}]: Invalid value (TYPE_STRING), ${value}`,
      ),
    ),
  },
};
