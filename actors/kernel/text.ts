/// <reference lib="es2024.string" />

import { z } from 'zod';

const encoder = new TextEncoder();

export function fitsBytes(text: string, bytes: number): boolean {
  if (text.length > bytes) return false;
  return text.length * 3 <= bytes || encoder.encode(text).length <= bytes;
}

/** A slice can part a surrogate pair, and providers reject the half that is left. */
export function wellFormed(text: string): string {
  return text.toWellFormed();
}

/**
 * Shortens to about `characters`, keeping both ends and saying how much is missing. `whole` is the
 * length that it had before an earlier, longer clip.
 */
export function clip(text: string, characters: number, whole: number = text.length): string {
  if (text.length <= characters) return text;
  const head = Math.ceil(characters * 0.7);
  const tail = text.slice(text.length - (characters - head));
  const missing = whole - characters;
  return wellFormed(`${text.slice(0, head)}\n[… ${missing} characters left out …]\n${tail}`);
}

/** One line of at most `characters`, for lists and notices. */
export function headline(text: string, characters = 200): string {
  const line = text.trim().replace(/\s+/g, ' ');
  return line.length <= characters ? line : wellFormed(`${line.slice(0, characters - 1)}…`);
}

export function isQuestion(text: string): boolean {
  return /[?？؟]/.test(text);
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

export function instant(ms: number): string {
  return new Date(ms).toISOString();
}

/** Text that says something and stays within a size in UTF-8. */
export function textSchema(bytes: number): z.ZodString {
  return z
    .string()
    .refine((text) => text.trim() !== '', { error: 'must not be blank' })
    .refine((text) => fitsBytes(text, bytes), {
      error: `must be at most ${bytes / 1024} KB; shorten it or send it in parts`,
      params: { code: 'too_large' },
    });
}

/** What stands in place of words that have been erased. */
export const ERASED = '[erased]';
