import { sumOf } from '../../core/base/collections.js';
import { folded, listItem } from './markdown-text.js';

/** GitHub allows 65,536 characters in a body. This budget is in bytes, and leaves room for a hidden mark. */
export const PAGE_BYTES = 60_000;
const VITAL_SHARE = 0.8;

export interface Block {
  readonly text: string;
  /** What stands for the text if the page is short of room. */
  readonly brief?: string;
  /** How many objects or other items the text covers, to count what is left out for length. */
  readonly items: number;
}

export interface Section {
  readonly title: string;
  /** A line above the blocks. */
  readonly lead?: string;
  readonly blocks: readonly Block[];
  /** No blank line parts the blocks. */
  readonly isTight?: boolean;
  /** The section is collapsed under its title. */
  readonly isFolded?: boolean;
  /** The section gets its room before all others, so it is the last to be cut. */
  readonly isVital?: boolean;
}

export function bullets(title: string, texts: readonly string[]): Section {
  return { title, isTight: true, blocks: texts.map((text) => ({ text: listItem([text]), items: 1 })) };
}

/** A page that fits a forge's limit, however long its sections are. `head` and `foot` are never cut, so keep them short. */
export function pageOf(head: readonly string[], all: readonly Section[], foot: readonly string[] = []): string {
  const sections = all.filter(({ blocks }) => blocks.length > 0);
  const sizeOf = ({ blocks }: Section) => sumOf(blocks, ({ text }) => bytesOf(text));
  const frames = sections.map((section) => framed(section, [], Number.MAX_SAFE_INTEGER));
  let left = PAGE_BYTES - sumOf([...head, ...frames, ...foot], bytesOf);
  const rendered = new Map<Section, string>();
  // Each section gets an equal share of the room. The smallest go first, so that larger ones get what those leave.
  const rank = (section: Section) => sizeOf(section) - (section.isVital ? Number.MAX_SAFE_INTEGER : 0);
  for (const section of sections.toSorted((a, b) => rank(a) - rank(b))) {
    const rivals = sections.filter((other) => !rendered.has(other) && (other.isVital || !section.isVital));
    const { shown, omitted } = fitting(section.blocks, ((section.isVital ? VITAL_SHARE : 1) * left) / rivals.length);
    rendered.set(section, framed(section, shown, omitted));
    left -= sumOf(shown, bytesOf);
  }
  return `${[...head, ...sections.map((section) => rendered.get(section)), ...foot].join('\n\n')}\n`;
}

/** With the blank line that follows it. */
function bytesOf(text: string): number {
  return Buffer.byteLength(text) + 2;
}

/** As many blocks as fit in brief, and then as many of those as fit in full. */
export function fitting(blocks: readonly Block[], room: number): { shown: string[]; omitted: number } {
  let left = room;
  const take = (bytes: number) => {
    if (bytes > left) return false;
    left -= bytes;
    return true;
  };
  const kept = blocks.filter(({ text, brief = text }) => take(bytesOf(brief)));
  const shown = kept.map(({ text, brief = text }) => (take(bytesOf(text) - bytesOf(brief)) ? text : brief));
  const itemsIn = (some: readonly Block[]) => sumOf(some, ({ items }) => items);
  return { shown, omitted: itemsIn(blocks) - itemsIn(kept) };
}

function framed({ title, lead, isTight, isFolded }: Section, shown: readonly string[], omitted: number): string {
  const note = omitted > 0 ? `\n\n_Left out for length: ${omitted} more. \`trueup plan\` lists them all._` : '';
  const body = [...(lead ? [lead] : []), ...shown].join(isTight ? '\n' : '\n\n') + note;
  return isFolded ? folded(title, body) : `### ${title}\n\n${body}`;
}
