import { join, posix } from 'node:path';
import { sortBy, unique } from '../../../core/base/collections.js';
import { equal } from '../../../core/base/json.js';
import { collectingEach } from '../../../core/base/problems.js';
import { idOf } from '../../../core/kube/identity.js';
import type { ProgramOptions } from '../../../deliver/git/build/programs.js';
import { withRenderer } from '../../../deliver/git/build/renderer.js';
import { aroundSnags } from '../../../deliver/git/patches/snags.js';
import type { Repository } from '../../../deliver/git/repository/repository.js';
import type { Tree } from '../../../deliver/git/repository/tree.js';
import { openWorkshop } from '../../../deliver/git/workshop.js';
import type { Site } from '../../../deliver/owners/site.js';
import type { ClusterResult } from '../../../engine/plan/result.js';
import { OBJECT_IS_GONE, withdrawalOf } from '../../../engine/plan/withdrawals.js';
import type { Survey } from '../../../engine/survey.js';
import { survey } from '../../../engine/survey.js';
import type { ClusterInput } from '../../../engine/targets.js';
import { fromAnnotations } from '../../../memory/annotations.js';
import type { History, Recorded } from '../../../memory/memory.js';
import type { TransformerListing } from './listings.js';
import { PATCHES, unlisting } from './listings.js';
import type { Move } from './move.js';
import { moveOutOf } from './move.js';
import { recordAfter } from './records.js';

/** What a migration needs to know of a project. */
export interface OldProject {
  readonly repository: Repository;
  /** The folder with the clusters' outputs. */
  readonly out: string;
  listings(): readonly TransformerListing[];
  readonly options: ProgramOptions;
}

/** A project as it is once its generated transformers have left. None of this is on disk yet. */
export interface Migration {
  readonly tree: Tree;
  /** Those that have generated transformers, by their names. */
  readonly clusters: ReadonlyMap<string, MigratedCluster>;
}

export interface MigratedCluster {
  readonly history: History;
  /** The folders under `patches/` that stay in its output. */
  readonly keptFolders: readonly string[];
  /** Adds the migration to what the planner has made of the cluster. */
  complete(result: ClusterResult): ClusterResult;
}

export function hasPatchesFolder({ repository, out, listings }: OldProject, cluster: string): boolean {
  return (
    listings().some((one) => one.cluster === cluster) || Boolean(repository.disk.find(join(out, cluster, PATCHES)))
  );
}

/**
 * 0.1.0 corrected the objects of an app with transformers under `patches/<owner>`, which the app's kustomization listed.
 * This turns them into ordinary edits that build the same objects. A folder for which that cannot be proved stays.
 * `sites` are those of all clusters, in this run or not. The kustomizations of `failing` clusters are left alone.
 */
export async function migratePatches(
  project: OldProject,
  inputs: readonly ClusterInput[],
  sites: readonly Site[],
  failing: readonly string[] = [],
): Promise<Migration> {
  const { repository, options } = project;

  // The planner meets the same problems, and reports them.
  const surveys = await collectingEach([], inputs, survey);
  const due = surveys.filter(({ site }) => hasPatchesFolder(project, site.name));
  const listings = project
    .listings()
    .filter(({ cluster }) => !failing.includes(cluster) && due.some(({ site }) => site.name === cluster));

  const { result: move, frozen } = await withRenderer(repository, options, (renderer) => {
    const workshop = openWorkshop(surveys, sites, renderer);
    const files = unique(listings.map(({ file }) => file)).filter(workshop.isRead);
    const editsOf = (file: string) => [unlisting(file, listings, repository.tree)];
    return aroundSnags(files, editsOf, workshop, (stripped) => moveOutOf(stripped, workshop));
  });
  const reasonOf = ({ cluster, file }: TransformerListing) =>
    failing.includes(cluster)
      ? 'Planning fails after the move.'
      : (frozen.get(file) ?? 'No app of this run builds that.');
  const asStaying = (listing: TransformerListing): Staying => ({
    folder: listing.folder,
    step: `${listing.folder} stays in the output, and ${repository.nameOf(listing.file)} goes on listing it, since its move to ordinary edits cannot be proved. ${reasonOf(listing)}`,
  });
  const clusters = due.map((surveyed) => {
    const own = project.listings().filter(({ cluster }) => cluster === surveyed.site.name);
    const stillListed = own.filter(({ file, line }) => move.tree.read(file)?.includes(line));
    const staying = [...stillListed.map(asStaying), ...listedElsewhere(own, surveyed)];
    return [surveyed.site.name, migratedCluster(surveyed, staying, move, repository)] as const;
  });
  return { tree: move.tree, clusters: new Map(clusters) };
}

interface Staying {
  readonly folder: string;
  readonly step: string;
}

/** A kustomization in another repository may list a folder, and would no longer build without it. */
function listedElsewhere(listings: readonly TransformerListing[], { targets, untouched }: Survey): Staying[] {
  const unlisted = (records: readonly (Recorded | undefined)[]) =>
    unique(records.flatMap((record) => (record && folderOf(record)) ?? [])).filter((folder) =>
      listings.every((listing) => listing.folder !== folder),
    );
  const marked = targets.filter(({ live }) => fromAnnotations(live)?.route === 'patch');
  const inEffect = unlisted(marked.map(({ standing }) => standing.record));
  return unique([...inEffect, ...unlisted(untouched)]).map((folder) => ({
    folder,
    step: `${folder} stays in the output, since it ${inEffect.includes(folder) ? 'is' : 'may be'} in effect and no kustomization here lists it. Add the checkout that does to repositories in trueup.yaml.`,
  }));
}

/** The folder with an object's generated transformers, if those are still in the output. */
function folderOf({ file, text }: Recorded): string | undefined {
  return file?.startsWith(`${PATCHES}/`) && text() !== undefined ? posix.dirname(file) : undefined;
}

function migratedCluster(
  { history, targets, untouched, gone }: Survey,
  staying: readonly Staying[],
  move: Move,
  repository: Repository,
): MigratedCluster {
  const keptFolders = unique(staying.map(({ folder }) => folder));
  const isKept = (record: Recorded) => keptFolders.includes(folderOf(record) ?? '');
  const leaving = (records: readonly Recorded[], message: string) =>
    records.filter((record) => folderOf(record) && !isKept(record)).flatMap((one) => withdrawalOf(one, message) ?? []);
  const present = [...targets.flatMap(({ standing }) => standing.record ?? []), ...untouched];

  const leavers = [
    ...leaving(present, 'Its generated transformers leave. What they set is now in ordinary edits.'),
    ...leaving(gone, OBJECT_IS_GONE),
  ];
  // The planner takes a record with a text for that of a manifest.
  const withoutTexts = (records: History['current']) =>
    new Map([...records].map(([id, one]) => [id, folderOf(one) ? { ...one, text: () => undefined } : one]));
  const current = withoutTexts(history.current);
  for (const moved of move.objects.filter(({ target }) => targets.includes(target))) {
    const record = recordAfter(moved, move, repository);
    if (record) current.set(idOf(record.object), record);
  }
  return {
    history: { current, base: history.base && withoutTexts(history.base) },
    keptFolders,
    complete({ plan, entries, ...result }) {
      const withdrawn = sortBy([...plan.withdrawn, ...leavers], ({ object }) => idOf(object));
      const lacking = gone.filter(
        (one) => isKept(one) && !entries.some(({ memory }) => equal(memory.object, one.object)),
      );
      return {
        ...result,
        plan: { ...plan, withdrawn, steps: [...plan.steps, ...staying.map(({ step }) => step)] },
        entries: [...entries, ...lacking.map((memory) => ({ memory }))],
      };
    },
  };
}
