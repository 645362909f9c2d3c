import type { ParseError } from 'jsonc-parser';
import { isObject, mapValues } from '../../../core/base/json.js';
import { jsoncParser } from '../../../core/base/libraries.js';
import { MAX_DEPTH } from '../../../core/kube/read-yaml.js';
import { countLines, ExportError } from './export-error.js';
import { inMib, LIMITS } from './limits.js';

const [NEWLINE, SPACE, QUOTE, COMMA, BACKSLASH] = [10, 32, 34, 44, 92];
const [OPEN_LIST, CLOSE_LIST, OPEN_MAP, CLOSE_MAP] = [91, 93, 123, 125];

/**
 * Reads one JSON value from text that comes in pieces. The entries of its outermost lists go to `JSON.parse` a piece
 * at a time, so the text is never held whole and may be longer than a string can be.
 */
export class JsonStream {
  /** The text read so far, with each outermost list's entries replaced by that list's index in `lists`. */
  private outline = '';
  private readonly lists: unknown[][] = [];
  /** Text of the present list that has not been parsed yet, and the line it starts on. */
  private pending = '';
  private pendingLine = 0;
  /** What the fast path has left of the last piece. It is scanned only if that path cannot take it with the next. */
  private leftOver = '';
  /** The nesting depth of the entries of the outermost list that is open, or 0 if none is. */
  private listDepth = 0;
  /** The text that ends an entry of the open list, such as a line with `},`. Empty if not known yet. */
  private entryEnd = '';
  private depth = 0;
  private inString = false;
  private isEscaped = false;
  private readonly firstLine: number;

  constructor(
    public line: number,
    /** Called on each parsed list entry, so that what is not needed can be dropped before the rest is read. */
    private readonly shrink: (entry: unknown) => unknown,
  ) {
    this.firstLine = line;
  }

  /**
   * Takes the next piece of text, and an empty one after the last. Once the value is complete, gives it and the text that
   * follows it.
   */
  push(next: string): { value: unknown; rest: string } | undefined {
    if (this.takeWholeEntries(next)) return undefined;
    const text = this.leftOver + next;
    this.leftOver = '';
    let start = 0;
    while (start < text.length) {
      const { stop, lastComma } = this.scan(text, start);
      const piece = text.slice(start, stop + 1);
      if (stop === text.length) {
        this.take(piece, lastComma - start);
      } else if (this.listDepth > this.depth) {
        this.parseEntries(this.pending + piece.slice(0, -1), true);
        [this.pending, this.entryEnd, this.listDepth, this.outline] = ['', '', 0, this.outline + piece.slice(-1)];
      } else {
        this.outline += piece;
        if (this.depth > 0) this.openList();
      }
      start = stop + 1;
      if (this.depth === 0) return { value: this.finish(), rest: text.slice(start) };
    }
    return undefined;
  }

  /**
   * A fast path that skips the scan, which is slower than `JSON.parse`. In indented JSON every entry ends with the same
   * line, so this tries to parse up to the last such line. Gives whether it could.
   */
  private takeWholeEntries(text: string): boolean {
    const end = this.entryEnd ? text.lastIndexOf(this.entryEnd) + this.entryEnd.length : -1;
    if (end < this.entryEnd.length) return false;
    try {
      this.keep(JSON.parse(`[${this.pending}${this.leftOver}${text.slice(0, end - 1)}]`));
    } catch {
      this.entryEnd = '';
      return false;
    }
    this.line += countLines(this.leftOver) + countLines(text, end);
    this.leftOver = text.slice(end);
    this.pending = '';
    this.pendingLine = this.line;
    this.depth = this.listDepth;
    this.inString = false;
    this.isEscaped = false;
    return true;
  }

  /** Runs until an outermost list opens or closes, the value ends, or the text does. */
  private scan(text: string, start: number): { stop: number; lastComma: number } {
    let { depth, line } = this;
    const { listDepth } = this;
    let lastComma = -1;
    let at = this.inString ? this.endOfString(text, start) + 1 : start;
    for (; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code === SPACE) continue;
      if (code === QUOTE) at = this.endOfString(text, at + 1);
      else if (code === NEWLINE) line++;
      else if (code === COMMA) lastComma = depth === listDepth ? at : lastComma;
      else if (code === OPEN_MAP || code === OPEN_LIST) {
        if (++depth > MAX_DEPTH) throw new ExportError(`is nested more than ${MAX_DEPTH} levels deep`, line);
        if (code === OPEN_LIST && listDepth === 0 && depth <= 2) break;
      } else if ((code === CLOSE_MAP || code === CLOSE_LIST) && --depth < Math.max(listDepth, 1)) break;
    }
    this.depth = depth;
    this.line = line;
    return { stop: Math.min(at, text.length), lastComma };
  }

  /** The place of the closing quote, or the end of the text if the string goes on. */
  private endOfString(text: string, start: number): number {
    let at = start + Number(this.isEscaped);
    for (; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code === QUOTE) break;
      if (code === BACKSLASH) at++;
    }
    this.inString = at >= text.length;
    this.isEscaped = at > text.length;
    return at;
  }

  private openList(): void {
    this.outline += this.lists.length;
    this.lists.push([]);
    [this.listDepth, this.pendingLine] = [this.depth, this.line];
  }

  private take(piece: string, lastComma: number): void {
    if (this.listDepth === 0) this.outline += piece;
    else if (lastComma < 0) this.pending += piece;
    else {
      this.parseEntries(this.pending + piece.slice(0, lastComma), false);
      this.entryEnd = /\n[ \t]*\},$/.exec(piece.slice(Math.max(0, lastComma - 40), lastComma + 1))?.[0] ?? '';
      this.pending = piece.slice(lastComma + 1);
      this.pendingLine = this.line - countLines(this.pending);
    }
    if (this.pending.length + this.outline.length > LIMITS.objectBytes) {
      throw new ExportError(
        `has an object of over ${inMib(LIMITS.objectBytes)}, which no API server would store`,
        this.line,
      );
    }
  }

  private parseEntries(text: string, isLast: boolean): void {
    const list = this.lists.at(-1) ?? [];
    const entries = parseJson(`[${text}]`, this.pendingLine) as unknown[];
    if (entries.length === 0 && (list.length > 0 || !isLast))
      throw new ExportError('is not valid JSON here', this.pendingLine);
    this.keep(entries);
  }

  private keep(entries: readonly unknown[]): void {
    for (const entry of entries) this.lists.at(-1)?.push(this.shrink(entry));
  }

  private finish(): unknown {
    const value = parseJson(this.outline, this.firstLine, this.lists.length > 0);
    if (!isObject(value)) return this.lists[0];
    return mapValues(value, (part) => (Array.isArray(part) ? this.lists[part[0]] : part));
  }
}

function parseJson(text: string, firstLine: number, hasGaps = false): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // `JSON.parse` does not always say where the fault is, so a second parser finds the line.
    const errors: ParseError[] = [];
    jsoncParser().parse(text, errors, { disallowComments: true });
    const line = firstLine + countLines(text, errors[0]?.offset);
    throw new ExportError(`is not valid JSON ${hasGaps ? 'here or below' : 'here'}`, line);
  }
}
