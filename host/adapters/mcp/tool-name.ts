/** The names of an MCP server's tools. Nothing here loads the SDK. */

import { createHash } from 'node:crypto';

/** The longest tool name that every provider takes. */
const NAME_CHARACTERS = 64;

/** What an agent calls a server's tool. A name that must be altered gets a suffix that keeps it apart. */
export function toolName(server: string, tool: string): string {
  const whole = `${server}_${tool}`;
  const plain = whole.replace(/[^A-Za-z0-9_-]/g, '_');
  if (plain === whole && plain.length <= NAME_CHARACTERS) return plain;

  const suffix = `_${createHash('sha256').update(whole).digest('hex').slice(0, 6)}`;
  return plain.slice(0, NAME_CHARACTERS - suffix.length) + suffix;
}
