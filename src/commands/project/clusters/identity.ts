import { join } from 'node:path';
import { savedIndexOf } from '../../../cluster/state/snapshot.js';
import type { State } from '../../../cluster/state/state.js';
import { InputError } from '../../../core/base/problems.js';
import { clusterUidIn, RECORD_FILE } from '../../../memory/record.js';
import type { EarlierOutput, Project } from '../project.js';

/**
 * Refuses the state of another cluster, in which every object would count as gone and all manifests would be removed.
 * After `--rebuilt`, returns the uid of the cluster that this one replaces.
 * @throws InputError
 */
export function checkIdentity(
  project: Project,
  name: string,
  { identity }: State,
  output: EarlierOutput,
): string | undefined {
  const folder = join(project.snapshots, name);
  const saved = savedIndexOf(folder, project.nameOf(folder))?.identity;
  const known = [
    { uid: clusterUidIn(output.folder.files.get(RECORD_FILE)), place: output.folder.name },
    { uid: saved?.uid, place: project.nameOf(folder) },
  ].filter(({ uid }) => uid !== undefined);
  if (!identity) {
    const message =
      'its state lacks the Namespace kube-system, so it cannot be told from another cluster; export or allow namespaces too';
    if (known.length > 0) project.options.onWarning?.({ where: `cluster ${name}`, message });
    return undefined;
  }
  const replaces = identity.replaces ?? (saved?.uid === identity.uid ? saved.replaces : undefined);
  const other = known.find(({ uid }) => uid !== identity.uid && uid !== replaces);
  if (!other || project.options.rebuilt) return other?.uid ?? replaces;
  throw new InputError({
    where: `cluster ${name}`,
    message: `this state is of another cluster than ${other.place}: its kube-system has the uid ${identity.uid}, not ${other.uid}. Check the context or, if the cluster was rebuilt, pass --rebuilt once`,
  });
}
