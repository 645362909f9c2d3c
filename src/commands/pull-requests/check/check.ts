import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { uniqueBy } from '../../../core/base/collections.js';
import { isInside, portableRelative } from '../../../core/base/paths.js';
import type { Problem } from '../../../core/base/problems.js';
import { collecting, formatProblem } from '../../../core/base/problems.js';
import { count, someNames } from '../../../core/base/words.js';
import { idOf } from '../../../core/kube/identity.js';
import type { CheckView } from '../../../core/plan/overview.js';
import type { Plan } from '../../../core/plan/plan.js';
import { defaultBranchesOf } from '../../../deliver/git/repository/checkout.js';
import { askGit, filesChangedSince, remoteUrlOf, repositoryTopOf } from '../../../deliver/git/repository/git.js';
import { changesText } from '../../../output/files/transaction.js';
import { checkAsMarkdown } from '../../../output/reports/forge/check.js';
import type { CheckedRequest, Forge } from '../../forges/forge.js';
import type { LocatedForge } from '../../forges/locate.js';
import { locateForge } from '../../forges/locate.js';
import type { Inputs } from '../../project/inputs.js';
import { openInputs } from '../../project/inputs.js';
import { Project } from '../../project/project.js';
import { synthesize } from '../../project/runs/synthesis.js';
import { verifyOutput } from '../../project/runs/verify-output.js';
import { keepComment } from '../comments.js';
import type { CiJob, JobOptions } from '../job.js';
import { clustersIn, inJob } from '../job.js';
import type { Piece } from '../pieces.js';
import { PieceSet, piecesIn } from '../pieces.js';
import { baseCommitOf, checkOutBase } from './base.js';
import { baselineIn, downgradeProblems, effectIn } from './effect.js';

const MAX_LISTED = 20;

export interface CheckResult extends CheckView {
  /** The failures that are bad input, and no verdict on the output. */
  readonly problems: readonly Problem[];
}

/** Sorts what is wrong into what the pull request has to answer for, and the rest. */
class Verdict {
  readonly failures: Problem[] = [];
  readonly problems: Problem[] = [];
  readonly notes: Problem[] = [];

  /** Output that a pull request writes must never pass unchecked, whoever has caused the error. */
  constructor(private readonly writesOutput: boolean) {}

  addFailures(found: readonly Problem[], onBase: ReadonlySet<string>): void {
    for (const one of found) this.add(one, onBase.has(formatProblem(one)), this.failures);
  }

  addProblems(found: readonly Problem[], onBase: ReadonlySet<string>): void {
    for (const one of found) this.add(one, !this.writesOutput && onBase.has(formatProblem(one)), this.problems);
  }

  private add(problem: Problem, isOld: boolean, own: Problem[]): void {
    if (isOld) this.notes.push({ ...problem, message: `as on the base: ${problem.message}` });
    else own.push(problem);
  }
}

/**
 * What `trueup check` does: judges the checkout against its base, and posts the result.
 * @throws InputError
 */
export function check(options: JobOptions): Promise<CheckResult> {
  return inJob(options, async (job) => {
    // Bad settings are found again by planning, which can tell whether the base has them too.
    const project = await Project.open(job.options, []);
    const { forge: flag, env, base } = job.options;
    const locate = () => locateForge({ flag, env, remote: remoteUrlOf(project.top) });
    const located = flag ? locate() : await collecting([], locate);
    const commit = baseCommitOf(project.top, base, located?.request ?? {}, project.settings.gitops?.revision);
    const result = await judge(project, commit, job);
    await post({ ...result, failures: [...result.problems, ...result.failures] }, project, located, job);
    return result;
  });
}

async function judge(project: Project, commit: string, job: CiJob): Promise<CheckResult> {
  const { top, root, out } = project;
  const touched = [...(filesChangedSince(top, commit) ?? [])].filter(Boolean).map((file) => join(top, file));
  const directory = checkOutBase(project, commit, job);
  const textAt = (path: string) => (existsSync(path) ? readFileSync(path, 'utf8') : undefined);
  const output = touched
    .filter((path) => isInside(path, out))
    .map((path) => ({ path, before: textAt(resolve(directory, portableRelative(root, path))), after: textAt(path) }));
  const verdict = new Verdict(output.length > 0);
  const pieces = (await collecting([], () => piecesIn(output, out))) ?? [];

  // The edit of such a piece is in a pull request of its own, which this checkout lacks.
  const isElsewhere = ({ memory }: Piece) =>
    Boolean(memory?.told?.file) && repositoryTopOf(dirname(resolve(root, memory?.told?.file ?? ''))) !== top;
  const [claimed, elsewhere] = [new PieceSet(pieces), new PieceSet(pieces.filter(isElsewhere))];
  for (const { cluster, object } of uniqueBy(
    pieces.filter(isElsewhere),
    ({ cluster, object }) => `${cluster} ${idOf(object)}`,
  ))
    verdict.notes.push({
      where: `${cluster}: ${idOf(object)}`,
      message: 'is edited in another repository or branch, and was proved when that edit was written',
    });

  const baseline = await baselineIn(directory, project, job);
  const partIn: Inputs['partIn'] = (cluster) => ({
    restarts: false,
    share: {
      takes: (id, policy) =>
        !elsewhere.has(cluster, id) &&
        (!policy || claimed.has(cluster, id, policy) || !baseline.outstanding.has(cluster, id, policy)),
      has: (id, policy) => claimed.has(cluster, id, policy),
    },
  });
  const errors: Problem[] = [];
  const synthesis = await collecting(errors, async () =>
    synthesize({ ...(await openInputs({ ...job.options, base: commit })), partIn }),
  );
  verdict.addProblems([...errors, ...(synthesis?.problems ?? [])], baseline.faults);

  if (synthesis) {
    const isTouched = new Set(touched);
    const stale = synthesis.changes.filter(changesText).map(({ path }) => path);
    const own = stale.filter((path) => isTouched.has(path) || !baseline.stale.has(portableRelative(root, path)));
    verdict.failures.push(
      ...staleProblems(
        own.map((path) => project.nameOf(path)),
        commit,
      ),
    );
    verdict.addFailures(downgradeProblems(synthesis.downgrades), baseline.faults);
    for (const { name, steps } of synthesis.plan.clusters.filter(({ wave }) => wave?.isOverfull))
      verdict.failures.push(...steps.map((message) => ({ where: name, message })));
  }
  const behind = [...baseline.stale].filter((file) => !touched.includes(resolve(root, file)));
  if (behind.length > 0)
    verdict.notes.push({
      where: 'base',
      message: `its output is behind in ${count(behind.length, 'file')}, such as ${behind[0]}; trueup propose sees to that`,
    });
  await verify(verdict, directory, { claimed, elsewhere }, job);

  const plan = effectIn(synthesis?.plan ?? NO_PLAN, baseline, claimed);
  return { plan, failures: verdict.failures, problems: verdict.problems, notes: verdict.notes };
}

const NO_PLAN: Plan = { clusters: [], warnings: [], policies: [], failed: [], rollouts: [] };

function staleProblems(files: readonly string[], commit: string): Problem[] {
  if (files.length === 0) return [];
  const message = `is stale in ${someNames(files, MAX_LISTED)}. Run trueup synth --no-restarts --base ${commit.slice(0, 12)} and commit the result; on a branch of trueup's, wait for its next run`;
  return [{ where: 'The output', message }];
}

/** The base is verified only if something fails, to learn whose failure that is. */
async function verify(
  verdict: Verdict,
  base: string,
  { claimed, elsewhere }: Record<'claimed' | 'elsewhere', PieceSet>,
  job: CiJob,
): Promise<void> {
  const live = await clustersIn(job, 'TRUEUP_VERIFY_KUBECONFIG');
  if (!live)
    return job.options.onWarning?.({
      where: 'TRUEUP_VERIFY_KUBECONFIG',
      message: 'is not set, so no cluster was asked for a dry run',
    });
  const verifyIn = async (directory: string | undefined) => {
    const problems: Problem[] = [];
    const result = await collecting(problems, () => verifyOutput({ ...job.options, ...live, directory }));
    const listed = (list: 'failures' | 'skipped') =>
      (result?.verifications ?? []).flatMap(({ cluster, [list]: entries }) =>
        entries
          .filter(({ subject }) => !elsewhere.has(cluster, subject))
          .map(({ subject, message }) => ({
            where: `${cluster}: ${subject}`,
            message,
            isClaimed: claimed.has(cluster, subject),
          })),
      );
    return {
      problems: [...problems, ...(result?.problems ?? [])],
      failures: listed('failures'),
      skipped: listed('skipped'),
    };
  };

  const own = await verifyIn(job.options.directory);
  const old = own.problems.length + own.failures.length > 0 ? await verifyIn(base) : own;
  const onBase = new Set([...old.problems, ...old.failures.filter(({ isClaimed }) => !isClaimed)].map(formatProblem));
  const plain = ({ where, message }: Problem) => ({ where, message });
  verdict.addProblems(own.problems, onBase);
  verdict.addFailures(own.failures.map(plain), onBase);
  verdict.notes.push(
    ...own.skipped
      .filter(({ isClaimed }) => isClaimed)
      .map(({ where, message }) => ({ where, message: `not proved: ${message}` })),
  );
}

/** A fork's job has no token, or one that cannot write, and its verdict counts all the same. */
async function post(
  view: CheckView,
  project: Project,
  located: LocatedForge | undefined,
  { options, secrets }: CiJob,
): Promise<void> {
  const text = checkAsMarkdown(view);
  const summary = options.env.GITHUB_STEP_SUMMARY;
  if (summary) appendFileSync(summary, text);
  const token = secrets.TRUEUP_COMMENT_TOKEN ?? secrets.TRUEUP_TOKEN;
  if (!located || !token) return;

  const problems: Problem[] = [];
  await collecting(problems, async () => {
    const forge = await located.kind.connect(located.address, token);
    const number = located.request.number ?? (await numberOf(forge, located.request, project.top));
    if (number !== undefined) await keepComment(forge, number, 'plan', text);
  });
  for (const { where, message } of problems)
    options.onWarning?.({ where, message: `the result is not posted: ${message}` });
}

/** A job that runs for a push knows only its branch. A merge queue's has none, and posts nothing. */
async function numberOf(forge: Forge, request: CheckedRequest, top: string): Promise<number | undefined> {
  const branch = request.branch ?? askGit(top, 'branch', '--show-current')[0];
  const base = request.baseBranch ?? defaultBranchesOf(top)[0];
  if (!branch || !base || request.baseCommit) return undefined;
  return (await forge.openPullRequests(base)).find((one) => one.branch === branch)?.number;
}
