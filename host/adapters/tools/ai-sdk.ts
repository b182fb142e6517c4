/** Lets a tool made with the AI SDK's `tool()` be an agent's tool, unchanged. */

import { asSchema, type Tool as SdkTool, type ToolExecutionOptions } from 'ai';
import { z } from 'zod';
import type { AttachedFile } from '../../../actors/core/protocols/attachments.ts';
import { describeIssues } from '../../../actors/kernel/refusal.ts';
import { messageOf, PinholdError } from '../../kernel/errors.ts';
import { Presented, type Tool, type ToolContext, type Validation, zodValidator } from './port.ts';

/** Fields of the host's own tools, which an AI SDK tool may carry as well. */
type Extras = Partial<
  Pick<Tool, 'effect' | 'target' | 'timeoutSeconds' | 'recover' | 'needsReview' | 'onObjection'>
>;

function isAsyncIterable(value: unknown): value is AsyncIterable<unknown> {
  return typeof value === 'object' && value !== null && Symbol.asyncIterator in value;
}

/** A tool that yields is reporting progress, and its result is the last thing it yields. */
async function finalResult(output: unknown): Promise<unknown> {
  if (!isAsyncIterable(output)) return output;

  let last: unknown;
  for await (const value of output) last = value;
  return last;
}

/** The transcript is the host's own, so `messages` is empty. */
function executionOptions(context: ToolContext): ToolExecutionOptions {
  return {
    toolCallId: context.idempotencyKey,
    messages: [],
    abortSignal: context.signal,
    experimental_context: context,
  };
}

type ModelOutput = Awaited<ReturnType<NonNullable<SdkTool['toModelOutput']>>>;
type OutputPart = Extract<ModelOutput, { type: 'content' }>['value'][number];

/** The host fetches no address that a tool gives, so a file must come with its data. */
function fileIn(part: OutputPart): AttachedFile | undefined {
  if ('data' in part) {
    const name = ('filename' in part && part.filename) || part.mediaType;
    return { name, mediaType: part.mediaType, data: part.data };
  }
  const [, mediaType] = ('url' in part && /^data:([^;,]*)[^,]*;base64,/i.exec(part.url)) || [];
  return 'url' in part && mediaType ? { name: mediaType, mediaType, data: part.url } : undefined;
}

function inWords(part: OutputPart): string {
  if (part.type === 'text') return part.text;
  const file = fileIn(part);
  return file ? `[attachment: ${file.name}]` : `[${part.type} left out]`;
}

function shownAs(output: ModelOutput): unknown {
  switch (output.type) {
    case 'text':
    case 'json':
      return output.value;
    case 'error-text':
    case 'error-json':
      return { error: output.value };
    case 'execution-denied':
      return { error: output.reason ?? 'It was denied.' };
    case 'content':
      return output.value.map(inWords).join('\n');
  }
}

/** If `toModelOutput` throws, the call has still taken effect, and the error may quote what it hides. */
async function present(
  tool: SdkTool,
  input: unknown,
  output: unknown,
  { idempotencyKey: toolCallId }: ToolContext,
): Promise<unknown> {
  if (!tool.toModelOutput) return output;
  try {
    const shown = await tool.toModelOutput({ toolCallId, input, output });
    const files = shown.type === 'content' ? shown.value.flatMap((part) => fileIn(part) ?? []) : [];
    return new Presented(output, shownAs(shown), [], files);
  } catch {
    return new Presented(
      output,
      'The tool ran, but its toModelOutput failed, so its result is withheld.',
    );
  }
}

type Checked = { success: true; value: unknown } | { success: false; error: Error };

function validation(checked: Checked): Validation<unknown> {
  if (checked.success) return { value: checked.value };
  const { error } = checked;
  return {
    problem: error instanceof z.core.$ZodError ? describeIssues(error.issues) : error.message,
  };
}

/** For a `jsonSchema()` with no `validate`. One that zod cannot read leaves the checking to the tool. */
function checkerOf(parameters: Tool['parameters']): (value: unknown) => Checked {
  try {
    const schema = z.fromJSONSchema(parameters);
    return (value) => {
      const { error } = schema.safeParse(value);
      return error ? { success: false, error } : { success: true, value };
    };
  } catch {
    return (value) => ({ success: true, value });
  }
}

function validatorOf({ inputSchema }: SdkTool, parameters: Tool['parameters']): Tool['validate'] {
  if (inputSchema instanceof z.core.$ZodType) return zodValidator(inputSchema);

  const validate = asSchema(inputSchema).validate ?? checkerOf(parameters);
  return (args) => {
    const checked = validate(args);
    return 'then' in checked ? Promise.resolve(checked).then(validation) : validation(checked);
  };
}

async function parametersOf(name: string, tool: SdkTool): Promise<Tool['parameters']> {
  try {
    const { $schema: _dialect, ...parameters } = await asSchema(tool.inputSchema).jsonSchema;
    return parameters;
  } catch (error) {
    throw new PinholdError(
      'bad_config',
      `Tool "${name}": inputSchema: cannot be put as JSON Schema (${messageOf(error)}). Use a zod schema of JSON values, or jsonSchema().`,
    );
  }
}

/** The host hears of a call only when it is over, so it can hold none back. */
function providerTool(name: string, tool: Extract<SdkTool, { type: 'provider' }> & Extras): Tool {
  const { id, args, effect = 'read', needsApproval, needsReview } = tool;
  if (effect !== 'read' || needsApproval || needsReview) {
    throw new PinholdError(
      'bad_config',
      `Tool "${name}": its provider runs it, so it cannot wait for a commitment, a review or an approver. Give an agent only provider tools that read.`,
    );
  }
  return {
    name,
    description: tool.description ?? '',
    parameters: {},
    provider: { id, args },
    effect,
    validate: (value) => ({ value }),
    run() {
      throw new Error(`The provider did not run ${id}, and the tool has no execute function.`);
    },
  };
}

/** It counts as a write unless it carries an `effect`: nothing else says that it is safe to repeat. */
export async function fromSdkTool(name: string, tool: SdkTool & Extras): Promise<Tool> {
  if (tool.type === 'provider' && !tool.execute) return providerTool(name, tool);

  const { execute, needsApproval, effect = 'write', target, timeoutSeconds, recover } = tool;
  if (typeof execute !== 'function') {
    throw new PinholdError(
      'bad_config',
      `Tool "${name}": execute: is missing. Give it an execute function, for the host to run.`,
    );
  }

  const parameters = await parametersOf(name, tool);
  return {
    name,
    description: tool.description ?? '',
    parameters,
    effect,
    target,
    timeoutSeconds,
    needsReview: tool.needsReview,
    onObjection: tool.onObjection,
    recover:
      recover &&
      (async (args, note, context) => {
        const found = await recover.call(tool, args, note, context);
        if (found.happened !== true) return found;
        return { happened: true, result: await present(tool, args, found.result, context) };
      }),
    validate: validatorOf(tool, parameters),
    needsApproval:
      typeof needsApproval === 'function'
        ? async (args, context) => needsApproval.call(tool, args, executionOptions(context))
        : needsApproval,
    async run(args, context) {
      const output = await finalResult(await execute.call(tool, args, executionOptions(context)));
      return present(tool, args, output, context);
    },
  };
}
