import { canonical, equal, isObject } from '../core/base/json.js';
import { InputError } from '../core/base/problems.js';
import type { ObjectRef } from '../core/kube/identity.js';
import { ROUTE_NAMES, usesManifest } from '../core/plan/routes.js';
import { withoutCarriedText } from './carried-text.js';
import { entryFileOf } from './file-names.js';
import type { Memory, Reversal } from './memory.js';
import { asRecorded, withoutLiveText } from './old-text.js';

/** This file names the record's format and the cluster's uid. In format 1 it also lists the objects. */
export const RECORD_FILE = 'record.json';

const FORMAT = 'trueup/record';
const VERSION = 2;
const COMMENT = '# record: ';
const ENTRY_FILE = /^record\/[\w.-]+\/[\w.-]+\.json$/;
const OUTPUT_FILE = /^(apply\/[\w.-]+|patches)\/[\w.-]+\/[\w.-]+\.yaml$/;
const DAMAGED =
  "is damaged, or is not trueup's. Restore it from Git; after a merge conflict, take either side and run trueup synth --base with the other";

export function isRecordFile(path: string): boolean {
  return path === RECORD_FILE || ENTRY_FILE.test(path);
}

/** A file for each object, since Git cannot merge two branches that add lines at the same place. */
export function recordFiles(memories: readonly Memory[], cluster?: string): [string, string][] {
  return [
    ...memories.map((memory): [string, string] => [entryFileOf(memory.object), `${formatEntry(asRecorded(memory))}\n`]),
    [RECORD_FILE, `${JSON.stringify({ format: FORMAT, version: VERSION, cluster })}\n`],
  ];
}

function formatEntry(memory: Memory): string {
  const { object, uid, createdAt, route, revision, file, patchedIn, chartMade, fields, reviewed, told } = memory;
  const reversals = memory.reversals?.map(({ isFileGuessed, ...one }) =>
    isFileGuessed ? { ...one, file: undefined } : one,
  );
  // `canonical` would sort the parts of a list entry's key, whose order shows when a path is printed.
  const written = fields.map(({ path, ...rest }) => ({ path, ...canonical(rest) }));
  const identity = { object, uid, createdAt, route, revision, file, patchedIn, chartMade };
  // `isVetted` tells the reader to skip `withoutCarriedText`, which would take a policy's own text for the cluster's.
  const isVetted = withoutCarriedText(memory) !== memory || undefined;
  return JSON.stringify({ ...identity, fields: written, reviewed, told, reversals, isVetted });
}

/** The uid of the cluster's kube-system, if the record has it. */
export function clusterUidIn(text = ''): string | undefined {
  return /^[^[]*"cluster":\s*"([^"\\]*)"/.exec(text)?.[1];
}

/** In format 1, a file under `patches/` ends with a comment that holds its entry of the record. */
export function memoryInComment(text: string, where: string): Memory | undefined {
  const line = text.split('\n').findLast((candidate) => candidate.startsWith(COMMENT));
  return line === undefined ? undefined : checked(parseJson(line.slice(COMMENT.length), where), where);
}

/** `files` are those of a cluster's output. */
export function parseRecord(files: ReadonlyMap<string, string>, folder: string): Memory[] {
  const index = files.get(RECORD_FILE);
  const listed = index === undefined ? [] : parseIndex(index, `${folder}/${RECORD_FILE}`);
  const entries = [...files]
    .filter(([file]) => ENTRY_FILE.test(file))
    .map(([file, text]) => checked(parseJson(text, `${folder}/${file}`), `${folder}/${file}`));
  return [...listed, ...entries];
}

function parseIndex(text: string, where: string): Memory[] {
  const { format, version, objects } = parseJson(text, where);
  if (format === FORMAT && version === VERSION) return [];
  if (format === FORMAT && version !== 1)
    throw new InputError({ where, message: 'was written by a newer trueup; upgrade' });
  if (format !== FORMAT || !Array.isArray(objects)) throw new InputError({ where, message: DAMAGED });
  return objects.map((entry) => checked(entry, where));
}

function parseJson(text: string, where: string): Record<string, unknown> {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    throw new InputError({ where, message: DAMAGED });
  }
}

function isRef(ref: ObjectRef | undefined): boolean {
  return [ref?.apiVersion, ref?.kind, ref?.name].every((part) => typeof part === 'string');
}

function checked(entry: unknown, where: string): Memory {
  const {
    object,
    route,
    revision,
    file,
    fields,
    reversals = [],
    told,
    chartMade,
  }: Partial<Memory> = isObject(entry) ? entry : {};
  const isMemory =
    isRef(object) &&
    typeof revision === 'string' &&
    ROUTE_NAMES.some((known) => known === route) &&
    (file === undefined || (OUTPUT_FILE.test(file) && !file.split('/').includes('..'))) &&
    Array.isArray(fields) &&
    fields.every((field) => Array.isArray(field?.path) && Array.isArray(field.policies)) &&
    [told?.restarted ?? []].every((refs) => Array.isArray(refs) && refs.every(isRef)) &&
    (chartMade === undefined ||
      (typeof chartMade?.name === 'string' &&
        isRef(chartMade.workload) &&
        [chartMade.files, chartMade.policies].every(Array.isArray))) &&
    Array.isArray(reversals) &&
    reversals.every((reversal) => Array.isArray(reversal?.path) && typeof reversal.policy === 'string');
  if (!isMemory) throw new InputError({ where, message: DAMAGED });
  const { isVetted, ...memory } = entry as Memory & { isVetted?: boolean };
  return withGuessedFiles(withoutLiveText(isVetted ? memory : withoutCarriedText(memory)));
}

/** 0.2.0 noted only the file of an object's last edit, which is the best guess for its other edits too. */
function withGuessedFiles(memory: Memory): Memory {
  const { patchedIn, fields, told, reversals } = memory;
  if (usesManifest(memory) || !told?.file || !reversals) return memory;
  const isInPatch = ({ path }: Reversal) => patchedIn && fields.some((one) => one.underPatch && equal(one.path, path));
  const guessed = (one: Reversal) =>
    one.added || one.file || isInPatch(one) ? one : { ...one, file: told.file, isFileGuessed: true };
  return { ...memory, reversals: reversals.map(guessed) };
}
