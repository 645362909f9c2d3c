import {
  isAlias,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  type Node,
  type Pair,
  parseDocument,
  visit,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml';
import { equal, isEmpty } from '../base/json.js';
import { doubleQuoted, writeKubernetesYaml } from '../kube/write-yaml.js';
import { readDocument } from './documents.js';
import { type Step, stepsBetween } from './steps.js';

export class NotEditable extends Error {}

const UNSAFE_LAYOUT = 'its layout is one that trueup cannot edit safely';
const INHERITED = 'the value is inherited through a YAML anchor';

type Collection = YAMLMap | YAMLSeq;

type Splice = readonly [start: number, end: number, replacement: string];

/**
 * Gives one YAML document a new value by splicing its text, so that all else stays byte for byte.
 * @throws NotEditable
 */
export function editYaml(text: string, wanted: unknown): string {
  // kubectl takes a lone carriage return for a line end, but the parser that finds the offsets to edit does not.
  if (/\r(?!\n)/.test(text)) throw new NotEditable('it has a carriage return without a line feed');
  const steps = stepsBetween(readDocument(text) ?? {}, wanted, true);
  const edited = inRounds(steps).reduce((current, round) => new Splicer(current).takeAll(round), text);
  const result = readDocument(edited);
  if (!equal(result === null ? {} : result, wanted)) throw new NotEditable(UNSAFE_LAYOUT);
  return edited;
}

/** Groups the steps that can share one parse of the text. A removal from a list shifts its indexes, so it goes alone. */
function inRounds(steps: readonly Step[]): Step[][] {
  const sortOf = ({ value, location }: Step) =>
    value !== undefined ? 'sets' : typeof location.at(-1) === 'string' && 'drops';
  const rounds: Step[][] = [];
  for (const [i, step] of steps.entries()) {
    const previous = steps[i - 1];
    if (!previous || !sortOf(step) || sortOf(step) !== sortOf(previous)) rounds.push([]);
    rounds.at(-1)?.push(step);
  }
  return rounds;
}

const startOf = (node: unknown) => (node as Node).range?.[0] ?? 0;

class Splicer {
  private readonly root: unknown;
  private readonly newline: string;
  private readonly aliased = new Set<string>();
  private readonly layout = { indent: 2, indentSeq: true };

  constructor(private readonly text: string) {
    const document = parseDocument(text, { keepSourceTokens: true });
    this.root = document.contents;
    this.newline = text.includes('\r\n') ? '\r\n' : '\n';
    visit(document, {
      Alias: (_, { source }) => void this.aliased.add(source),
      Pair: (_, { key, value }) => {
        if (!isCollection(value) || value.flow) return;
        const indent = this.columnOf(this.entryStart(value, 0)) - this.columnOf(startOf(key));
        if (isSeq(value)) this.layout.indentSeq = indent > 0;
        else this.layout.indent = indent;
      },
    });
  }

  takeAll(steps: readonly Step[]): string {
    // Deepest first: if a map and its last child both get a key at the same offset, the child's line comes first.
    const splices = steps
      .toSorted((a, b) => b.location.length - a.location.length)
      .map((step) => this.take(step))
      .sort(([a], [b]) => a - b);
    const endBefore = (i: number) => splices[i - 1]?.[1] ?? 0;
    // Two neighbours on one line would both take the comma between them.
    const overlaps = splices.some(([start], i) => start < endBefore(i));
    if (overlaps) return steps.reduce((text, step) => new Splicer(text).takeAll([step]), this.text);
    const pieces = splices.map(([start, , replacement], i) => this.text.slice(endBefore(i), start) + replacement);
    return pieces.join('') + this.text.slice(endBefore(splices.length));
  }

  private take({ location, value, exists }: Step): Splice {
    if (location.length === 0 && !(isCollection(this.root) && this.root.items.length > 0))
      return this.fillEmptyDocument(value);
    if (location.length === 0 && equal(value, {}) && isMap(this.root) && !this.root.flow)
      return this.emptyDocument(this.root);
    let [parent, node, index]: [unknown, unknown, number] = [undefined, this.root, -1];
    for (const step of location) {
      this.refuseShared(node);
      if (!isCollection(node)) throw new NotEditable(INHERITED);
      parent = node;
      index = isMap(node) ? node.items.findLastIndex(({ key }) => String(key) === step) : Number(step);
      const entry: unknown = node.items[index];
      node = isPair(entry) ? entry.value : entry;
    }
    if (!isCollection(parent)) throw new NotEditable(UNSAFE_LAYOUT);
    this.refuseShared(node);
    if (parent.items[index] === undefined) {
      // A key of the map's own overrides one that it inherits through `<<`, but nothing removes that.
      if (exists && value === undefined) throw new NotEditable(INHERITED);
      return this.append(parent, isMap(parent) ? { [String(location.at(-1))]: value } : [value]);
    }
    return value === undefined ? this.remove(parent, index) : this.replace(parent, index, node, value);
  }

  private refuseShared(node: unknown): void {
    if (isAlias(node) || (isNode(node) && this.aliased.has(node.anchor ?? ''))) {
      throw new NotEditable('the value is shared with others through a YAML anchor');
    }
  }

  private fillEmptyDocument(value: unknown): Splice {
    const { text, root, newline } = this;
    const start = isCollection(root) ? startOf(root) : text.length;
    const rest = isCollection(root) ? text.slice(this.endOf(root)).trimStart() : '';
    const separator = /(^\ufeff?|\n)$/.test(text.slice(0, start) + rest) ? '' : newline;
    return [start, text.length, `${rest}${separator}${this.block(value, 0)}${newline}`];
  }

  private emptyDocument(root: YAMLMap): Splice {
    return [this.entryStart(root, 0), this.lineEndFrom(this.endOf(root)) + this.newline.length, ''];
  }

  private append(parent: Collection, entry: unknown): Splice {
    const last = this.endOf(parent.items.at(-1));
    if (parent.flow) return [last, last, `, ${this.flow(entry).slice(1, -1).trim()}`];
    const lineEnd = this.lineEndFrom(last);
    return [lineEnd, lineEnd, this.newline + this.block(entry, this.columnOf(this.entryStart(parent, 0)))];
  }

  private remove(parent: Collection, index: number): Splice {
    const [start, end] = [this.entryStart(parent, index), this.endOf(parent.items[index])];
    const lineStart = start - this.columnOf(start);
    if (!parent.flow && this.text.slice(lineStart, start).trim() === '') {
      const previousLineEnd = Math.max(0, lineStart - this.newline.length);
      return [previousLineEnd, this.lineEndFrom(end) + (lineStart === 0 ? this.newline.length : 0), ''];
    }
    const isLast = index === parent.items.length - 1;
    return isLast ? [this.endOf(parent.items[index - 1]), end, ''] : [start, this.entryStart(parent, index + 1), ''];
  }

  private replace(parent: Collection, index: number, node: unknown, value: unknown): Splice {
    const [start, end] = [startOf(node), this.endOf(node)];
    const lines = this.literalBlock(node, value);
    if (lines !== undefined) return [this.lineEndFrom(start), end, lines];
    const isInline = typeof value !== 'object' || isEmpty(value);
    const wasFlow = isCollection(node) && node.flow && node.items.length > 0;
    const wasBlock = isCollection(node) && !node.flow;
    if (parent.flow || wasFlow || isSeq(parent) || (isInline && !wasBlock && end > start)) {
      return [start, end, isInline ? this.scalar(value, node, parent) : this.flow(value)];
    }
    // From here on the value follows a key in a block map, and a comment on the key's line stays there.
    const { key } = parent.items[index] as Pair;
    const colon = this.text.indexOf(':', this.endOf(key)) + 1;
    const keyLineEnd = this.lineEndFrom(colon);
    const comment = this.text.slice(end > start && end <= keyLineEnd ? end : colon, keyLineEnd);
    const written = isInline
      ? ` ${this.scalar(value, node, parent)}${comment}`
      : comment + this.newline + this.block(value, this.columnOf(startOf(key)) + this.indentFor(value));
    return [colon, Math.max(keyLineEnd, end > start ? this.lineEndFrom(end) : 0), written];
  }

  /** The new lines of a `|` block, if it can stay one, so that an edit of embedded YAML changes few lines. */
  private literalBlock(node: unknown, value: unknown): string | undefined {
    if (!isScalar(node) || node.type !== 'BLOCK_LITERAL' || typeof value !== 'string') return undefined;
    const old = String(node.value);
    const indent = /\n( +)\S/.exec(this.text.slice(startOf(node), this.endOf(node)))?.[1];
    const endingOf = (text: string) => text.slice(text.trimEnd().length);
    if (!indent || /^\s/.test(old) || /^\s|[^\n\t\P{Cc}]/u.test(value) || endingOf(old) !== endingOf(value))
      return undefined;
    const lines = value.trimEnd().split('\n');
    return lines.map((line) => this.newline + (line && indent + line)).join('');
  }

  private indentFor(value: unknown): number {
    return Array.isArray(value) && !this.layout.indentSeq ? 0 : this.layout.indent;
  }

  /** Writes a scalar in the quoting style of the old value, as long as every reader still gets the same string. */
  private scalar(value: unknown, old: unknown, parent: Collection): string {
    if (typeof value !== 'string') return JSON.stringify(value);
    const style = isScalar(old) ? old.type : 'PLAIN';
    const isPrintable = /^[ -~]*$/.test(value);
    if (style === 'QUOTE_SINGLE' && isPrintable) return `'${value.replaceAll("'", "''")}'`;
    // 1.2.3 and 10Gi need no quotes: they start with a digit, but no reader takes them for numbers.
    const isWord = /^(\d+\.\d+\.\d[\w.-]*|\d+([KMGTP]i|m))$/.test(value) || this.flow([value]) === `[ ${value} ]`;
    const isTag = /^\d[\d.]*(-[a-z][\w.-]*)?(@sha256:\w+)?$/.test(value) && /[a-z]/.test(value);
    const canBePlain = isWord || (!parent.flow && (isTag || writeKubernetesYaml(value) === `${value}\n`));
    return style !== 'QUOTE_DOUBLE' && !this.isJson() && canBePlain ? value : doubleQuoted(value);
  }

  /** kubectl reads a document that starts with a brace as JSON. */
  private isJson(): boolean {
    return isCollection(this.root) && Boolean(this.root.flow);
  }

  private flow(value: unknown): string {
    return this.isJson() ? JSON.stringify(value) : writeKubernetesYaml(value, { collectionStyle: 'flow' }).trim();
  }

  private block(value: unknown, column: number): string {
    // The fields of a list entry line up after its `- `, two columns in, whatever the file's indent is.
    const layout = Array.isArray(value) ? { ...this.layout, indent: 2 } : this.layout;
    const lines = writeKubernetesYaml(value, layout).trimEnd().split('\n');
    return lines.map((line) => line && ' '.repeat(column) + line).join(this.newline);
  }

  /** Where an entry starts: at its key, or its dash. */
  private entryStart(parent: Collection, index: number): number {
    const entry: unknown = parent.items[index];
    if (isPair(entry)) return startOf(entry.key);
    const token = parent.srcToken?.type === 'block-seq' ? parent.srcToken.items[index] : undefined;
    return token?.start.find(({ type }) => type === 'seq-item-ind')?.offset ?? startOf(entry);
  }

  /** The offset after a node's last character. The parser's own range also takes in trailing comments and line ends. */
  private endOf(node: unknown): number {
    if (isPair(node)) {
      const hasValue = isNode(node.value) && this.endOf(node.value) > startOf(node.value);
      return hasValue ? this.endOf(node.value) : this.text.indexOf(':', this.endOf(node.key)) + 1;
    }
    if (isCollection(node) && !node.flow) return this.endOf(node.items.at(-1));
    const [start = 0, end = 0] = (node as Node | undefined)?.range ?? [];
    return start + this.text.slice(start, end).trimEnd().length;
  }

  private columnOf(offset: number): number {
    const lineStart = offset === 0 ? 0 : this.text.lastIndexOf('\n', offset - 1) + 1;
    return offset - lineStart - Number(lineStart === 0 && this.text.startsWith('\ufeff'));
  }

  private lineEndFrom(offset: number): number {
    const end = this.text.indexOf('\n', offset);
    return end < 0 ? this.text.length : end - Number(end > offset && this.text[end - 1] === '\r');
  }
}

/** The result of an edit, or undefined if it cannot be made. */
export function editable<T>(edit: () => T): T | undefined {
  try {
    return edit();
  } catch (error) {
    if (error instanceof NotEditable) return undefined;
    throw error;
  }
}
