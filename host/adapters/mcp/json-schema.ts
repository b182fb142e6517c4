/** The MCP client brings a whole JSON Schema validator, which serves the rest of the host too. */

import { AjvJsonSchemaValidator } from '@modelcontextprotocol/client/validators/ajv';

/** Gives a function that says what is wrong with a value. Throws if the schema cannot be compiled. */
export function compileSchema(schema: object): (value: unknown) => string | undefined {
  const validate = new AjvJsonSchemaValidator().getValidator(schema as never);
  return (value) => validate(value).errorMessage;
}
