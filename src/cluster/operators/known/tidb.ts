import { ifSet } from '../field.js';
import { type ComponentDefinition, defineOperator, type VolumeFields } from '../operator.js';

const inherited = (key: string) => [key, `/spec.${key}`];

/** PD and TiKV replicate by Raft. */
const storageOf = (name: string) => (name === 'pd' || name === 'tikv' ? { dataVolume: name, needsMajority: true } : {});

function component(name: string, ...volumes: VolumeFields[]): ComponentDefinition {
  return {
    at: `spec.${name}`,
    // The instance label may be copied from the TidbCluster's own labels, so the StatefulSet is found by its name.
    children: {
      kind: 'StatefulSet',
      labels: { 'app.kubernetes.io/managed-by': 'tidb-operator', 'app.kubernetes.io/component': name },
      name: `{name}-${name}`,
    },
    replicas: 'replicas',
    tolerations: inherited('tolerations'),
    nodeSelector: inherited('nodeSelector'),
    affinity: inherited('affinity'),
    priorityClassName: inherited('priorityClassName'),
    terminationGracePeriodSeconds: 'terminationGracePeriodSeconds',
    podLabels: 'labels',
    podAnnotations: 'annotations',
    containers: {
      [name]: {
        image: { repository: ifSet('baseImage'), tag: ['version if baseImage', '/spec.version if baseImage'] },
        resources: `/spec.${name}`,
      },
    },
    ...storageOf(name),
    volumes: [
      ...volumes,
      { at: 'storageVolumes[*]', claims: `${name}-{volume}-{name}-${name}-{n}`, size: 'storageSize' },
    ],
  };
}

export const tidbCluster = defineOperator({
  name: 'TiDB Operator',
  kind: 'TidbCluster.pingcap.com',
  components: [
    component('pd', { claims: 'pd-{name}-pd-{n}', size: 'requests.storage' }),
    component('tikv', { claims: 'tikv-{name}-tikv-{n}', size: 'requests.storage' }),
    component('tidb'),
    component('tiflash', {
      at: 'storageClaims[*]',
      claims: 'data{index}-{name}-tiflash-{n}',
      size: 'resources.requests.storage',
    }),
    component('ticdc'),
    component('tiproxy'),
  ],
});

const OVERLAY = 'template.spec.overlay.pod';
const IMAGE = 'template.spec.image';
const HAS_TAG = `${IMAGE}=*/*:*`;

function group(kind: string) {
  const name = kind.toLowerCase();
  const resources = `${OVERLAY}.spec.containers[${name}].resources`;
  return defineOperator({
    name: 'TiDB Operator',
    kind: `${kind}Group.core.pingcap.com`,
    components: [
      {
        at: 'spec',
        children: { kind: 'Pod', labels: { 'pingcap.com/group': '{name}', 'pingcap.com/component': name } },
        replicas: 'replicas',
        podSpec: `${OVERLAY}.spec`,
        // Under `schedulePolicies` each pod gets its own node selector, which must not be copied to the other pods.
        nodeSelector: [ifSet(`${OVERLAY}.spec.nodeSelector`), `${OVERLAY}.spec.nodeSelector if !schedulePolicies`],
        podLabels: `${OVERLAY}.metadata.labels`,
        podAnnotations: `${OVERLAY}.metadata.annotations`,
        containers: {
          [name]: {
            image: {
              whole: `${IMAGE} if ${HAS_TAG}`,
              repository: `${IMAGE} if !${HAS_TAG}`,
              tag: 'template.spec.version',
            },
            // Only if the group has no `resources` of its own, which the overlay would override.
            resources: `${resources} if !template.spec.resources.cpu and !template.spec.resources.memory`,
          },
        },
        ...storageOf(name),
        volumes: [{ at: 'template.spec.volumes[*]', claims: `{volume}-{name}-${name}-*`, size: 'storage' }],
      },
    ],
  });
}

export const tidbGroups = ['PD', 'TiKV', 'TiDB', 'TiFlash', 'TiCDC', 'TiProxy', 'TSO', 'Scheduling'].map(group);
