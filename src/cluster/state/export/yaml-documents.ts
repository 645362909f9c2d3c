import { isObject } from '../../../core/base/json.js';
import { jsYaml } from '../../../core/base/libraries.js';
import { hasAnchors, readKubernetesYaml } from '../../../core/kube/read-yaml.js';
import { countLines, ExportError } from './export-error.js';
import { refuseOtherOutput, WARNING_LINE, withoutLogs } from './kubectl-noise.js';

export interface Document {
  readonly value: unknown;
  readonly line: number;
}

/** js-yaml needs about sixteen times a text's size in memory, so a long list is read in batches of this much. */
const BATCH_LENGTH = 2 ** 15;

export function* yamlDocuments(
  source: string,
  firstLine: number,
  shrink: (entry: unknown) => unknown,
): Generator<Document> {
  const text = withoutLogs(source)
    .replace(WARNING_LINE, '')
    .replace(/^\ufeff/gm, '');
  refuseOtherOutput(text, firstLine);
  let line = firstLine;
  for (const part of splitExports(text)) {
    const start = line + countLines(part, part.search(/^(?!#|---)\S/m));
    for (const value of readInBatches(part, line, shrink)) yield { value, line: start };
    line += countLines(part);
  }
}

/** Splits at `---`, and between exports that were joined with `>>`: there the first key repeats, or JSON starts. */
function* splitExports(text: string): Generator<string> {
  let start = 0;
  let firstKey: string | undefined;
  for (const { 0: mark, index } of text.matchAll(/^(?:---(?=\s)|[A-Za-z]+:|\{(?=\s*"))/gm)) {
    const isNext = firstKey !== undefined && (mark === '---' || mark === '{' || mark === firstKey || firstKey === '{');
    if (isNext) yield text.slice(start, index);
    if (isNext) start = index;
    if (isNext || firstKey === undefined) firstKey = mark === '---' ? undefined : mark;
  }
  yield text.slice(start);
}

function readInBatches(text: string, line: number, shrink: (entry: unknown) => unknown): unknown[] {
  const opening = text.length > BATCH_LENGTH && !hasAnchors(text) ? /^items:\r?\n(?=( *)- )/m.exec(text) : null;
  if (!opening) return read(text, line);
  const first = opening.index + opening[0].length;
  const length = text.slice(first).search(/[\r\n](?:[^\s#-]|---)/);
  const end = length < 0 ? text.length : first + length + 1;

  const items: unknown[] = [];
  const firstItemLine = line + countLines(text, first);
  let itemLine = firstItemLine;
  for (let at = first; at < end; ) {
    const next = Math.min(text.indexOf(`\n${opening[1]}- `, at + BATCH_LENGTH) + 1 || end, end);
    const batch = text.slice(at, next);
    for (const item of read(batch, itemLine)[0] as unknown[]) items.push(shrink(item));
    [at, itemLine] = [next, itemLine + countLines(batch)];
  }
  const gap = '\n'.repeat(itemLine - firstItemLine);
  const [list, ...others] = read(text.slice(0, first) + gap + text.slice(end), line);
  return [isObject(list) ? { ...list, items } : list, ...others];
}

function read(text: string, firstLine: number): unknown[] {
  try {
    return readKubernetesYaml(text);
  } catch (error) {
    if (!(error instanceof jsYaml().YAMLException)) throw error;
    // js-yaml's reason may quote a tag or an alias, and an unquoted password that starts with ! or * looks like one.
    const reason = error.reason.replace(/ (["!]).*/s, '');
    throw new ExportError(`cannot be read as YAML: ${reason}`, error.mark && firstLine + error.mark.line);
  }
}
