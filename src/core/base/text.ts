import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

/** Decodes a file as UTF-8, or as UTF-16 if it starts with that byte order mark. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes, 'utf-8');
}

export function escapeCharacter(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Escapes what a terminal or a CI log would act on: control codes, bidi overrides, and `::` or `##[` commands. */
export function printable(text: string): string {
  return text
    .replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, escapeCharacter)
    .replace(/#(?=#(vso)?\[)|(?<=^\s{0,200}):(?=:)/g, escapeCharacter);
}
