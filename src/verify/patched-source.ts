import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { equal, isObject } from '../base/json.js';
import { portableRelative } from '../base/paths.js';
import { annotationOf, MEMORY } from '../kube/annotations.js';
import { formatPath, getField } from '../kube/field-path.js';
import { type AnyObject, idOf, refOf } from '../kube/identity.js';
import { readKubernetesYaml } from '../kube/read-yaml.js';
import { asTolerations, isTolerationsPath, withoutTolerations } from '../kube/tolerations.js';
import type { Memory } from '../memory/memory.js';
import type { Kubectl } from '../state/live/kubectl.js';
import type { Failure } from './dry-run.js';
import { unplannedChanges } from './unplanned.js';

export interface PatchedSource {
  /** The top of the repository. */
  readonly top: string;
  /** The kustomization file. */
  readonly file: string;
  /** Its text without our transformers. */
  readonly unpatched: string;
}

/** Builds a source with and without its patches, and compares each patched object in the two. */
export async function verifyPatches(
  kubectl: Kubectl,
  source: PatchedSource,
  patches: readonly Memory[],
): Promise<Failure[]> {
  const scratch = mkdtempSync(join(tmpdir(), 'trueup-verify-'));
  try {
    const after = await build(kubectl, dirname(source.file));
    const before = await build(kubectl, mirror(source, scratch));
    return patches.flatMap((patch) =>
      faultsOf(patch, before, after).map((message) => ({ subject: idOf(patch.object), message })),
    );
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

async function build(kubectl: Kubectl, folder: string): Promise<AnyObject[]> {
  const text = await kubectl.run(['kustomize', '--load-restrictor=LoadRestrictionsNone', folder], 'build it');
  return readKubernetesYaml(text).filter(isObject) as unknown as AnyObject[];
}

/** The repository as links, but for the kustomization file, so that its relative paths still lead where they did. */
function mirror({ top, file, unpatched }: PatchedSource, scratch: string): string {
  const steps = portableRelative(top, file).split('/');
  let [real, copy] = [top, scratch];
  for (const step of steps) {
    mkdirSync(copy, { recursive: true });
    for (const name of readdirSync(real)) if (name !== step) symlinkSync(join(real, name), join(copy, name));
    [real, copy] = [join(real, step), join(copy, step)];
  }
  writeFileSync(copy, unpatched);
  return dirname(copy);
}

function faultsOf(patch: Memory, before: readonly AnyObject[], after: readonly AnyObject[]): string[] {
  const id = idOf(patch.object);
  const [patched, other] = after.filter((object) => annotationOf(object, MEMORY.object) === id);
  const releases = after.filter((object) =>
    JSON.stringify(getField(object, ['spec', 'postRenderers']) ?? '').includes(`${id}\\n`),
  );
  if (other || releases.length > 1) return ['its patch hits a namesake as well'];
  if (!patched) return releases.length > 0 ? [] : ['its patch hits nothing'];
  const original = before.find((object) => equal(refOf(object), refOf(patched))) ?? patched;
  const missed = patch.fields.filter(({ path, value, added = [] }) =>
    isTolerationsPath(path)
      ? withoutTolerations(added, asTolerations(getField(patched, path))).length > 0
      : !equal(getField(patched, path), value),
  );
  return [
    ...missed.map(({ path }) => `its patch does not set ${formatPath(path)}`),
    ...unplannedChanges(original, patched, patch),
  ];
}
