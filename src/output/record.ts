import { sortBy } from '../base/collections.js';
import { canonical, isObject } from '../base/json.js';
import { InputError } from '../base/problems.js';
import { idOf } from '../kube/identity.js';
import { type Memory, ROUTES } from '../memory/memory.js';

export const RECORD_FILE = 'record.json';

const FORMAT = 'trueup/record';
const VERSION = 1;
const COMMENT = '# record: ';
const OUTPUT_FILE = /^(apply\/[\w.-]+|patches)\/[\w.-]+\/[\w.-]+\.yaml$/;

/** One object a line, so that a diff shows which changed and two branches merge. */
export function formatRecord(memories: readonly Memory[], clusterUid?: string): string {
  return wrap(sortBy(memories, ({ object }) => idOf(object)).map(formatEntry), clusterUid);
}

function formatEntry({ object, uid, createdAt, route, revision, file, patchedIn, fields, reviewed }: Memory): string {
  // A key of several parts keeps their order, so paths are not sorted.
  const written = fields.map(({ path, ...rest }) => ({ path, ...canonical(rest) }));
  return JSON.stringify({ object, uid, createdAt, route, revision, file, patchedIn, fields: written, reviewed });
}

/** The uid of the cluster's kube-system, if the record has it. */
export function clusterUidIn(text = ''): string | undefined {
  const written = /^[^[]*"cluster":\s*("[^"\\]*")/.exec(text)?.[1];
  return written?.slice(1, -1);
}

function wrap(entries: readonly string[], clusterUid?: string): string {
  const cluster = clusterUid === undefined ? '' : `"cluster": ${JSON.stringify(clusterUid)}, `;
  return `{"format": "${FORMAT}", "version": ${VERSION}, ${cluster}"objects": [\n${entries.join(',\n')}\n]}\n`;
}

/** A file under `patches/`, which format 1 has, ends in its line of the record. */
export function memoryInComment(text: string, where: string): Memory | undefined {
  const line = text.split('\n').findLast((candidate) => candidate.startsWith(COMMENT));
  return line === undefined ? undefined : parseRecord(wrap([line.slice(COMMENT.length)]), where)[0];
}

export function parseRecord(text: string, where: string): Memory[] {
  const refuse = (message: string) => new InputError({ where, message });
  const damaged =
    "is damaged, or is not trueup's. Restore it from Git; after a merge conflict, take either side and run trueup synth --base with the other";
  let record: { format?: string; version?: number; objects?: Memory[] };
  try {
    record = JSON.parse(text) ?? {};
  } catch {
    throw refuse(damaged);
  }
  if (record.format === FORMAT && record.version !== VERSION) throw refuse('was written by a newer trueup; upgrade');
  if (record.format !== FORMAT || !Array.isArray(record.objects) || !record.objects.every(isMemory))
    throw refuse(damaged);
  return record.objects;
}

function isMemory(memory: Memory): boolean {
  const { object, route, revision, file, fields } = isObject(memory) ? memory : ({} as Partial<Memory>);
  return (
    [object?.apiVersion, object?.kind, object?.name, revision].every((part) => typeof part === 'string') &&
    ROUTES.some((known) => known === route) &&
    (file === undefined || (OUTPUT_FILE.test(file) && !file.split('/').includes('..'))) &&
    Array.isArray(fields) &&
    fields.every((field) => Array.isArray(field?.path) && Array.isArray(field.policies))
  );
}
