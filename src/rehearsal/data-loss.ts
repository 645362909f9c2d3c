import { mayBeNamed } from '../cluster/operators/components.js';
import type { ComponentDefinition } from '../cluster/operators/operator.js';
import type { PodSketch } from '../cluster/sketches/pod.js';
import { unique } from '../core/base/collections.js';
import type { FleetingVolume } from '../core/kube/databases.js';
import { hostOf } from './place/volumes.js';
import type { Scenario, Trouble } from './result.js';
import type { Scene } from './scene.js';

export const SAVE_CLAIM =
  'Give its volume the reclaim policy Retain first. Once the claim is gone, make it again for that volume.';
const GIVE_CLAIM = 'Give it a PersistentVolumeClaim, and restore its data there from a backup.';

/** The volume in which a known operator or image keeps its database, if that goes with the pod or stays on the node. */
export function fleetingDataOf(
  volumes: readonly FleetingVolume[] | undefined,
  component: ComponentDefinition | undefined,
): FleetingVolume | undefined {
  return volumes?.find(({ name, hasDatabase, isContainer }) =>
    component ? component.dataVolume && !isContainer && mayBeNamed(component.dataVolume, name) : hasDatabase,
  );
}

/** Whether pods count as a database. Under a known operator, not every component with a claim does. */
export function keepsData(hasClaims: boolean, fleeting?: FleetingVolume, component?: ComponentDefinition): boolean {
  return Boolean(fleeting || (component ? component.dataVolume : hasClaims));
}

/** What becomes of such a database when its pod is replaced, on the same node or on another. */
export function dataLossOf(volume: FleetingVolume | undefined, changesNode: boolean): Trouble | undefined {
  const fix = GIVE_CLAIM;
  if (volume?.isContainer)
    return {
      reason: 'data-in-pod',
      cause: `Its container ${volume.name} has no volume at its data folder, so any restart erases its database.`,
      fix: `Back it up, mount a PersistentVolumeClaim at ${volume.folder ?? 'the very folder that the server writes to'}, and restore it there.`,
    };
  if (volume && !volume.isOnNode)
    return {
      reason: 'data-in-pod',
      cause: `Its database is in the volume ${volume.name}, which is deleted with the pod.`,
      fix,
    };
  return volume && changesNode
    ? {
        reason: 'data-on-node',
        cause: `Its database is in the hostPath volume ${volume.name}, which stays on the old node.`,
        fix,
      }
    : undefined;
}

/** Why nobody can tell whether a restart erases a database. A known operator's description leaves no doubt. */
export function dataDoubtOf(
  volumes: readonly FleetingVolume[] | undefined,
  component: ComponentDefinition | undefined,
): Trouble | undefined {
  const container = component
    ? undefined
    : volumes?.find(({ isContainer, hasDatabase }) => isContainer && !hasDatabase);
  return (
    container && {
      reason: 'data-in-pod',
      cause: `A restart may erase its data, since container ${container.name} ${container.folder ? `has no claim at ${container.folder}` : 'may write outside any claim'}.`,
      fix: 'Check first that the server writes to a claim.',
    }
  );
}

/** A claim that someone has deleted stays only for as long as a pod uses it. */
export function claimLossOf({ claims, namespace }: PodSketch, { sketches }: Scene): Trouble | undefined {
  const claim = claims?.find((name) => sketches.get('PersistentVolumeClaim', name, namespace)?.isBeingDeleted);
  if (!claim) return undefined;
  return {
    reason: 'claim-deleted',
    cause: `Its claim ${claim} is being deleted, and goes with the pod.`,
    fix: SAVE_CLAIM,
  };
}

export function isOfDatabase(pod: PodSketch, { sets }: Scene): boolean {
  const { component } = sets.of(pod);
  return keepsData(pod.claims !== undefined, fleetingDataOf(pod.fleeting, component), component);
}

/** How some pods of one set lose their data by leaving their nodes. */
export function lossAmong(pods: readonly PodSketch[], type: Scenario['type'], scene: Scene): Trouble | undefined {
  const ownLossOf = (pod: PodSketch) =>
    dataLossOf(fleetingDataOf(pod.fleeting, scene.sets.of(pod).component), true) ?? claimLossOf(pod, scene);
  return pods.map(ownLossOf).find(Boolean) ?? diskLossOf(pods, type, scene);
}

/** A drained node keeps its disk, for as long as it is there. */
export function diskLossOf(pods: readonly PodSketch[], type: Scenario['type'], scene: Scene): Trouble | undefined {
  const [volume, ...others] = unique(pods.flatMap((pod) => scene.volumesOf(pod))).filter(hostOf);
  const more = others.length > 0 ? ` The same goes for ${others.length} more of its volumes.` : '';
  return (
    volume && {
      reason: 'data-on-node',
      cause: `Its volume ${volume.name} is on the disk of node ${hostOf(volume)}, and ${type === 'drain' ? 'cannot follow the pod' : 'goes with that node'}.${more}`,
      fix: 'Move the data to a volume that is not tied to a node or, if other replicas have it, rebuild one replica at a time.',
    }
  );
}
