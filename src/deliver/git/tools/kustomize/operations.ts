import { own } from '../../../../core/base/json.js';
import type { Location } from '../../../../core/base/json-schema.js';
import { writeKubernetesYaml } from '../../../../core/kube/write-yaml.js';
import { readDocument } from '../../../../core/yaml/documents.js';
import { along, listAt, locate, textAt, textsIn, valueAt } from '../../../../core/yaml/location.js';
import { stepsBetween } from '../../../../core/yaml/steps.js';
import type { Write } from '../../edits/write.js';
import { VACANT, withLines } from '../../repository/own-patches.js';
import type { Built } from '../tool.js';

const ENTRY_KEYS = ['name', 'key', 'mountPath', 'containerPort', 'port', 'topologyKey'];

/** With its indentation and our comment, a line then stays within 160 characters. */
const MAX_LINE_LENGTH = 100;

function pointerTo(location: Location): string {
  return location.map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}

/** Gives the text of our patch with one more write. `indent` is that of the text's lines after the first. */
export type PatchRewrite = (text: string, indent?: string) => string;

/** Adds to a JSON patch the operations that carry out a write to a built object. */
export function patchRewriteFor(write: Write, { object, unfilled }: Built): PatchRewrite {
  const { at } = write.place;
  // A patch runs before Flux fills in variables, and a variable may stand for a whole list.
  const patched = locate(unfilled, at) ? unfilled : object;
  const lines = operationsBetween(patched, along(at, write.update)(patched));
  return (text, indent) =>
    (write.isIndirect && !indent ? insideOperation(text, write) : undefined) ?? withLines(text, lines, indent);
}

/**
 * A JSON patch from one object to another. Unlike a merge patch it can append to a list, and never recreates a
 * container that the source has dropped.
 */
function operationsBetween(before: unknown, after: unknown): string[] {
  const operations = stepsBetween(before, after).flatMap(({ location, value, exists }) => {
    const isAppended = typeof location.at(-1) === 'number' && !exists;
    const existing = isAppended ? location.slice(0, -1) : location;
    // If the source reorders a list, an index means another entry. A `test` operation then fails the build instead.
    const tests = existing.flatMap((step, i) => {
      const entry = typeof step === 'number' ? valueAt(before, location.slice(0, i + 1)) : undefined;
      const key = ENTRY_KEYS.find((name) => own(entry, name) !== undefined);
      return key ? [{ op: 'test', path: pointerTo([...location.slice(0, i + 1), key]), value: own(entry, key) }] : [];
    });
    if (isAppended) return [...tests, { op: 'add', path: `${pointerTo(existing)}/-`, value }];
    return [
      ...tests,
      { op: value === undefined ? 'remove' : exists ? 'replace' : 'add', path: pointerTo(location), value },
    ];
  });
  return operations.map(textOf);
}

/** A short operation takes one line, and any other is block YAML. */
function textOf(operation: unknown): string {
  const line = `- ${writeKubernetesYaml(operation, { collectionStyle: 'flow' }).trim()}\n`;
  const isShort = line.length <= MAX_LINE_LENGTH && !textsIn(operation).some((text) => text.includes('\n'));
  return isShort ? line : writeKubernetesYaml([operation]);
}

/**
 * Several fields of a release go into the same values or post-renderer. So where an operation already sets a map or a
 * list on the way to the field, the write goes into that operation. Undefined if there is none.
 */
function insideOperation(text: string, { place: { at }, update }: Write): string | undefined {
  const operations = listAt(readDocument(text));
  const depthOf = (operation: unknown) =>
    at.findIndex(
      (_, i) =>
        textAt(operation, 'op') !== 'test' && textAt(operation, 'path') === pointerTo(at.slice(0, i + 1) as Location),
    ) + 1;
  const index = operations.findLastIndex(depthOf);
  if (index < 0 || textAt(operations[index], 'op') === 'remove') return undefined;
  const updated = along([index, 'value', ...at.slice(depthOf(operations[index]))], update)(operations);
  return withLines(VACANT, listAt(updated).map(textOf));
}
