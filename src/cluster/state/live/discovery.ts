import pMap from 'p-map';
import { lazy, memoized } from '../../../core/base/collections.js';
import { BUILT_IN_KINDS, type BuiltInKind } from '../../../core/kube/kinds.js';
import type { Kubectl, KubectlError } from './kubectl.js';

export interface Resource extends BuiltInKind {
  /** The kind's name without its group, such as `TidbCluster`. */
  readonly kind: string;
}

type Served = Resource & { readonly isListable?: boolean };

interface Group {
  name: string;
  preferredVersion: { groupVersion: string };
  versions: { groupVersion: string }[];
}

export function urlOf(apiVersion: string): string {
  return apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
}

/** Finds the API version and resource name of a kind. Built-in kinds are known, so only custom ones need requests. */
export class Discovery {
  constructor(
    private readonly kubectl: Kubectl,
    private readonly signal: AbortSignal,
  ) {}

  /** The resources of a kind: none if it is not installed, and several if a bare name is in several groups. */
  async find(written: string): Promise<Resource[]> {
    const builtIn = BUILT_IN_KINDS.get(written);
    if (builtIn) return [{ ...builtIn, kind: written }];
    const [kind, ...groupParts] = written.split('.');
    const groups = (await this.allGroups()).filter(
      ({ name }) => groupParts.length === 0 || name === groupParts.join('.'),
    );

    const failures: KubectlError[] = [];
    const found = await pMap(
      groups,
      async ({ preferredVersion, versions }) => {
        for (const { groupVersion } of [preferredVersion, ...versions]) {
          const resources = await this.resourcesOf(groupVersion).catch((error) => void failures.push(error));
          const resource = resources?.find((candidate) => candidate.kind === kind && candidate.isListable);
          if (resource) return [resource];
        }
        return [];
      },
      { concurrency: 4 },
    );
    // An API such as a metrics server's is often down. That matters only if the kind is found nowhere else.
    if (found.flat().length === 0 && failures[0]) throw failures[0];
    return found.flat();
  }

  /** The kinds under every API version. `known` has those of some preferred versions, which need no request. */
  async apis(known: ReadonlyMap<string, string[]>): Promise<Record<string, string[]>> {
    const versions = (await this.allGroups()).flatMap(({ preferredVersion, versions }) =>
      versions.map(({ groupVersion }) => ({
        groupVersion,
        isPreferred: groupVersion === preferredVersion.groupVersion,
      })),
    );
    const kindsUnder = async (apiVersion: string) =>
      (await this.resourcesOf(apiVersion).catch(() => [])).map(({ kind }) => kind);
    const entries = await pMap(
      versions,
      async ({ groupVersion, isPreferred }) => [
        groupVersion,
        (isPreferred && known.get(groupVersion)) || (await kindsUnder(groupVersion)),
      ],
      { concurrency: 4 },
    );
    return Object.fromEntries(entries);
  }

  private readonly allGroups = lazy(async (): Promise<Group[]> => {
    const core = { name: '', preferredVersion: { groupVersion: 'v1' }, versions: [{ groupVersion: 'v1' }] };
    return [core, ...((await this.get<{ groups?: Group[] }>('/apis')).groups ?? [])];
  });

  private readonly resourcesOf = memoized(async (apiVersion: string): Promise<Served[]> => {
    type Listed = { resources?: { name: string; kind: string; namespaced: boolean; verbs?: string[] }[] };

    const { resources = [] } = await this.get<Listed>(urlOf(apiVersion));
    return resources
      .filter(({ name }) => !name.includes('/'))
      .map(({ name, kind, namespaced, verbs }) => ({
        apiVersion,
        kind,
        namespaced,
        resource: name,
        isListable: verbs?.includes('list'),
      }));
  });

  private get<T>(url: string): Promise<T> {
    return this.kubectl.raw<T>(url, `ask for the kinds under ${url}`, this.signal);
  }
}
