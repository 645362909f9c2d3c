import {
  type AnyObject,
  annotate,
  type Cluster,
  type ConfigMap,
  type CustomResource,
  configReferencesOf,
  defineRule,
  digest,
  digestsOf,
  type KubeObject,
  type PolicyOptions,
  podTemplateOf,
} from '../api.js';

type Named = { name: string };
type KbCluster = CustomResource<{
  clusterDefinitionRef?: string;
  clusterVersionRef?: string;
  componentSpecs?: (Named & { componentDefRef?: string })[];
}>;
type Definition = CustomResource<{ componentDefs?: (Named & { workloadType?: string; configSpecs?: Named[] })[] }>;
type Version = CustomResource<{ componentVersions?: { componentDefRef?: string; configSpecs?: Named[] }[] }>;

const CLUSTER = 'Cluster.apps.kubeblocks.io';
const DEFINITION = 'ClusterDefinition.apps.kubeblocks.io';
const VERSION = 'ClusterVersion.apps.kubeblocks.io';
const STATE_MACHINE = 'ReplicatedStateMachine.workloads.kubeblocks.io';
const INSTANCE_SET = 'InstanceSet.workloads.kubeblocks.io';
const INSTANCE = 'app.kubernetes.io/instance';
const COMPONENT = 'apps.kubeblocks.io/component-name';
const SHARED_LABELS = ['app.kubernetes.io/name', INSTANCE, COMPONENT];

export const kubeblocksConfigRollout = defineRule<PolicyOptions, ConfigMap>({
  name: 'kubeblocksConfigRollout',
  description: 'Rolls the workloads of a KubeBlocks component when one of its selected ConfigMaps changes.',
  kinds: ['ConfigMap'],
  options: {},
  behaviour: () => ({
    allowOwners: [CLUSTER, 'Component.apps.kubeblocks.io', STATE_MACHINE],
    reads: [
      { kind: CLUSTER, sameNamespaces: true },
      ...[DEFINITION, VERSION, STATE_MACHINE, INSTANCE_SET, 'StatefulSet', 'Deployment'].map((kind) => ({
        kind,
        sameNamespaces: true,
        optional: true,
      })),
    ],
    correct(configMap, cluster, context) {
      const { name, labels = {}, annotations = {} } = configMap.metadata;
      const spec = labels['config.kubeblocks.io/config-spec'];
      if (!spec || !SHARED_LABELS.every((key) => labels[key]))
        return context.skip('it is not a KubeBlocks configuration');
      if (annotations['config.kubeblocks.io/disable-reconfigure'] === 'true') return context.skip('it opts out');

      const component = componentOf(configMap, spec, cluster);
      if (typeof component === 'string') return context.report(component);
      const workloads = workloadsOf(configMap, spec, component.workloadType, cluster);
      if (workloads.length === 0) return context.report('No workload in the state uses it.');

      for (const workload of workloads) {
        if (typeof workload === 'string') context.report(workload);
        else if (roll(context.edit<KubeObject>(workload), spec, configMap)) {
          context.note(`ConfigMap ${name} changed; it is used by ${usersIn(workload, name).join(', ')}.`, workload);
        }
      }
    },
  }),
});

/** The component's definition, or the link to it that is missing. */
function componentOf({ metadata: { namespace, labels = {} } }: AnyObject, spec: string, cluster: Cluster) {
  const owner = cluster.get<KbCluster>(CLUSTER, labels[INSTANCE] ?? '', namespace)?.spec;
  if (!owner) return `Its Cluster ${labels[INSTANCE]} is not in the state.`;
  const definition = cluster.get<Definition>(DEFINITION, owner.clusterDefinitionRef ?? '');
  if (!definition) return `Its ClusterDefinition ${owner.clusterDefinitionRef} is not in the state.`;
  const version = cluster.get<Version>(VERSION, owner.clusterVersionRef ?? '');
  if (owner.clusterVersionRef && !version) return `Its ClusterVersion ${owner.clusterVersionRef} is not in the state.`;

  const reference = owner.componentSpecs?.find(({ name }) => name === labels[COMPONENT])?.componentDefRef;
  if (!reference) return `Cluster ${labels[INSTANCE]} has no component ${labels[COMPONENT]}.`;
  const component = definition.spec.componentDefs?.find(({ name }) => name === reference);
  if (!component) return `ClusterDefinition ${definition.metadata.name} has no component definition ${reference}.`;
  const override = version?.spec.componentVersions?.find(({ componentDefRef }) => componentDefRef === reference);
  const isKnown = [override, component].some((source) => source?.configSpecs?.some(({ name }) => name === spec));
  return isKnown ? component : `Component definition ${reference} has no config spec ${spec}.`;
}

/** Each workload to roll, or the reason that one cannot be found. */
function workloadsOf(
  { metadata }: AnyObject,
  spec: string,
  type: string | undefined,
  cluster: Cluster,
): (AnyObject | string)[] {
  const { name, namespace } = metadata;
  const labels = Object.fromEntries(SHARED_LABELS.map((key) => [key, metadata.labels?.[key] ?? '']));
  const matching = (kind: string) =>
    cluster
      .list(kind, { namespace, labels })
      .filter((workload) => workload.metadata.annotations?.[`config.kubeblocks.io/tpl-${spec}`] === name)
      .filter((workload) => usersIn(workload, name).length > 0);

  const standIns = matching(STATE_MACHINE).map(
    ({ metadata: machine }) =>
      cluster.get('StatefulSet', machine.name, namespace) ?? `StatefulSet ${machine.name} is not in the state.`,
  );
  const found = [...matching(INSTANCE_SET), ...standIns];
  return found.length > 0 ? found : matching(type === 'Stateless' ? 'Deployment' : 'StatefulSet');
}

function usersIn(workload: AnyObject, configMap: string): string[] {
  const uses = configReferencesOf(workload).filter(({ kind, name }) => kind === 'ConfigMap' && name === configMap);
  // That sidecar mounts every configuration in order to reload it, and never needs a restart.
  return [...new Set(uses.map(({ container }) => container))].filter((container) => container !== 'config-manager');
}

function roll(workload: KubeObject, spec: string, configMap: ConfigMap): boolean {
  const [restart, baseline] = [`config.kubeblocks.io/restart-${spec}`, `baseline.trueup/${spec}`];
  const [template, digests] = [podTemplateOf(workload), digestsOf(configMap)];
  if (!template || !digests) return false;
  if (digests.fnv32 === undefined) {
    // KubeBlocks' hash has no key, so a guess at the ConfigMap's credential could be tested on it.
    const [before, now] = [
      workload.metadata.annotations?.[baseline],
      `${digests.hashKeyId}-${digest(digests.keys, 16)}`,
    ];
    const hasChanged = before !== now && Boolean(before?.startsWith(`${digests.hashKeyId}-`));
    annotate(workload, baseline, now);
    if (hasChanged) annotate(template, `restart.trueup/${spec}`, now);
    return hasChanged;
  }
  // KubeBlocks' own value, so that the two never disagree.
  const hash = [...String(digests.fnv32)].map((digit) => '456789bcdf'[Number(digit)]).join('');
  const running = template.metadata?.annotations?.[restart] ?? workload.metadata.annotations?.[baseline];
  if (running === hash) return false;
  if (running === undefined) annotate(workload, baseline, hash);
  else annotate(template, restart, hash);
  return running !== undefined;
}
