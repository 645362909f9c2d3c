import {
  annotate,
  type Cluster,
  type ConfigReference,
  configReferencesOf,
  defineRule,
  digest,
  digestsOf,
  type PolicyOptions,
  podTemplateOf,
  ROLLING_KINDS,
  type Workload,
} from '../api.js';

export interface ConfigRolloutOptions extends PolicyOptions {
  /** Also roll when a Secret changes. Needs `TRUEUP_HASH_KEY` where the cluster is read. @default false */
  readonly secrets?: boolean;
}

/** On the workload's own metadata, where it restarts nothing: `id:digest` for each ConfigMap, Secret or key in use. */
const BASELINE = 'trueup/config-baseline';
/** On the pod template, so that a new value restarts the pods. */
const DIGEST = 'trueup/config-digest';
const DIGEST_LENGTH = 16;
const ABSENT = 'absent';

export const configRollout = defineRule<ConfigRolloutOptions, Workload>({
  name: 'configRollout',
  description: 'Rolls each selected workload when the ConfigMaps or Secrets that it uses change.',
  kinds: ROLLING_KINDS,
  options: { secrets: { type: 'boolean', default: false, description: 'Also roll when a Secret changes.' } },
  behaviour: ({ secrets }) => ({
    keepsPlacement: true,
    reads: (secrets ? ['ConfigMap', 'Secret'] : ['ConfigMap']).map((kind) => ({ kind, sameNamespaces: true })),
    correct(workload, cluster, context) {
      const template = podTemplateOf(workload);
      const roller = otherRollerOf(workload);
      if (roller) return context.skip(`${roller} already rolls it`);
      const references = configReferencesOf(workload).filter(({ kind }) => secrets || kind === 'ConfigMap');
      if (!template || references.length === 0) return context.skip('it uses no configuration');

      const uses = references.flatMap((reference) => usesOf(reference, workload.metadata.namespace, cluster));
      const missing = uses.find((use) => use.isMissing && !use.optional);
      if (missing)
        return context.report(`It needs ${missing.subject}, which is not in the state, so it is left alone.`);

      const recorded = workload.metadata.annotations?.[BASELINE]?.split(',') ?? [];
      const before = new Map(recorded.map((entry) => entry.split(':') as [string, string]));
      const baseline = [...new Set(uses.map(({ id, content }) => `${id}:${content}`))].sort().join(',');
      annotate(workload, BASELINE, baseline);

      const changed = uses.filter(({ id, content }) => hasChanged(before.get(id), content));
      if (changed.length === 0) return;
      annotate(template, DIGEST, digest(baseline, DIGEST_LENGTH));
      for (const subject of new Set(changed.map((use) => use.subject))) {
        const containers = new Set(changed.filter((use) => use.subject === subject).map((use) => use.container));
        context.note(`${subject} changed; it is used by ${[...containers].join(', ')}.`);
      }
    },
  }),
});

/** A container's uses of a ConfigMap or Secret, with digests: one for each key that it names, or one for the whole. */
function usesOf({ kind, name, keys, ...use }: ConfigReference, namespace: string | undefined, cluster: Cluster) {
  const config = cluster.get(kind, name, namespace);
  const digests = config && digestsOf(config);
  if (config && !digests) {
    throw new Error(`${kind} ${name} was read without a hash key; set TRUEUP_HASH_KEY where the cluster is read`);
  }
  return (keys ?? [undefined]).map((key) => {
    const content =
      key === undefined ? digests?.keys : Object.entries(digests?.keys ?? {}).find(([name]) => name === key);
    return {
      ...use,
      subject: key === undefined ? `${kind} ${name}` : `${kind} ${name} (key ${key})`,
      id: digest([kind, name, key], 8),
      content: content === undefined ? ABSENT : `${digests?.hashKeyId ?? ''}${digest(content, DIGEST_LENGTH)}`,
      isMissing: content === undefined,
    };
  });
}

function hasChanged(before: string | undefined, now: string): boolean {
  // A ConfigMap or key that is newly in use came with a change to the template, which has rolled the pods already.
  if (before === undefined || before === now) return false;
  // A digest starts with the id of its hash key. Digests under different keys cannot be compared, so that is no change.
  return before === ABSENT || now === ABSENT || before.slice(0, -DIGEST_LENGTH) === now.slice(0, -DIGEST_LENGTH);
}

function otherRollerOf(workload: Workload): string | undefined {
  const onTemplate = podTemplateOf(workload)?.metadata?.annotations ?? {};
  const hasReloader = [onTemplate, workload.metadata.annotations ?? {}].some((annotations) =>
    Object.keys(annotations).some(
      (key) => /(^|\.)reloader\.stakater\.com\/(auto|reload|search)$/.test(key) && annotations[key] !== 'false',
    ),
  );
  if (hasReloader) return 'Stakater Reloader';
  const checksum = Object.keys(onTemplate)
    .sort()
    .find((key) => key.startsWith('checksum/'));
  return checksum && `its chart's ${checksum} annotation`;
}
