import { dirname } from 'node:path';
import { getOrCreate, memoized } from '../../../core/base/collections.js';
import { isInside, portableRelative } from '../../../core/base/paths.js';
import { idOf } from '../../../core/kube/identity.js';
import { listPaths, touches } from '../../../core/plan/change.js';
import type { Delivery, Refusal } from '../../delivery.js';
import { refuse } from '../../delivery.js';
import type { SideChange } from '../../side-change.js';
import type { App } from '../apps/app.js';
import { nameOfApp } from '../apps/app.js';
import type { Build } from '../build/renderer.js';
import { builtFor, type Renderer } from '../build/renderer.js';
import type { GitCorrection } from '../correction/git-correction.js';
import { noiseOf } from '../proof/proof.js';
import type { Shift } from '../proof/shifts.js';
import { differencesIn, shiftsBetween, withoutNoise } from '../proof/shifts.js';
import { repositoryTopOf } from '../repository/git.js';
import type { Tree } from '../repository/tree.js';
import { PastCommits } from '../sync/synced-tree.js';
import type { Packing } from '../tools/tool.js';

/** An app whose chart has changed in Git without a new version, so that its controller still uses the old one. */
export interface Packed {
  /** Its build with the chart as it was packed, and with all other files as they will be. */
  readonly build: Build;
  /** What the chart's newer files would change in that. */
  readonly unpacked: readonly Shift[];
  readonly why: string;
  readonly advice: string;
}

/** Gives undefined if the controller builds an app from its chart's files as they are. */
export function compilePacked(renderer: Renderer): (app: App, tree: Tree) => Promise<Packed | undefined> {
  const pastOf = memoized((top: string) => new PastCommits(top));
  const logs = new Map<string, { commit: string; time: number }[]>();

  /** The commit that set the deployed version, or the last one before the app was installed if that is later. */
  function packedCommitOf({ files, versionFile, isDeployed, installedAt }: Packing, past: PastCommits) {
    const folder = dirname(versionFile);
    const paths = [folder, ...files.filter((file) => isInside(file, past.top) && !isInside(file, folder))];
    const log = getOrCreate(logs, paths.join('\0'), () => past.commitsTo(paths));
    const isFirstOfVersion = (i: number) =>
      !log[i + 1] || !isDeployed(past.contentAt(log[i + 1]?.commit ?? '', versionFile));
    return log.find(({ time }, i) => time <= installedAt || isFirstOfVersion(i))?.commit;
  }

  return async (app, tree) => {
    const now = await renderer.build(app, tree);
    const packing = now.origin.parts.flatMap((part) => ('tool' in part && part.packing) || [])[0];
    const about = packing && tree.read(packing.versionFile);
    if (!packing || !about || !packing.isDeployed(about)) return undefined;
    const past = pastOf(repositoryTopOf(dirname(packing.versionFile)));
    const commit = packedCommitOf(packing, past);
    if (!commit) return undefined;
    const changed = packing.files.filter((file) => past.changedSince(commit)?.has(portableRelative(past.top, file)));
    if (changed.length === 0) return undefined;
    const build = await renderer.build(
      app,
      tree.withContents(changed.map((file) => [file, past.contentAt(commit, file)])),
    );
    if (build.failures.length > 0) return undefined;
    return {
      build,
      unpacked: withoutNoise(shiftsBetween(build, now), await noiseOf(app, tree, renderer)),
      why: `The chart of ${nameOfApp(app)} has changed without a new version, and is packed anew only for one.`,
      advice: `Raise the version in ${renderer.repository.nameOf(packing.versionFile)}.`,
    };
  };
}

/** A harmful change stays, since the controller also packs a chart anew if it has lost its storage. */
export function withoutUnpacked(change: SideChange, { build, unpacked }: Packed): SideChange | undefined {
  const { object, fate, harm } = change;
  if (harm) return change;
  if (fate !== 'changed') return Boolean(builtFor(object, build)) === (fate === 'created') ? change : undefined;
  const stale = differencesIn(unpacked, idOf(object));
  const differences = change.differences.filter(({ path }) => !touches(stale, path));
  return differences.length > 0 ? { ...change, differences } : undefined;
}

/** Holds the changes that only the chart's newer files would bring about. */
export function unpackedHold({ target, fresh }: GitCorrection, { unpacked, why, advice }: Packed): Refusal | undefined {
  const stale = differencesIn(unpacked, idOf(target.live));
  const changes = fresh.filter(({ path }) => touches(stale, path));
  return refuse(changes, 'not-rendered', `${why} So an edit of ${listPaths(changes)} would not arrive. ${advice}`);
}

/** An edit that is written already cannot be held, so the plan says what it waits for. */
export function withUnpackedTold(delivery: Delivery, { unpacked, why, advice }: Packed): Delivery {
  const stale = differencesIn(unpacked, idOf(delivery.desired));
  const waiting = delivery.changes.filter(({ path }) => touches(stale, path));
  const message = `${why} So ${listPaths(waiting)} will not arrive. ${advice}`;
  if (waiting.length === 0) return delivery;
  return waiting.length === delivery.changes.length
    ? { ...delivery, inertia: delivery.inertia ?? message }
    : { ...delivery, notes: [...(delivery.notes ?? []), message] };
}
