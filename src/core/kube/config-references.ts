import type { AnyObject } from './identity.js';
import type { Container, PodSpec } from './types.js';
import { containersOf, podTemplateOf } from './workloads.js';

/** One use of a ConfigMap or Secret by one container. */
export interface ConfigReference {
  readonly kind: 'ConfigMap' | 'Secret';
  readonly name: string;
  readonly container: string;
  /** Undefined if the container gets every key. */
  readonly keys?: readonly string[];
  readonly optional: boolean;
}

interface Source {
  name?: string;
  secretName?: string;
  key?: string;
  items?: { key: string }[];
  optional?: boolean;
}

type Mounted = { configMap?: Source; secret?: Source };

/** What a workload's containers read through mounted and projected volumes, `envFrom` and `valueFrom`. */
export function configReferencesOf(workload: AnyObject): ConfigReference[] {
  const pod = podTemplateOf(workload)?.spec;
  return containersOf(pod).flatMap((container) =>
    sourcesOf(container, pod).flatMap(([configMap, secret]) => {
      const source = configMap ?? secret;
      const name = source?.name ?? source?.secretName;
      if (!source || !name) return [];
      const keys = source.key ? [source.key] : source.items?.length ? source.items.map(({ key }) => key) : undefined;
      const kind = configMap ? 'ConfigMap' : 'Secret';
      return [{ kind, name, container: container.name, keys, optional: source.optional ?? false }];
    }),
  );
}

function sourcesOf(container: Container, pod: PodSpec | undefined): (Source | undefined)[][] {
  const mounted = (pod?.volumes ?? []).filter(({ name }) =>
    container.volumeMounts?.some((mount) => mount.name === name),
  );
  return [
    ...mounted
      .flatMap<Mounted>((volume) => volume.projected?.sources ?? [volume])
      .map((from) => [from.configMap, from.secret]),
    ...(container.envFrom ?? []).map((from) => [from.configMapRef, from.secretRef]),
    ...(container.env ?? []).map(({ valueFrom }) => [valueFrom?.configMapKeyRef, valueFrom?.secretKeyRef]),
  ];
}
