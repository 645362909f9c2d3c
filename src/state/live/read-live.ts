import { setMaxListeners } from 'node:events';
import { unique } from '../../base/collections.js';
import { mapConcurrently } from '../../base/concurrently.js';
import { throwProblems } from '../../base/problems.js';
import { count } from '../../base/words.js';
import { kindOf } from '../../kube/kinds.js';
import { Collector } from '../collector.js';
import { type Listing, type Need, type ReadOptions, type State, scopeOf } from '../state.js';
import { Discovery, type Resource, urlOf } from './discovery.js';
import { type Kubectl, KubectlError } from './kubectl.js';

const PAGE_SIZE = 1000;
const LISTS_AT_ONCE = 6;

interface Page {
  metadata?: { continue?: string };
  items?: unknown[];
}

/** Lists what is needed and nothing else. It gives the whole of it or fails. */
export async function readLive(
  kubectl: Kubectl,
  options: ReadOptions & { readonly needs: readonly Need[] },
): Promise<State> {
  const { needs, onProgress, onWarning } = options;
  const collector = new Collector(needs);
  const abort = new AbortController();
  setMaxListeners(0, abort.signal);
  const discovery = new Discovery(kubectl, abort.signal);
  const where = `context ${kubectl.context}`;

  async function listPages({ apiVersion, kind, resource }: Resource, namespace: string | undefined): Promise<void> {
    const url = `${urlOf(apiVersion)}${namespace ? `/namespaces/${encodeURIComponent(namespace)}` : ''}/${resource}?limit=${PAGE_SIZE}`;
    const doing = `list ${resource}${namespace ? ` in ${namespace}` : ''}`;
    let token: string | undefined;
    do {
      const next = token ? `${url}&continue=${encodeURIComponent(token)}` : url;
      const page = await kubectl.json<Page>(['get', '--raw', next], doing, { signal: abort.signal });
      if (page.items === undefined) throw new KubectlError(where, 'the answer is not a list', doing);
      collector.add({ apiVersion, kind: `${kind}List`, items: page.items }, where);
      onProgress?.(`Reading ${where}: ${count(collector.seen, 'object')}`);
      token = page.metadata?.continue;
    } while (token);
  }

  async function list(resource: Resource): Promise<Listing[]> {
    const kind = kindOf(resource);
    const scope = scopeOf(needs, kind);
    const namespaces = resource.namespaced ? scope?.namespaces : undefined;
    const isRequired = scopeOf(
      needs.filter(({ optional }) => !optional),
      kind,
    );
    try {
      await mapConcurrently(namespaces ?? [undefined], 2, (namespace) => listPages(resource, namespace));
      return [{ kind, namespaces }];
    } catch (error) {
      if (isRequired || !(error instanceof KubectlError && error.isForbidden)) throw error;
      onWarning?.({ where, message: `may not list ${resource.resource}, and goes on without them` });
      return [];
    }
  }

  try {
    const taken = new Set<string>();
    // Built-in kinds come first, so that their lists run while the others are still being looked for.
    const kinds = unique(needs.map(({ kind }) => kind)).sort(
      (a, b) => Number(a.includes('.')) - Number(b.includes('.')),
    );
    const listed = await mapConcurrently(kinds, LISTS_AT_ONCE, async (kind) => {
      const resources = (await discovery.find(kind)).filter((resource) => !taken.has(kindOf(resource)));
      for (const resource of resources) taken.add(kindOf(resource));
      return (await Promise.all(resources.map(list))).flat();
    });
    throwProblems(collector.problems);
    const state = collector.state(listed.flat());
    return {
      ...state,
      objects: state.objects.filter((object) => state.listed.some(({ kind }) => kind === kindOf(object))),
    };
  } finally {
    abort.abort();
  }
}
