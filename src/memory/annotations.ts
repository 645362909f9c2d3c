import { equal } from '../core/base/json.js';
import { InputError } from '../core/base/problems.js';
import { annotationOf, MEMORY } from '../core/kube/annotations.js';
import { fieldsOf } from '../core/kube/diff.js';
import { type FieldPath, formatPath, getField } from '../core/kube/field-path.js';
import { type AnyObject, idOf, refOf } from '../core/kube/identity.js';
import { kindOf } from '../core/kube/kinds.js';
import { parsePattern, placesOf } from '../core/kube/path-pattern.js';
import { schemaOfKind } from '../core/kube/schema.js';
import { ROUTE_NAMES } from '../core/plan/routes.js';
import type { Memory, WrittenField } from './memory.js';

const CARRIED = '-';
const TAKEN_AWAY = '!';

/**
 * The memory as annotations. `trueup/fields` has a line for each field, with its policies and its path, such as
 * `agent-version spec.template.spec.containers[agent].image`. The values are read from the object itself.
 */
export function toAnnotations({ object, route, revision, fields, reviewed }: Memory): Record<string, string> {
  const edits = fields.filter(({ removed }) => removed).map(({ path, removed }) => [formatPath(path), { removed }]);
  return {
    [MEMORY.object]: idOf(object),
    [MEMORY.route]: route,
    [MEMORY.revision]: revision,
    [MEMORY.fields]: fields
      .map(
        ({ path, value, policies }) =>
          `${value === undefined ? TAKEN_AWAY : ''}${policies.join(',') || CARRIED} ${formatPath(path)}\n`,
      )
      .join(''),
    ...(reviewed && { [MEMORY.reviewed]: reviewed }),
    ...(edits.length > 0 && { [MEMORY.tolerations]: JSON.stringify(Object.fromEntries(edits)) }),
  };
}

/** Controllers copy annotations to their children, so ours count only if they name the object that has them. */
export function isAnnotated(object: AnyObject): boolean {
  const named = annotationOf(object, MEMORY.object);
  return named !== undefined && named === idOf(object);
}

/** Today only a manifest leaves these annotations, but a patch of 0.1.0 left them too. */
export function isAnnotatedByManifest(object: AnyObject): boolean {
  return isAnnotated(object) && annotationOf(object, MEMORY.route) !== 'patch';
}

export function fromAnnotations(object: AnyObject): Memory | undefined {
  if (!isAnnotated(object)) return undefined;
  const route = ROUTE_NAMES.find((known) => known === annotationOf(object, MEMORY.route));
  const revision = annotationOf(object, MEMORY.revision) ?? '';
  const authors = authorsByPath(object);
  if (!route || annotationOf(object, MEMORY.fields) === undefined || !/^\d+-[0-9a-f]+$/.test(revision))
    throw damaged(object);

  const edits = tolerationEditsOf(object);
  const fields = fieldsOf(object).flatMap(({ path, to }): WrittenField[] => {
    const policies = authors.get(formatPath(path));
    if (policies === undefined || policies.startsWith(TAKEN_AWAY)) return [];
    return [
      { path, value: to, policies: policies === CARRIED ? [] : policies.split(','), ...edits.get(formatPath(path)) },
    ];
  });
  // A field that is taken away, or a list that is emptied, is not among an object's fields.
  const found = new Set(fields.map(({ path }) => formatPath(path)));
  for (const [name, text] of [...authors].filter(([one]) => !found.has(one))) {
    const [path] = placesOf(object, parsePattern(name) ?? [], schemaOfKind(kindOf(object))) as FieldPath[];
    const policies = text === CARRIED ? [] : text.replace(TAKEN_AWAY, '').split(',');
    if (path && text.startsWith(TAKEN_AWAY)) fields.push({ path, value: undefined, policies });
    else if (path && equal(getField(object, path), [])) fields.push({ path, value: [], policies, ...edits.get(name) });
  }
  return {
    object: refOf(object),
    uid: object.metadata.uid,
    route,
    revision,
    fields,
    reviewed: annotationOf(object, MEMORY.reviewed),
  };
}

/** Every field that the object's annotation names, whether the object has it or not. */
export function authorsByPath(object: AnyObject): Map<string, string> {
  const lines = annotationOf(object, MEMORY.fields)?.split('\n').filter(Boolean) ?? [];
  return new Map(lines.map((line) => [line.slice(line.indexOf(' ') + 1), line.slice(0, line.indexOf(' '))]));
}

function tolerationEditsOf(object: AnyObject): Map<string, Pick<WrittenField, 'removed'>> {
  try {
    return new Map(Object.entries(JSON.parse(annotationOf(object, MEMORY.tolerations) ?? '{}')));
  } catch {
    throw damaged(object);
  }
}

function damaged(object: AnyObject): InputError {
  return new InputError({
    where: idOf(object),
    message: 'its trueup/ annotations are damaged or come from a newer trueup; sync its manifest again, or upgrade',
  });
}
