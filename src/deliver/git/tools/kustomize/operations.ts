import { own } from '../../../../core/base/json.js';
import type { Location } from '../../../../core/base/json-schema.js';
import { writeKubernetesYaml } from '../../../../core/kube/write-yaml.js';
import { along, locate, valueAt } from '../../../../core/yaml/location.js';
import { stepsBetween } from '../../../../core/yaml/steps.js';
import type { Write } from '../../edits/write.js';
import type { Built } from '../tool.js';

const ENTRY_KEYS = ['name', 'key', 'mountPath', 'containerPort', 'port', 'topologyKey'];

function pointerTo(location: Location): string {
  return location.map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}

/** The lines of a JSON patch that carries out a write to a built object. */
export function patchLinesFor({ place: { at }, update }: Write, { object, unfilled }: Built): string[] {
  // A patch runs before Flux fills in variables, and a variable may stand for a whole list.
  const patched = locate(unfilled, at) ? unfilled : object;
  return operationsBetween(patched, along(at, update)(patched));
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
  return operations.map((operation) => `- ${writeKubernetesYaml(operation, { collectionStyle: 'flow' }).trim()}\n`);
}
