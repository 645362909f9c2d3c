import { setMaxListeners } from 'node:events';
import pMap from 'p-map';
import { unique } from '../../../core/base/collections.js';
import { equal } from '../../../core/base/json.js';
import { throwProblems } from '../../../core/base/problems.js';
import { count } from '../../../core/base/words.js';
import { kindOf } from '../../../core/kube/kinds.js';
import { textAt } from '../../../core/yaml/location.js';
import { Collector } from '../collector.js';
import { type Listing, type Need, type ReadOptions, type State, scopeOf } from '../state.js';
import { Discovery, type Resource, urlOf } from './discovery.js';
import { type Kubectl, KubectlError } from './kubectl.js';

const PAGE_SIZE = 1000;
const LISTS_AT_ONCE = 6;
const MAX_ATTEMPTS = 4;

interface Page {
  metadata?: { continue?: string };
  items?: object[] | null;
}

/** Lists the needed kinds from a cluster, and nothing else. If a list breaks off, the whole read fails. */
export async function readLive(
  kubectl: Kubectl,
  options: ReadOptions & { readonly needs: readonly Need[] },
): Promise<State> {
  const { sketched = [], onProgress, onWarning } = options;
  const abort = new AbortController();
  setMaxListeners(0, abort.signal);
  const discovery = new Discovery(kubectl, abort.signal);
  const needs = await withoutUninstalled(options.needs, discovery);
  const collector = new Collector(needs, sketched);
  const { where } = kubectl;
  const wantsOnlyNames = (kind: string) => needs.some((one) => one.onlyNames && one.kind === kind);

  async function listPages({ apiVersion, kind, resource }: Resource, namespace: string | undefined): Promise<void> {
    const url = `${urlOf(apiVersion)}${namespace ? `/namespaces/${encodeURIComponent(namespace)}` : ''}/${resource}?limit=${PAGE_SIZE}`;
    const doing = `list ${resource}${namespace ? ` in ${namespace}` : ''}`;
    const readAll = async () => {
      const items: unknown[] = [];
      let token: string | undefined;
      do {
        const pageUrl = token ? `${url}&continue=${encodeURIComponent(token)}` : url;
        const page = await kubectl.raw<Page>(pageUrl, doing, abort.signal);
        if (page.items === undefined) throw new KubectlError(where, 'the answer is not a list', doing);
        // The API server leaves the kind out of the items of a list.
        for (const item of page.items ?? []) items.push(collector.shrink({ apiVersion, kind, ...item }));
        onProgress?.(`Reading ${where}: ${count(collector.seen + items.length, 'object')}`);
        token = page.metadata?.continue;
      } while (token);
      return items;
    };
    for (let attempt = 1; ; attempt++) {
      try {
        return void collector.add({ apiVersion, kind: `${kind}List`, items: await readAll() }, where);
      } catch (error) {
        // A continue token expires when etcd compacts, and the list then has to start again.
        if (attempt === MAX_ATTEMPTS || !(error instanceof KubectlError && error.isExpired)) throw error;
      }
    }
  }

  /**
   * kubectl prints only a table's cells, so no data reaches this process. It does receive each object's annotations: it
   * has no way to ask for a table with `includeObject=None`.
   */
  async function listNames({ apiVersion, kind, resource }: Resource, namespace: string | undefined): Promise<void> {
    const place = namespace ? `--namespace=${namespace}` : '--all-namespaces';
    // The user's kuberc may have other defaults for these flags.
    const args = ['get', resource, place, '--output=wide', '--no-headers', '--show-kind=false', '--server-print'];
    const table = await kubectl.run(args, `list ${resource}`, { signal: abort.signal });
    const items = [...table.matchAll(/^(\S+) +(\S+)/gm)].map(([, first, second]) => ({
      metadata: namespace ? { name: first, namespace } : { name: second, namespace: first },
    }));
    collector.add({ apiVersion, kind: `${kind}List`, items }, where);
  }

  /** Gives what was listed, or undefined if that is forbidden and the run can do without. */
  async function listIn(resource: Resource, { optional, ...scope }: Need): Promise<Listing | undefined> {
    const namespaces = resource.namespaced ? scope.namespaces : undefined;
    const read = wantsOnlyNames(scope.kind) ? listNames : listPages;
    try {
      await pMap(namespaces ?? [undefined], (namespace) => read(resource, namespace), { concurrency: 2 });
      return { kind: scope.kind, namespaces };
    } catch (error) {
      if (!optional || !(error instanceof KubectlError && error.isForbidden)) throw error;
      return undefined;
    }
  }

  /** Sketches may take more namespaces than the objects do. If those are forbidden, the objects are still listed. */
  async function list(resource: Resource): Promise<{ whole?: Listing; sketched?: Listing }> {
    const kind = kindOf(resource);
    const [scope, widest] = [scopeOf(needs, kind), scopeOf([...needs, ...sketched], kind)];
    const isWider = widest && (!scope || !equal(widest.namespaces, scope.namespaces));
    const wide = isWider ? await listIn(resource, { ...widest, optional: true }) : undefined;
    if (!scope) return { sketched: wide };
    const whole = wide ? { kind, namespaces: scope.namespaces } : await listIn(resource, scope);
    // Few accounts may list the kinds of which only names are wanted, so that is no cause for a warning.
    if (!whole && !wantsOnlyNames(kind))
      onWarning?.({ where, message: `may not list ${resource.resource}, and goes on without them` });
    return { whole, sketched: wide ?? whole };
  }

  try {
    const taken = new Set<string>();
    // Built-in kinds come first, so that they are listed while discovery still looks for the custom ones.
    const kinds = unique([...needs, ...sketched].map(({ kind }) => kind)).sort(
      (a, b) => Number(a.includes('.')) - Number(b.includes('.')),
    );
    const listing = pMap(
      kinds,
      async (kind) => {
        const resources = (await discovery.find(kind)).filter((resource) => !taken.has(kindOf(resource)));
        for (const resource of resources) taken.add(kindOf(resource));
        return Promise.all(resources.map(list));
      },
      { concurrency: LISTS_AT_ONCE },
    );
    const asked = [listing, discovery.named('Namespace', 'kube-system'), discovery.capabilities()] as const;
    const [listed, [system], capabilities] = await Promise.all(asked);
    const uid = textAt(system, 'metadata', 'uid');
    throwProblems(collector.problems);
    const state = collector.state(
      listed.flat().flatMap(({ whole }) => whole ?? []),
      listed.flat().flatMap((lists) => lists.sketched ?? []),
    );
    return {
      ...state,
      identity: uid ? { uid } : undefined,
      capabilities,
      objects: state.objects.filter((object) => state.listed.some(({ kind }) => kind === kindOf(object))),
    };
  } finally {
    abort.abort();
  }
}

/** Drops the needs of operators that are not installed, so that pods are not listed just for their sake. */
async function withoutUninstalled(needs: readonly Need[], discovery: Discovery): Promise<Need[]> {
  const kinds = unique(needs.flatMap(({ onlyOf }) => onlyOf?.kinds ?? []));
  const found = await pMap(kinds, (kind) => discovery.find(kind), { concurrency: LISTS_AT_ONCE });
  const installed = found.flat().map(kindOf);
  return needs.filter(({ onlyOf }) => onlyOf?.kinds.some((kind) => installed.includes(kind)) ?? true);
}
