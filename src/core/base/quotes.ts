import { unique } from './collections.js';

/** Finds the passages that a text has copied from some source texts, even if they were cut up or changed in case. */
export class QuoteFinder {
  private readonly parts: Set<string>;

  /** Any `partLength` characters in a row that a source has too count as a copy. */
  constructor(
    sources: Iterable<string>,
    private readonly partLength: number,
  ) {
    this.parts = new Set([...sources].flatMap((source) => this.partsOf(source)));
  }

  quotesIn(text: string): string[] {
    const spans: [number, number][] = [];
    for (const [start, part] of this.partsOf(text).entries()) {
      if (!this.parts.has(part)) continue;
      const last = spans.at(-1);
      if (last && start <= last[1]) last[1] = start + this.partLength;
      else spans.push([start, start + this.partLength]);
    }
    return unique(spans.map((span) => text.slice(...span).trim())).filter(Boolean);
  }

  private partsOf(text: string): string[] {
    const { partLength } = this;
    return Array.from({ length: text.length - partLength + 1 }, (_, start) =>
      text.slice(start, start + partLength).toLowerCase(),
    );
  }
}

export function hasOnlyWordsOf(text: string, sources: readonly string[]): boolean {
  const words = text.match(/[\p{L}\p{N}]+/gu) ?? [text];
  return unique(words).every((word) => sources.some((source) => source.includes(word)));
}

/** Replaces each quote in a text with `mark`. The longest quotes go first, since they may contain shorter ones. */
export function withoutQuotes(text: string, quotes: readonly string[], mark: string): string {
  return quotes
    .toSorted((a, b) => b.length - a.length)
    .reduce((pieces, quote) => pieces.flatMap((piece) => piece.split(quote)), [text])
    .join(mark);
}
