import { z } from 'zod';
import { resolvePath } from '../../config/load.ts';
import type { Handler } from '../shared/define.ts';
import { operate } from './operate.ts';

export const backup: Handler = operate({
  flags: z.object({}),
  // Resolved here, since a running host may have been started in another folder.
  act: (records, _, [path = '']) => records.backup({ path: resolvePath(process.cwd(), path) }),
  show(screen, { path, bytes }) {
    screen.line(`Backed up ${Math.ceil(bytes / 1024).toLocaleString('en-US')} KB to ${path}.`);
    screen.line(['dim', 'To restore it, start a host with that folder as its --data.']);
  },
});
