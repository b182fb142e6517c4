/** A process with a private server. It says when it is open, and closes in order on SIGINT. */

import { pino } from 'pino';
import { openBus } from '../../host/runtime/open-bus.ts';

const bus = await openBus('auto', { data: process.argv[2], logger: pino({ level: 'silent' }) });
const host = await bus.host({ claim: async () => ({ status: 'renewed' }), async result() {} });
await bus.work({ roles: ['writer'], slots: 1, async ticket() {} });

process.once('SIGINT', () => {
  console.log('interrupted');
  process.stdin.resume().on('end', async () => {
    console.log(JSON.stringify(await host.status()));
    await bus.close();
  });
});
console.log(bus.description);
