/**
 * Shows each request of the tour to a real llama-server, through the real adapter. Its model has
 * nothing to say, so the tour's script gives the replies.
 *
 * It needs `llama-server` on the PATH, or its path in LLAMA_SERVER. It fails if a request is refused
 * or the server logs a grammar error, and also if schemas that are known to be bad cause none.
 */

import { ROLES } from '../../actors/features/composition.ts';
import { providerModel } from '../../host/adapters/models/providers.ts';
import { CALL_STYLES, startLlamaServer } from '../../scripts/llama-server.ts';
import { scripted } from '../support/script.ts';
import { ODD_SCHEMAS, openTour, SPARE_TOOLS, workingDay } from './tour.ts';

/** Some versions log one of these, and still answer 200 with no grammar at all. */
const GRAMMAR_ERROR =
  /error parsing grammar|failed to parse grammar|schema conversion (failed|was incomplete)/i;

const complaintsIn = (log) => log.split('\n').filter((line) => GRAMMAR_ERROR.test(line));

/** Sends the odd schemas as they stand, and gives the names of those that the log complains of. */
async function control(server) {
  const caught = [];
  for (const [name, parameters] of Object.entries(ODD_SCHEMAS)) {
    const from = server.log().length;
    const response = await fetch(`${server.url}/chat/completions`, {
      method: 'POST',
      body: JSON.stringify({
        messages: [{ role: 'user', content: 'Hello' }],
        tools: [{ type: 'function', function: { name, description: '', parameters } }],
        max_tokens: 1,
      }),
    });
    await response.text();
    if (complaintsIn(server.log().slice(from)).length > 0)
      caught.push(`${name} (${response.status})`);
  }
  return caught;
}

async function tourOn(server) {
  const llama = providerModel({ spec: 'openai-compatible:tiny', url: server.url, env: {} });
  const problems = [];
  let script: ReturnType<typeof scripted>;

  const tour = await openTour((steps) => {
    script = scripted(steps);
    return () => async (request, options) => {
      await llama({ ...request, maxOutputTokens: 1 }, { ...options, onText() {} }).catch((error) =>
        problems.push(`${request.role}: ${error.message}`),
      );
      return script(request, options);
    };
  }, SPARE_TOOLS);
  const unplayed = await workingDay(tour).finally(tour.close);

  const counts = script.counts();
  if (unplayed.length > 0) problems.push('the tour did not reach its end');
  for (const role of ROLES) if (!counts[role]) problems.push(`${role}: was never called`);
  return { counts, problems: [...problems, ...complaintsIn(server.log())] };
}

async function trial(name, callStyle) {
  const server = await startLlamaServer(callStyle);
  try {
    const { counts, problems } = await tourOn(server);
    const caught = await control(server);
    if (caught.length === 0) problems.push('no bad schema was caught, so this run shows nothing');

    const requests = Object.entries(counts).map(([role, count]) => `${role} ${count}`);
    console.log(`Calls as ${name}: ${problems.length === 0 ? 'passed' : 'FAILED'}`);
    console.log(`  requests: ${requests.join(', ')}`);
    console.log(`  grammar errors from schemas sent as they stand: ${caught.join(', ')}`);
    for (const problem of new Set(problems)) console.log(`  ${problem}`);
    if (problems.length > 0) process.exitCode = 1;
  } finally {
    await server.close();
  }
}

try {
  for (const [name, callStyle] of Object.entries(CALL_STYLES)) await trial(name, callStyle);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
