import {
  annotate,
  type ConfigMap,
  defineRule,
  digest,
  digestsOf,
  type KubeObject,
  kindOf,
  type PolicyOptions,
  podTemplateOf,
} from '../api.js';
import { hashOf, isReconfigured } from './kubeblocks-reconfigure.js';
import {
  CLUSTER,
  COMPONENT,
  type ComponentConfig,
  INSTANCE,
  INSTANCE_SET,
  type KbCluster,
  READS,
  STATE_MACHINE,
  usersIn,
  workloadsOf,
} from './kubeblocks-workloads.js';

export const kubeblocksConfigRollout = defineRule<PolicyOptions, ConfigMap>({
  name: 'kubeblocksConfigRollout',
  description: 'Rolls the workloads of a KubeBlocks component when one of its selected ConfigMaps changes.',
  kinds: ['ConfigMap'],
  options: {},
  behaviour: () => ({
    allowOwners: [CLUSTER, 'Component.apps.kubeblocks.io', STATE_MACHINE],
    reads: READS,
    correct(configMap, cluster, context) {
      const { name, namespace, labels = {}, annotations = {} } = configMap.metadata;
      const { 'config.kubeblocks.io/config-spec': spec, [INSTANCE]: instance, [COMPONENT]: component } = labels;
      if (!spec || !instance || !component) return context.skip('it is not a KubeBlocks configuration');
      if (annotations['config.kubeblocks.io/disable-reconfigure'] === 'true') return context.skip('it opts out');

      const owner = cluster.get<KbCluster>(CLUSTER, instance, namespace);
      if (!owner) return context.report(`Its Cluster ${instance} is not in the state.`);
      const config = { name, owner, component, spec };
      const workloads = workloadsOf(config, cluster);
      if (workloads.length === 0) return context.report('No workload in the state uses it.');

      for (const workload of workloads) {
        if (typeof workload === 'string') context.report(workload);
        else if (roll(context.edit<KubeObject>(workload), configMap, config)) {
          context.note(`ConfigMap ${name} changed; it is used by ${usersIn(workload, name).join(', ')}.`, workload);
        }
      }
    },
  }),
});

/** Annotates a workload so that it restarts if the ConfigMap's data has changed. Gives true if it will restart. */
function roll(workload: KubeObject, configMap: ConfigMap, { spec, owner }: ComponentConfig): boolean {
  const [restart, baseline] = [`config.kubeblocks.io/restart-${spec}`, `baseline.trueup/${spec}`];
  const [template, digests] = [podTemplateOf(workload), digestsOf(configMap)];
  if (!template || !digests) return false;
  const hash = hashOf(configMap);
  if (!hash) {
    // The ConfigMap has a credential. KubeBlocks' unkeyed hash would let it be guessed, so use trueup's keyed digest.
    const before = workload.metadata.annotations?.[baseline];
    const now = `${digests.hashKeyId}-${digest(digests.keys, 16)}`;
    annotate(workload, baseline, now);
    const hasChanged = before !== now && before?.startsWith(`${digests.hashKeyId}-`);
    if (!hasChanged || isReconfigured(configMap, owner)) return false;
    // An InstanceSet restarts pods only for a key that starts like KubeBlocks' own. It copies any other onto them.
    const prefix = kindOf(workload) === INSTANCE_SET ? 'config.kubeblocks.io/restart.trueup-' : 'restart.trueup/';
    annotate(template, `${prefix}${spec}`, now);
    return true;
  }
  const running = template.metadata?.annotations?.[restart] ?? workload.metadata.annotations?.[baseline];
  if (running === undefined) annotate(workload, baseline, hash);
  if (running === undefined || running === hash || isReconfigured(configMap, owner)) return false;
  // This is the value that KubeBlocks itself would write, so the two never restart the pods in turn.
  annotate(template, restart, hash);
  return true;
}
