import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseAllDocuments } from 'yaml';
import { formatViolation, type Location, type Violation } from './json-schema.js';
import { InputError, messageOf, type Problem, throwProblems } from './problems.js';

/** A value from a hand-written YAML file. It knows the line of each of its parts, so that errors can point there. */
export class TypedYaml {
  private constructor(
    readonly file: string,
    private readonly document: Document,
    private readonly lines: LineCounter,
    private readonly node: unknown,
    public value: unknown,
  ) {}

  /** Every document in the text that is not empty. */
  static parse(file: string, text: string): TypedYaml[] {
    // YAML allows a lone CR as a line end, but the parser would take it for part of a comment.
    const source = text.replace(/\r\n?/g, '\n');
    const lines = new LineCounter();
    const documents = parseAllDocuments(source, { lineCounter: lines, merge: true, prettyErrors: false });
    const syntaxErrors = documents.flatMap(({ errors, warnings }) =>
      [...errors, ...warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED')].slice(0, 1),
    );
    throwProblems(
      syntaxErrors.map(({ pos, message, code }) => {
        const hint = code === 'TAG_RESOLVE_FAILED' ? '; quote text that starts with !' : '';
        const { line } = lines.linePos(pos[0]);
        return {
          where: `${file}:${line}`,
          message: invisibleFault(source.split('\n').slice(line - 1, line + 1)) ?? message + hint,
        };
      }),
    );
    try {
      return documents
        .map((document) => new TypedYaml(file, document, lines, document.contents, document.toJS()))
        .filter(({ value }) => value != null);
    } catch (error) {
      throw new InputError({ where: file, message: `${messageOf(error)}; quote text that starts with *` });
    }
  }

  /** The entries of the value if it is a list, and otherwise the value alone. */
  entries(): TypedYaml[] {
    const { file, document, lines, node, value } = this;
    if (!Array.isArray(value)) return [this];
    return value.map((entry, i) => new TypedYaml(file, document, lines, this.child(node, i)?.value, entry));
  }

  line(location: Location = []): number {
    const start = this.find(location).mark;
    return this.lines.linePos(isNode(start) ? (start.range?.[0] ?? 0) : 0).line;
  }

  problem(violation: Violation, prefix = ''): Problem {
    return { where: `${this.file}:${this.line(violation.location)}`, message: prefix + formatViolation(violation) };
  }

  /** Rereads scalars as the schema asks (`tag: 2.10` is the text "2.10"), and gives the violations that remain. */
  conformTo(check: (value: unknown) => Violation[]): Violation[] {
    const violations = check(this.value);
    const repaired = violations.filter((violation) => this.reread(violation));
    return repaired.length > 0 ? this.conformTo(check) : violations;
  }

  private reread({ location, types = [] }: Violation): boolean {
    const { node, isExact } = this.find(location);
    if (!isExact || !isScalar(node) || node.value === null || location.length === 0) return false;
    const meant = meaningOf(node.source ?? '', types);
    if (meant === undefined) return false;
    let parent = this.value as Record<string | number, unknown>;
    for (const step of location.slice(0, -1)) parent = parent[step] as typeof parent;
    parent[location.at(-1) as string] = meant;
    return true;
  }

  private find(location: Location): { node: unknown; mark: unknown; isExact: boolean } {
    let [node, mark] = [this.node, this.node];
    for (const step of location) {
      const child = this.child(node, step);
      if (!child) return { node, mark, isExact: false };
      [node, mark] = [isAlias(child.value) ? child.value.resolve(this.document) : child.value, child.key];
    }
    return { node, mark, isExact: true };
  }

  private child(node: unknown, step: string | number): { key: unknown; value: unknown } | undefined {
    if (isSeq(node)) return { key: node.items[Number(step)], value: node.items[Number(step)] };
    if (!isMap(node)) return undefined;
    const merged = node.items.flatMap(({ key, value }) =>
      isScalar(key) && key.source === '<<' ? (isSeq(value) ? value.items : [value]) : [],
    );
    const inherited = () =>
      merged.map((base) => this.child(isAlias(base) ? base.resolve(this.document) : base, step)).find(Boolean);
    return node.items.find(({ key }) => String(key) === String(step)) ?? inherited();
  }
}

function meaningOf(source: string, types: readonly string[]): unknown {
  if (types.includes('string')) return source;
  if (types.includes('boolean') && /^(true|yes|on)$/i.test(source)) return true;
  if (types.includes('boolean') && /^(false|no|off)$/i.test(source)) return false;
  if (types.includes('integer') && /^(0|[1-9]\d*)$/.test(source)) return Number(source);
  return types.includes('array') ? [source] : undefined;
}

/** Names a no-break space or a tab behind a syntax error. Neither shows in an editor, nor in the parser's message. */
function invisibleFault(lines: readonly string[]): string | undefined {
  if (lines.some((line) => line.includes('\u00a0')))
    return 'has a no-break space, as text from a web page may; type a plain one';
  return lines.some((line) => /^ *\t/.test(line)) ? 'is indented with a tab; YAML needs spaces' : undefined;
}
