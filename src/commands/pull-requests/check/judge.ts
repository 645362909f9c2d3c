import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { unique } from '../../../core/base/collections.js';
import { isInside, portableRelative } from '../../../core/base/paths.js';
import type { Problem } from '../../../core/base/problems.js';
import { collecting } from '../../../core/base/problems.js';
import { count, someNames } from '../../../core/base/words.js';
import { idOf } from '../../../core/kube/identity.js';
import type { CheckView } from '../../../core/plan/overview.js';
import type { Plan } from '../../../core/plan/plan.js';
import { usesManifest } from '../../../core/plan/routes.js';
import { repositoryTopOf } from '../../../deliver/git/repository/git.js';
import { isOwnFile } from '../../../output/files/earlier-output.js';
import { changesText } from '../../../output/files/transaction.js';
import type { Inputs } from '../../project/inputs.js';
import { openInputs } from '../../project/inputs.js';
import type { Project, ProjectOptions } from '../../project/project.js';
import { synthesize } from '../../project/runs/synthesis.js';
import { changedPathsIn } from '../checkout.js';
import type { CiJob } from '../job.js';
import type { Piece } from '../pieces.js';
import { PieceSet, piecesAmong, piecesIn } from '../pieces.js';
import { wantedBy } from '../wanted.js';
import { checkOut } from './copies.js';
import { effectIn } from './effect.js';
import type { Faults } from './judgement.js';
import { Judgement, whereOf } from './judgement.js';
import { verifyAgainstBase } from './verify.js';

const STALE = 'is stale';

export interface CheckResult extends CheckView {
  /** The failures that are bad input, and no verdict on the output. */
  readonly errors: readonly Problem[];
}

/** Judges what a checkout changes since a commit. Both are planned from the checkout's state, so that only files differ. */
export async function judge(project: Project, commit: string, job: CiJob): Promise<CheckResult> {
  const { root, out, snapshots } = project;
  const directory = checkOut(project, commit, job);
  const onBase = { ...job.options, directory, snapshots, base: commit, onWarning: undefined };
  const touched = changedPathsIn(project.top, commit);
  const output = touched
    .filter((path) => isInside(path, out))
    .map((path) => ({ path, before: textAt(resolve(directory, portableRelative(root, path))), after: textAt(path) }));
  const pieces = (await collecting([], () => piecesIn(output, out))) ?? [];
  const apart = pieces.filter((piece) => isEditedElsewhere(piece, project));
  const [claimed, elsewhere] = [new PieceSet(pieces), new PieceSet(apart)];

  const base = await collecting([], async () => wantedBy(await openInputs(onBase), []));
  const stopped = base ? piecesAmong(base.plan, ({ held, waiting }) => [...held, ...waiting]) : [];
  const outstanding = new PieceSet([...(base?.pieces ?? []), ...stopped]);
  // A pull request answers for the pieces that it writes, and for new ones that restart nothing. The rest is for trueup propose.
  const partWith =
    (own: PieceSet): Inputs['partIn'] =>
    (cluster) => ({
      restarts: false,
      share: {
        has: (id, policy) => own.has(cluster, id, policy),
        takes: (id, policy) =>
          !elsewhere.has(cluster, id) &&
          (!policy || own.has(cluster, id, policy) || !outstanding.has(cluster, id, policy)),
      },
    });

  const judgement = new Judgement(output.length > 0);
  const { plan, ...faults } = await faultsOfOutput(
    { ...job.options, directory: root, base: commit },
    partWith(claimed),
    root,
  );
  const own = new Set(touched.map((path) => project.nameOf(path)));
  await judgement.weigh(
    faults,
    () => faultsOfOutput(onBase, partWith(new PieceSet([])), root),
    ({ where }) => own.has(where),
  );
  await verifyAgainstBase(judgement, { own: root, base: directory }, { claimed, elsewhere }, job);

  const behind = (base?.pieces ?? []).filter(claimed.lacks).length;
  const remedy = `Run trueup synth --no-restarts --base ${commit.slice(0, 12)} and commit the result. On a branch of trueup's, wait for its next run.`;
  const strangers = output.filter(
    ({ path, after }) =>
      after !== undefined &&
      /\.(ya?ml|json)$/.test(path) &&
      !isOwnFile(portableRelative(out, path).replace(/^[^/]+\//, ''), after),
  );
  const notes = [
    ...withStaleAsOne(judgement.notes, 'The base has that too, and trueup propose mends it.'),
    ...strangers.map(({ path }) => ({
      where: project.nameOf(path),
      message: "was not written by trueup, which has not judged it, although trueup's apps may apply it",
    })),
    ...(behind > 0
      ? [{ where: 'The base', message: `lacks ${count(behind, 'other correction')}, which trueup propose offers` }]
      : []),
    ...unique(apart.map(({ cluster, object }) => whereOf(cluster, idOf(object)))).map((where) => ({
      where,
      message: 'is edited in another repository or branch, and was proved when that edit was written',
    })),
  ];
  const failures = [...judgement.errors, ...withStaleAsOne(judgement.failures, remedy)];
  return { plan: effectIn(plan, base?.plan, { outstanding, claimed }), failures, errors: judgement.errors, notes };
}

function textAt(path: string): string | undefined {
  return existsSync(path) ? readFileSync(path, 'utf8') : undefined;
}

/** That edit is in a pull request of its own, which this checkout lacks. */
function isEditedElsewhere({ memory }: Piece, { root, top }: Project): boolean {
  const file = usesManifest(memory) ? undefined : memory?.told?.file;
  return file !== undefined && repositoryTopOf(dirname(resolve(root, file))) !== top;
}

/** What `synth --check` would fail on. */
async function faultsOfOutput(
  options: ProjectOptions,
  partIn: Inputs['partIn'],
  root: string,
): Promise<Faults & { plan?: Plan }> {
  const errors: Problem[] = [];
  const directory = realpathSync(options.directory ?? '.');
  const synthesis = await collecting(errors, async () => synthesize({ ...(await openInputs(options)), partIn }));
  const { plan, changes = [], downgrades = [], problems = [] } = synthesis ?? {};
  const failures = [
    ...changes.filter(changesText).map(({ path }) => ({ where: portableRelative(directory, path), message: STALE })),
    ...downgrades.map(({ cluster, object, message }) => ({ where: whereOf(cluster, idOf(object)), message })),
    ...(plan?.clusters ?? []).flatMap(({ name, wave, steps }) =>
      wave?.isOverfull ? steps.map((message) => ({ where: name, message })) : [],
    ),
  ];
  // The base reads the checkout's snapshots, and so names them by their whole path.
  const relative = (text: string) => text.replaceAll(`${root}/`, '');
  return {
    plan,
    failures,
    errors: [...errors, ...problems].map(({ where, message }) => ({
      where: relative(where),
      message: relative(message),
    })),
  };
}

function withStaleAsOne(problems: readonly Problem[], remedy: string): Problem[] {
  const isStale = ({ message }: Problem) => message.startsWith(STALE);
  const files = problems.filter(isStale).map(({ where }) => where);
  const stale = { where: 'Stale output', message: `trueup synth would change ${someNames(files, 5)}. ${remedy}` };
  return [...(files.length > 0 ? [stale] : []), ...problems.filter((problem) => !isStale(problem))];
}
