import { closest, distance } from 'fastest-levenshtein';

export function plural(noun: string): string {
  if (/[^aeiou]y$/.test(noun)) return `${noun.slice(0, -1)}ies`;
  return noun.endsWith('s') ? `${noun}es` : `${noun}s`;
}

export function count(amount: number, noun: string): string {
  return `${amount} ${amount === 1 ? noun : plural(noun)}`;
}

export function listOf(words: readonly string[], conjunction: 'and' | 'or' = 'and'): string {
  return words.length < 2 ? words.join('') : `${words.slice(0, -1).join(', ')} ${conjunction} ${words.at(-1)}`;
}

/** The end of a message about an unknown word. */
export function suggest(word: string, known: readonly string[]): string {
  if (known.length === 0) return '';
  const nearest = closest(word, known);
  const isTypo = distance(word, nearest) <= Math.max(2, word.length / 3);
  return isTypo ? `; did you mean "${nearest}"?` : `; the nearest known one is "${nearest}"`;
}

/** The known name that an unknown one differs from only in case, in separators, or by a slip of two letters at most. */
export function nearMissOf(name: string, known: readonly string[]): string | undefined {
  if (known.includes(name)) return undefined;
  const plain = (text: string) => text.toLowerCase().replace(/[\W_]/g, '');
  const distances = known.map((other) => distance(plain(name), plain(other)));
  const least = Math.min(...distances);
  return least <= Math.min(2, plain(name).length / 2) ? known[distances.indexOf(least)] : undefined;
}
