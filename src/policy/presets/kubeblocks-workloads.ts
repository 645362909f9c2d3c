import {
  type AnyObject,
  type Cluster,
  type CustomResource,
  configReferencesOf,
  type DeepReadonly,
  type Read,
} from '../api.js';

type Named = { name: string };
export type KbCluster = CustomResource<{
  clusterDefinitionRef?: string;
  clusterVersionRef?: string;
  componentSpecs?: (Named & { componentDef?: string; componentDefRef?: string })[];
}>;
type ClusterDefinition = CustomResource<{
  componentDefs?: (Named & { workloadType?: string; configSpecs?: Named[] })[];
}>;
type ClusterVersion = CustomResource<{ componentVersions?: { componentDefRef?: string; configSpecs?: Named[] }[] }>;

/** A KubeBlocks ConfigMap, with the Cluster, component and config spec that its labels name. */
export interface ComponentConfig {
  readonly name: string;
  readonly owner: DeepReadonly<KbCluster>;
  readonly component: string;
  readonly spec: string;
}

export const CLUSTER = 'Cluster.apps.kubeblocks.io';
export const STATE_MACHINE = 'ReplicatedStateMachine.workloads.kubeblocks.io';
export const INSTANCE_SET = 'InstanceSet.workloads.kubeblocks.io';
export const INSTANCE = 'app.kubernetes.io/instance';
export const COMPONENT = 'apps.kubeblocks.io/component-name';
const DEFINITION = 'ClusterDefinition.apps.kubeblocks.io';
const VERSION = 'ClusterVersion.apps.kubeblocks.io';

export const READS: readonly Read[] = [
  { kind: CLUSTER, sameNamespaces: true },
  ...[DEFINITION, VERSION, STATE_MACHINE, INSTANCE_SET, 'StatefulSet', 'Deployment'].map((kind) => ({
    kind,
    sameNamespaces: true,
    optional: true,
  })),
];

/** The workloads to roll for a ConfigMap. A string is a message about an object on the way that the state lacks. */
export function workloadsOf(config: ComponentConfig, cluster: Cluster): (AnyObject | string)[] {
  const { name, spec, owner, component } = config;
  const { namespace } = owner.metadata;
  const definition = isInClusterDefinition(config) ? definitionOf(config, cluster) : undefined;
  if (typeof definition === 'string') return [definition];

  const matching = (kind: string) =>
    cluster
      .list(kind, { namespace, labels: { [INSTANCE]: owner.metadata.name, [COMPONENT]: component } })
      // Only workloads from a ClusterDefinition are checked for this annotation: KubeBlocks 1.0 no longer writes it.
      .filter(({ metadata }) => !definition || metadata.annotations?.[`config.kubeblocks.io/tpl-${spec}`] === name)
      .filter((workload) => usersIn(workload, name).length > 0);

  const standIns = matching(STATE_MACHINE).map(
    ({ metadata: machine }) =>
      cluster.get('StatefulSet', machine.name, namespace) ?? `StatefulSet ${machine.name} is not in the state.`,
  );
  const found = [...matching(INSTANCE_SET), ...standIns];
  return found.length > 0 ? found : matching(definition?.workloadType === 'Stateless' ? 'Deployment' : 'StatefulSet');
}

export function usersIn(workload: AnyObject, configMap: string): string[] {
  const uses = configReferencesOf(workload).filter(({ kind, name }) => kind === 'ConfigMap' && name === configMap);
  // The config-manager sidecar mounts every configuration in order to reload it, and never needs a restart.
  return [...new Set(uses.map(({ container }) => container))].filter((container) => container !== 'config-manager');
}

/** Whether a component is defined in a ClusterDefinition. For the others, the workload shows all that is needed. */
function isInClusterDefinition({ owner: { spec }, component }: ComponentConfig): boolean {
  if (!spec.clusterDefinitionRef || 'topology' in spec) return false;
  const entry = spec.componentSpecs?.find(({ name }) => name === component);
  // A shard's component has a generated name, and so no entry in `componentSpecs`.
  return entry ? Boolean(entry.componentDefRef && !entry.componentDef) : !('shardingSpecs' in spec);
}

/** The component's entry in its ClusterDefinition, or a message that says what is missing. */
function definitionOf({ owner, component, spec }: ComponentConfig, cluster: Cluster) {
  const { clusterDefinitionRef = '', clusterVersionRef = '', componentSpecs } = owner.spec;
  const definition = cluster.get<ClusterDefinition>(DEFINITION, clusterDefinitionRef);
  if (!definition) return `Its ClusterDefinition ${clusterDefinitionRef} is not in the state.`;
  const version = cluster.get<ClusterVersion>(VERSION, clusterVersionRef);
  if (clusterVersionRef && !version) return `Its ClusterVersion ${clusterVersionRef} is not in the state.`;

  const reference = componentSpecs?.find(({ name }) => name === component)?.componentDefRef;
  if (!reference) return `Cluster ${owner.metadata.name} has no component ${component}.`;
  const found = definition.spec.componentDefs?.find(({ name }) => name === reference);
  if (!found) return `ClusterDefinition ${definition.metadata.name} has no component definition ${reference}.`;
  const override = version?.spec.componentVersions?.find(({ componentDefRef }) => componentDefRef === reference);
  const isKnown = [override, found].some((source) => source?.configSpecs?.some(({ name }) => name === spec));
  return isKnown ? found : `Component definition ${reference} has no config spec ${spec}.`;
}
