import { posix } from 'node:path';
import { portableRelative } from '../../base/paths.js';
import { listOf } from '../../base/words.js';
import type { AnyObject } from '../../kube/identity.js';
import { fromAnnotations } from '../../memory/annotations.js';
import type { Hold } from '../../plan/plan.js';
import type { Delivery, OutputPlace } from '../delivery.js';
import { describeOwner, type GitOwner } from '../owner.js';
import { type Sources, textsAt } from '../source/sources.js';
import { NotEditable } from '../source/yaml-editor.js';

/** What it takes for the owner to list a folder of patches: nothing, an edit by trueup, or one by a person. */
export function listingOf(
  live: AnyObject,
  folder: string,
  owner: GitOwner,
  sources: Sources,
  output: OutputPlace,
): Pick<Delivery, 'reference' | 'step'> | Hold {
  const { source } = owner;
  const home = source && sources.folderOf(source);
  const kustomization = sources.kustomizationIn(home);
  if (!source || home === undefined || !kustomization) {
    return fromAnnotations(live)?.route === 'patch' ? {} : { step: manualStep(folder, owner, output) };
  }
  const { file, value } = kustomization;
  const line = portableRelative(home, `${output.fromProject}/patches/${folder}`);
  const lines = textsAt(value, 'transformers');
  if (lines.some((listed) => posix.join(listed, '.') === line)) return {};

  const others = [
    ...sources.otherClustersOf(file.path).map((name) => `cluster ${name}`),
    // A post-renderer goes to one release by its name, whoever else is built from there.
    ...(owner.app?.kind === 'HelmRelease' ? [] : sources.otherOwnersOf(source)),
    ...[sources.entryBuiltOn(file.path, source)?.path ?? []].flat(),
  ];
  if (others.length > 0) {
    const message = `A patch listed in ${file.path} would also change ${listOf(others)}. Give its owner a kustomization of its own.`;
    return { reason: 'shared-source', message };
  }
  try {
    file.edited(file.main, [{ path: ['transformers'], to: [...lines, line] }]);
    return { reference: { file: file.path, line } };
  } catch (error) {
    if (!(error instanceof NotEditable)) throw error;
    return { step: manualStep(folder, owner, output) };
  }
}

function manualStep(folder: string, owner: GitOwner, output: OutputPlace): string {
  const home = (owner.app?.parent ?? owner.app)?.path;
  const patches = `${output.fromRepository}/patches/${folder}`;
  const line = home === undefined ? `PATH_TO_THE_TOP/${patches}` : portableRelative(`/${home}`, `/${patches}`);
  const file = home === undefined ? 'the kustomization.yaml that builds it' : posix.join(home, 'kustomization.yaml');
  return `The patches for ${describeOwner(owner)} take effect once ${file} lists them. If nothing else is built from there, add:\ntransformers:\n  - ${line}`;
}
