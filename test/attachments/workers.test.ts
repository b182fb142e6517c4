import { pino } from 'pino';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startWorker } from '../../host/adapters/bus/worker.ts';
import { systemClock, systemIds } from '../../host/kernel/ports.ts';
import { createHost } from '../../src/index.ts';
import { fixtures } from '../bus/support.ts';
import { hasNats } from '../support/nats.ts';
import { scripted, textOf } from '../support/script.ts';
import { base64, filesIn, MB, png, seeing } from './files.ts';

describe.runIf(hasNats())('on NATS, whose messages hold 1 MB', () => {
  test('a worker gets a 2 MB image whole, and one that claims no types cannot pass the work', async () => {
    const open = fixtures();
    const { url: nats } = await open.server();
    const host = await createHost({ data: ':memory:', nats, workers: 0, model: seeing() });
    onTestFinished(() => host.close());
    const photo = png('large.png', 2 * MB);

    async function judgedBy(model, conversation) {
      const ports = { clock: systemClock, ids: systemIds, logger: pino({ enabled: false }) };
      const bus = await open.bus(nats);
      const worker = await startWorker({ bus, slots: 1, modelFor: () => model, ...ports });
      const card = { criteria: [{ id: 'a', text: 'It is described' }] };
      const message = { id: 'm', conversation, from: 'ann', text: 'Describe it', card };
      const { outcome } = await host.agent('default').ask({ ...message, attachments: [photo] });
      return (await outcome.finally(() => worker.stop())).status;
    }

    const [sighted, blind] = [seeing(), scripted()];
    expect(await judgedBy(sighted, 'one')).toBe('verified');
    expect(filesIn(sighted.requests.verifier[0]).map(({ data }) => data === base64(photo))).toEqual(
      [true],
    );
    expect(await judgedBy(blind, 'two')).toBe('needs_person');
    expect(textOf(blind.requests.verifier[0])).toContain('You cannot see these attachments');
  });
});
