/**
 * A pass stands in for the operator's token in the link that is printed at start, since terminals
 * are logged. It is its own expiry, signed with that token, so it outlives a restart of the host
 * and needs no record.
 */

import { createHmac, timingSafeEqual } from 'node:crypto';
import { DAY_MS } from '../../actors/kernel/limits.ts';

const PASS = /^pass_(\d{1,15})_[\w-]{43}$/;

function passUntil(token: string, expiry: number): string {
  return `pass_${expiry}_${createHmac('sha256', token).update(`pass ${expiry}`).digest('base64url')}`;
}

export function issuePass(token: string, now: number): string {
  return passUntil(token, now + DAY_MS);
}

export function isPass(token: string, offered: string, now: number): boolean {
  const expiry = Number(PASS.exec(offered)?.[1]);
  if (!(expiry > now)) return false;
  const [given, genuine] = [Buffer.from(offered), Buffer.from(passUntil(token, expiry))];
  return given.length === genuine.length && timingSafeEqual(given, genuine);
}
