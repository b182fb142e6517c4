import { z } from 'zod';

export const originSchema = z
  .url({ protocol: /^https?$/, error: 'must be an address such as https://agents.example.com' })
  .transform((url) => new URL(url).origin);
