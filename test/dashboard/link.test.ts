import { expect, test } from 'vitest';
import { isPass } from '../../host/control/pass.ts';
import { send } from '../api/served.ts';
import { modelServer } from '../support/model-server.ts';
import { usePinhold } from '../support/process.ts';

const LINK = /(http:\/\/127\.0\.0\.1:\d+)\/#token=(\S+)\n/;
const openSite = usePinhold();

test('serve prints a link that signs in as the operator', async () => {
  const { serve } = await openSite();
  const { flags } = await modelServer();
  const [, url, pass] = await (await serve([...flags, '--nats', 'off'])).prints(LINK);

  const headers = { authorization: `Bearer ${pass}` };
  expect((await send(url, 'GET', '/api/caller', { headers })).body.isOperator).toBe(true);
});

test('start prints a link to the demo alone, and without a terminal still ends by itself', async () => {
  const { start } = await openSite();
  const { code, stdout } = await start(['start', '--nats', 'off'], { PINHOLD_TOKEN: 'real' }).ended;
  expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringMatching(LINK) });
  expect(isPass('real', LINK.exec(stdout)[2], Date.now())).toBe(false);
});
