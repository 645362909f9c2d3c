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

/** A suffix for a message about an unknown word, such as `; did you mean "replicas"?`. */
export function suggest(word: string, known: readonly string[]): string {
  if (known.length === 0) return '';
  const nearest = closest(word, known);
  const isTypo = distance(word, nearest) <= Math.max(2, word.length / 3);
  return isTypo ? `; did you mean "${nearest}"?` : `; the nearest known one is "${nearest}"`;
}

/** The known name that `name` is probably a typo of: they differ only in case, separators or up to two letters. */
export function nearMissOf(name: string, known: readonly string[]): string | undefined {
  if (known.includes(name)) return undefined;
  const plain = (text: string) => text.toLowerCase().replace(/[\W_]/g, '');
  const distances = known.map((other) => distance(plain(name), plain(other)));
  const least = Math.min(...distances);
  return least <= Math.min(2, plain(name).length / 2) ? known[distances.indexOf(least)] : undefined;
}

/** The first items of a list and, if there are more, one that says how many. */
export function atMost(most: number, items: readonly string[], rest: (amount: number) => string): string[] {
  return items.length > most ? [...items.slice(0, most), rest(items.length - most)] : [...items];
}

/** The first few names, and how many more there are. */
export function someNames(names: readonly string[], most: number, show = (name: string) => name): string {
  const shown = names.length > most + 1 ? names.slice(0, most) : names;
  return listOf([...shown.map(show), ...(shown === names ? [] : [`${names.length - most} more`])]);
}
