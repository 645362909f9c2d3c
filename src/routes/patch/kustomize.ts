import { digest, equal } from '../../base/json.js';
import { PATCH_MARK } from '../../kube/annotations.js';
import { type FieldPath, getField } from '../../kube/field-path.js';
import type { AnyObject } from '../../kube/identity.js';
import { readKubernetesYaml } from '../../kube/read-yaml.js';
import { asTolerations, isTolerationsPath, withoutTolerations } from '../../kube/tolerations.js';
import type { Toleration } from '../../kube/types.js';
import { toAnnotations } from '../../memory/annotations.js';
import type { Memory, WrittenField } from '../../memory/memory.js';
import { pointerTo } from './list-order.js';
import { escapePattern, jsonPatch, mergePatches, type Patch, type Target } from './merge-patch.js';

interface Replacement {
  readonly sourceValue: string;
  readonly targets: readonly object[];
}

/** One of Kustomize's built-in transformers, without its name. */
export type Transformer =
  ({ kind: 'PatchTransformer' } & Patch) | { kind: 'ReplacementTransformer'; replacements: Replacement[] };

/** No valid key has an `@`, so this one is always ours. */
const PLACEHOLDER = '@trueup';

export const patching = (patch: Patch): Transformer => ({ kind: 'PatchTransformer', ...patch });
const replacing = (replacements: Replacement[]): Transformer => ({ kind: 'ReplacementTransformer', replacements });

/** Builds the steps for one object. */
export class Steps {
  /** The first step has to set this annotation. A replacement cannot select a namespace that may be left out. */
  readonly mark: Record<string, string>;
  private readonly select: object;

  constructor(private readonly target: Target) {
    const value = `p${digest(target, 10)}`;
    this.mark = { [PATCH_MARK]: value };
    this.select = { kind: target.kind, annotationSelector: `${PATCH_MARK}=${value}` };
  }

  set(fieldPath: string, sourceValue: string, options?: object): Replacement {
    return { sourceValue, targets: [{ select: this.select, fieldPaths: [fieldPath], options }] };
  }

  /** A merge patch would replace the list, and a JSON patch cannot append to one that is absent. A replacement can. */
  append(list: FieldPath, value: unknown): Transformer[] {
    return [
      replacing([this.set(`${list.join('.')}.[key=${PLACEHOLDER}].key`, PLACEHOLDER, { create: true })]),
      patching(jsonPatch(this.target, [{ op: 'replace', path: `${pointerTo(list)}/-1`, value }])),
    ];
  }

  /**
   * Appends a toleration unless the source has one with its key. Kustomize has no conditions, but a replacement
   * creates an entry only where none matches, and that entry can then be told by its key and filled in. A spare one
   * is there meanwhile, so that the filling always has something to match.
   */
  appendUnlessPresent(list: FieldPath, { key = '', ...rest }: Toleration): Transformer[] {
    const [entries, pointer] = [list.join('.'), pointerTo(list)];
    const fill = (name: string, value: unknown) =>
      this.set(`${entries}.[key=${PLACEHOLDER}].${name}`, String(value), { create: true });
    return [
      replacing([
        this.set(`${entries}.[key=^${escapePattern(key)}$|${PLACEHOLDER}].key`, key, {
          create: true,
          delimiter: '|',
          index: 0,
        }),
      ]),
      patching(jsonPatch(this.target, [{ op: 'add', path: `${pointer}/-`, value: { key: PLACEHOLDER } }])),
      replacing([...Object.entries(rest).map(([name, value]) => fill(name, value)), fill('key', key)]),
      patching(jsonPatch(this.target, [{ op: 'remove', path: `${pointer}/-1` }])),
    ];
  }
}

export function kustomizeTransformers(
  target: Target,
  live: AnyObject,
  final: AnyObject,
  memory: Memory,
): Transformer[] {
  const steps = new Steps(target);
  const tolerations = memory.fields.filter(({ path }) => isTolerationsPath(path));
  const images = memory.fields.filter(
    (field) => isImageOfSource(field, memory) && getField(live, field.path) !== undefined,
  );
  const merged = memory.fields.filter((field) => !tolerations.includes(field) && !images.includes(field));

  return [
    ...mergePatches(
      target,
      final,
      merged.map(({ path }) => path),
      { ...toAnnotations(memory), ...steps.mark },
    ).map(patching),
    // Unlike a merge patch, a replacement fails if the source drops the container, instead of bringing it back.
    ...(images.length > 0 ? [replacing(images.map(({ path, value }) => steps.set(dotted(path), String(value))))] : []),
    ...tolerations.flatMap(({ path, value, added = [] }) =>
      added.flatMap((toleration) =>
        canYieldToSource(toleration, asTolerations(value))
          ? steps.appendUnlessPresent(path, toleration)
          : steps.append(path, toleration),
      ),
    ),
  ];
}

function isImageOfSource({ path }: WrittenField, { fields }: Memory): boolean {
  const isOurContainer = fields.some((field) => equal(field.path, [...path.slice(0, -1), 'name']));
  return path.at(-1) === 'image' && typeof path.at(-2) === 'object' && !isOurContainer;
}

function dotted(path: FieldPath): string {
  return path.map((step) => (typeof step === 'string' ? step : `[name=^${step.name}$]`)).join('.');
}

/** A replacement matches by key alone, and would write a value such as "true" as a boolean. */
function canYieldToSource(toleration: Toleration, all: readonly Toleration[]): boolean {
  const isText = (text: string | undefined) =>
    text === undefined || (/^[A-Za-z]/.test(text) && readKubernetesYaml(text)[0] === text);
  const hasOwnKey = !withoutTolerations(all, [toleration]).some(({ key }) => key === toleration.key);
  return Boolean(toleration.key) && hasOwnKey && isText(toleration.key) && isText(toleration.value);
}
