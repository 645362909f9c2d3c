import type { AnyObject } from '../../../../core/kube/identity.js';
import { locate } from '../../../../core/yaml/location.js';
import { hasVariable } from '../../../../core/yaml/rewrite.js';
import { type Definition, definitionsIn } from '../../apps/definitions.js';
import { type ObjectPlace, within } from '../../apps/place.js';
import type { Write } from '../../edits/write.js';
import type { Tree } from '../../repository/tree.js';
import type { Built } from '../tool.js';

/** Kustomize may add a prefix and a suffix to a name, and Flux may fill in a variable. */
export function mayBeNamed({ metadata }: AnyObject, written: string): boolean {
  return metadata.name.includes(written) || hasVariable(written);
}

/** The field in the file that defines the object. */
export function definitionWrites({ place, update }: Write<ObjectPlace>, built: Built, tree: Tree): Write[] {
  return definitionsOf(built, tree)
    .filter(({ value }) => locate(value, place.at))
    .map((definition) => ({ place: within(definition.place, ...place.at), update }));
}

/** The definitions in its file that an object may have been built from, the likeliest first. */
export function definitionsOf({ object, file }: Built, tree: Tree): Definition[] {
  const { name, namespace } = object.metadata;
  const distance = ({ metadata }: AnyObject) =>
    Number(metadata.name !== name) * 2 + Number(metadata.namespace !== namespace);
  const possible = (file ? definitionsIn(file, tree) : []).filter(
    ({ value }) => value.kind === object.kind && mayBeNamed(object, value.metadata.name),
  );
  // The name `db-10` contains `db-1` too, so only the longest name that fits counts.
  const isPartOfAnother = ({ value: { metadata } }: Definition) =>
    possible.some(({ value }) => value.metadata.name !== metadata.name && value.metadata.name.includes(metadata.name));
  return possible.filter((one) => !isPartOfAnother(one)).sort((a, b) => distance(a.value) - distance(b.value));
}
