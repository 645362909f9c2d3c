import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { EXPORT_COMMAND } from '../../../cluster/state/export/export-error.js';
import { Kubectl } from '../../../cluster/state/live/kubectl.js';
import { EXPORT_NAME, readExports } from '../../../cluster/state/read-exports.js';
import type { Listing } from '../../../cluster/state/state.js';
import { type Need, need, type State } from '../../../cluster/state/state.js';
import { groupBy, lazy, sortBy, unique } from '../../../core/base/collections.js';
import { safeName } from '../../../core/base/names.js';
import { InputError } from '../../../core/base/problems.js';
import { listOf, suggest } from '../../../core/base/words.js';
import type { RunOptions } from '../options.js';
import { Project } from '../project.js';

/** Where the state of one cluster comes from: exports, a snapshot or the live cluster. */
export interface StateProvider {
  readonly name: string;
  read(needs: readonly Need[], sketched?: readonly Listing[]): Promise<State>;
  /** Set only for a live cluster. */
  connect?(): Promise<Kubectl>;
}

const FOLDER_NAME = /^[A-Za-z0-9][\w.@-]{0,99}$/;
const WITHOUT_CLUSTER = `Run trueup snapshot, pass --live or --state, or export one: ${EXPORT_COMMAND} > snapshots/prod.json`;

/** A cluster's name is a folder's name, and a context may be called anything, such as an ARN. */
export function clusterNameOf(text: string): string {
  return FOLDER_NAME.test(text) ? text : safeName(text);
}

export function isLive({ live, context, kubeconfig }: RunOptions): boolean {
  return Boolean(live || context?.length || kubeconfig);
}

export function exportProvider(name: string, paths: readonly string[], options: RunOptions): StateProvider {
  return { name, read: (needs, sketched) => readExports(paths, { ...options, needs, sketched }) };
}

export async function liveProvider(context: string | undefined, options: RunOptions): Promise<Required<StateProvider>> {
  const { kubeconfig, requestTimeout: requestTimeoutSeconds, env, directory, isInteractive } = options;
  const connect = lazy(() =>
    Kubectl.connect({ context, kubeconfig, requestTimeoutSeconds, env, directory, isInteractive }),
  );
  return {
    name: clusterNameOf(context ?? (await connect()).context),
    connect,
    async read(needs, sketched) {
      const { readLive } = await import('../../../cluster/state/live/read-live.js');
      return readLive(await connect(), { ...options, needs, sketched });
    },
  };
}

/** The clusters that a run is about, in the order of their names. */
export async function providersOf(project: Project, ifNone = WITHOUT_CLUSTER): Promise<StateProvider[]> {
  const { options } = project;
  const { state = [], context = [], cluster } = options;
  if (cluster !== undefined && !FOLDER_NAME.test(cluster) && !context.includes(cluster)) {
    throw new InputError({ where: '--cluster', message: 'must be a name of letters, digits, ".", "_", "@" and "-"' });
  }
  if (state.length > 0 && isLive(options)) {
    throw new InputError({
      where: '--state',
      message: 'cannot go with --live, --context or --kubeconfig; give one source',
    });
  }
  if (state.length > 0) return [exportProvider(cluster ?? 'default', state, options)];

  const contexts = context.length > 0 ? unique(context) : [undefined];
  const all = isLive(options)
    ? await Promise.all(contexts.map((name) => liveProvider(name, options)))
    : snapshotProviders(project);
  if (all.length === 0) {
    throw new InputError({
      where: project.nameOf(project.snapshots),
      message: `has no cluster. ${ifNone}`,
    });
  }
  if (cluster === undefined) return sortBy(all, ({ name }) => name);
  const name = clusterNameOf(cluster);
  const picked = all.filter((provider) => provider.name === name || (isLive(options) && all.length === 1));
  if (picked.length > 0) return picked.map((provider) => ({ ...provider, name }));
  const names = all.map((provider) => provider.name);
  throw new InputError({ where: '--cluster', message: `no cluster is called "${cluster}"${suggest(cluster, names)}` });
}

export function snapshotProviders(project: Project): StateProvider[] {
  const folder = project.snapshots;
  const isExport = (name: string) =>
    EXPORT_NAME.test(name) || statSync(join(folder, name), { throwIfNoEntry: false })?.isDirectory();
  const entries = existsSync(folder)
    ? readdirSync(folder).filter((name) => !name.startsWith('.') && isExport(name))
    : [];
  return [...groupBy(entries.sort(), (entry) => clusterNameOf(entry.replace(EXPORT_NAME, '')))].map(([name, found]) => {
    const paths = found.map((entry) => project.nameOf(join(folder, entry)));
    if (paths.length === 1) return exportProvider(name, paths, project.options);
    // Two states are not merged, since the older one would bring back the objects that have been deleted since.
    const problem = { where: listOf(paths), message: `are each a state of cluster ${name}; keep the newest` };
    return { name, read: () => Promise.reject(new InputError(problem)) };
  });
}

/** For commands that need the clusters of a project, and nothing else of it. */
export async function openClusters(options: RunOptions): Promise<StateProvider[]> {
  return providersOf(await Project.open(options));
}

/**
 * The state of one cluster, from exports, a snapshot or the live cluster, as the command line would read it.
 * @throws InputError
 */
export async function readState(options: RunOptions & { readonly kinds: readonly string[] }): Promise<State> {
  const [provider, other] = await openClusters(options);
  if (!provider || other)
    throw new InputError({ where: 'readState', message: 'reads one cluster; pick it with the option cluster' });
  return provider.read(options.kinds.map((kind) => need(kind)));
}
