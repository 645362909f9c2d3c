import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { getOrCreate } from '../../../core/base/collections.js';
import { groupOf } from '../../../core/kube/kinds.js';
import type { Capabilities } from '../capabilities.js';
import { capabilitiesIn, mergeCapabilities, TELLING_OBJECTS } from '../capabilities.js';
import type { Discovery } from './discovery.js';
import type { Kubectl, KubectlError } from './kubectl.js';

/** Asks a cluster for its version and its APIs, which takes no rights, and for the controllers' versions and settings. */
export async function readCapabilities(
  kubectl: Kubectl,
  discovery: Discovery,
  signal: AbortSignal,
): Promise<Capabilities | undefined> {
  const [{ gitVersion }, apis] = await Promise.all([
    kubectl
      .raw<{ gitVersion?: string }>('/version', 'ask for its version', signal)
      .catch(ifForbidden<{ gitVersion?: string }>({})),
    preferredKinds(kubectl, signal).then((known) => discovery.apis(known)),
  ]);
  const installed = TELLING_OBJECTS.filter(({ group }) => Object.keys(apis).map(groupOf).includes(group));
  const told = await Promise.all(installed.map((object) => toldBy(object, kubectl, signal)));
  return mergeCapabilities([{ version: gitVersion, apis, hasAllApis: true }, ...told.flat()]);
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

interface Page {
  items?: object[] | null;
}

async function toldBy(
  { kind, api, resource, name }: (typeof TELLING_OBJECTS)[number],
  kubectl: Kubectl,
  signal: AbortSignal,
): Promise<Capabilities[]> {
  const url = `${api}/${resource}?fieldSelector=metadata.name%3D${name}`;
  const { items } = await kubectl.raw<Page>(url, `list ${resource}`, signal).catch(ifForbidden<Page>({}));
  return (items ?? []).flatMap((item) => capabilitiesIn({ kind, ...item }) ?? []);
}

function ifForbidden<T>(fallback: T): (error: KubectlError) => T {
  return (error) => {
    if (!error.isForbidden) throw error;
    return fallback;
  };
}
