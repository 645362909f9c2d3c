import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pMap from 'p-map';
import { getOrCreate, lazy, memoized } from '../../../core/base/collections.js';
import { BUILT_IN_KINDS, type BuiltInKind, groupOf } from '../../../core/kube/kinds.js';
import { listAt, textAt } from '../../../core/yaml/location.js';
import { isSketched } from '../../sketches/kinds.js';
import type { Capabilities } from '../capabilities.js';
import { capabilitiesIn, mergeCapabilities, TELLING_OBJECTS } from '../capabilities.js';
import type { Kubectl, KubectlError } from './kubectl.js';

export interface Resource extends BuiltInKind {
  /** The kind's name without its group, such as `TidbCluster`. */
  readonly kind: string;
}

type Served = Resource & { readonly isListable?: boolean };

interface ApiGroup {
  name: string;
  preferredVersion: { groupVersion: string };
  versions: { groupVersion: string }[];
}

export function urlOf(apiVersion: string): string {
  return apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
}

/** Asks a cluster what it is and what it serves. It finds the API version and resource name of a kind. */
export class Discovery {
  constructor(
    private readonly kubectl: Kubectl,
    private readonly signal: AbortSignal,
  ) {}

  /** The resources of a kind: none if it is not installed, and several if a bare name is in several groups. A built-in kind needs no request. */
  async find(written: string): Promise<Resource[]> {
    const builtIn = BUILT_IN_KINDS.get(written);
    if (builtIn) return [{ ...builtIn, kind: written }];
    const [kind, ...groupParts] = written.split('.');
    // A bare name may be in any group, except for a kind that is known to be in Kubernetes' core.
    const isAnywhere = groupParts.length === 0 && !isSketched(written);
    const groups = (await this.allGroups()).filter(({ name }) => isAnywhere || name === groupParts.join('.'));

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

  /** Its version and its APIs, which takes no rights, and the controllers' versions and settings. */
  async capabilities(): Promise<Capabilities | undefined> {
    const [about, apis] = await Promise.all([this.ifAllowed('/version', 'ask for its version'), this.apis()]);
    const installed = TELLING_OBJECTS.filter(({ group }) => Object.keys(apis).map(groupOf).includes(group));
    const objects = await Promise.all(installed.map(({ kind, name }) => this.named(kind, name)));
    const told = objects.flat().flatMap((object) => capabilitiesIn(object) ?? []);
    return mergeCapabilities([{ version: textAt(about, 'gitVersion'), apis, hasAllApis: true }, ...told]);
  }

  /** The objects of a built-in kind with a name, in any namespace. It uses `list`, since trueup's account need not have `get`. */
  async named(kind: string, name: string): Promise<object[]> {
    const { apiVersion, resource } = BUILT_IN_KINDS.get(kind) as BuiltInKind;
    const url = `${urlOf(apiVersion)}/${resource}?fieldSelector=metadata.name%3D${name}`;
    return listAt<object>(await this.ifAllowed(url, `list ${resource}`), 'items').map((item) => ({ kind, ...item }));
  }

  private ifAllowed(url: string, doing: string): Promise<unknown> {
    return this.kubectl.raw(url, doing, this.signal).catch((error: KubectlError) => {
      if (!error.isForbidden) throw error;
    });
  }

  /** The kinds under every API version. */
  private async apis(): Promise<Record<string, string[]>> {
    const known = await preferredKinds(this.kubectl, this.signal);
    const groups = await this.allGroups();
    const preferred = groups.map(({ preferredVersion }) => preferredVersion.groupVersion);
    const entryOf = async ({ groupVersion }: ApiGroup['preferredVersion']) => {
      const kinds = preferred.includes(groupVersion) ? known.get(groupVersion) : undefined;
      return [groupVersion, kinds ?? (await this.resourcesOf(groupVersion).catch(() => [])).map(({ kind }) => kind)];
    };
    const versions = groups.flatMap((group) => group.versions);
    return Object.fromEntries(await pMap(versions, entryOf, { concurrency: 4 }));
  }

  private readonly allGroups = lazy(async (): Promise<ApiGroup[]> => {
    const core = { name: '', preferredVersion: { groupVersion: 'v1' }, versions: [{ groupVersion: 'v1' }] };
    return [core, ...((await this.get<{ groups?: ApiGroup[] }>('/apis')).groups ?? [])];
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

/** The kinds of most API versions, in one call. Asking for each would run a login plugin a hundred times. */
async function preferredKinds(kubectl: Kubectl, signal: AbortSignal): Promise<Map<string, string[]>> {
  const cache = mkdtempSync(join(tmpdir(), 'trueup-'));
  try {
    // kubectl fails if any API is down, such as a metrics server's. Then each is asked for by itself.
    const table = await kubectl
      .run(['api-resources', '--no-headers', `--cache-dir=${cache}`], 'list its APIs', { signal })
      .catch(() => '');
    const kinds = new Map<string, string[]>();
    for (const [, apiVersion = '', kind = ''] of table.matchAll(/(\S+) +(?:true|false) +(\S+) *\r?$/gm))
      getOrCreate(kinds, apiVersion, () => []).push(kind);
    return kinds;
  } finally {
    rmSync(cache, { recursive: true, force: true });
  }
}
