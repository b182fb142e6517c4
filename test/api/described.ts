/** A client that knows the API only through its OpenAPI document. */

import { expect } from 'vitest';
import { z } from 'zod';
import { operations } from '../../host/operations/index.ts';
import { agentHealthSchema, healthSchema } from '../../host/runtime/health.ts';
import { tokenOperations } from '../../src/api/endpoints.ts';

export const ENDPOINTS = { ...operations, ...tokenOperations };
const HEALTH = z.union([healthSchema, agentHealthSchema]);

export const documentOf = async (api) => (await api.get('/api/openapi.json')).body;

export const operationsIn = ({ paths }) =>
  Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ path, method, ...operation })),
  );

const validators = new Map();

/** Builds a validator from the published JSON, as a user's code generator would. */
export function validator(document, schema) {
  const whole = JSON.stringify({ allOf: [schema], $defs: document.components.schemas });
  if (!validators.has(whole))
    validators.set(
      whole,
      z.fromJSONSchema(JSON.parse(whole.replaceAll('#/components/schemas/', '#/$defs/'))),
    );
  return validators.get(whole);
}

/** Calls operations by what the document says of them, and holds each exchange to it. */
export function clientFrom(document, api) {
  const called = new Set();
  async function invoke(name, input = {}) {
    const {
      path,
      method,
      parameters = [],
      requestBody,
      responses,
    } = operationsIn(document).find(({ operationId }) => operationId === name);
    const given = (place) =>
      parameters
        .filter((field) => field.in === place && field.name in input)
        .map(({ name }) => [name, input[name]]);
    const body = Object.fromEntries(
      Object.entries(input).filter(([field]) => !parameters.some(({ name }) => name === field)),
    );
    if (requestBody)
      validator(document, requestBody.content['application/json'].schema).parse(body);

    const filled = path.replace(/\{(\w+)\}/g, (_, field) =>
      encodeURIComponent(Object.fromEntries(given('path'))[field]),
    );
    const response = await api[method](
      `${filled}?${new URLSearchParams(given('query'))}`,
      requestBody && body,
    );
    expect(response.body.error).toBeUndefined();
    validator(document, responses[response.status].content['application/json'].schema).parse(
      response.body,
    );
    // Parsing drops the fields that the schema does not describe.
    expect((ENDPOINTS[name]?.output ?? HEALTH).parse(response.body)).toEqual(response.body);
    called.add(name);
    return response.body;
  }
  return { invoke, called };
}
