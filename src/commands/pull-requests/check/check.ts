import { appendFileSync } from 'node:fs';
import type { Problem } from '../../../core/base/problems.js';
import { collecting } from '../../../core/base/problems.js';
import type { CheckView } from '../../../core/plan/overview.js';
import { defaultBranchesOf } from '../../../deliver/git/repository/checkout.js';
import { askGit, remoteUrlOf } from '../../../deliver/git/repository/git.js';
import { checkAsMarkdown } from '../../../output/reports/forge/check.js';
import type { CheckedRequest, Forge } from '../../forges/forge.js';
import type { LocatedForge } from '../../forges/locate.js';
import { locateForge } from '../../forges/locate.js';
import { Project } from '../../project/project.js';
import { keepComment } from '../comments.js';
import type { CiJob, JobOptions } from '../job.js';
import { inJob } from '../job.js';
import { baseOf } from './base.js';
import { checkOutMerged } from './copies.js';
import type { CheckResult } from './judge.js';
import { judge } from './judge.js';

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
    const { tip, start } = baseOf(project.top, base, located?.request ?? {}, project.settings.gitops?.revision);
    const result = await judgeMerge(project, tip, start, job);
    await post(result, project, located, job);
    return result;
  });
}

/** GitHub checks out the merge, but other forges the branch, which may be harmless only beside its old base. */
async function judgeMerge(project: Project, tip: string, start: string, job: CiJob): Promise<CheckResult> {
  if (tip === start) return judge(project, tip, job);
  const directory = checkOutMerged(project, tip, job);
  if (directory) return judge(await Project.open({ ...job.options, directory }, []), tip, job);
  const result = await judge(project, start, job);
  const message = 'conflicts with its base, so it was judged against the commit that it started from';
  return { ...result, notes: [{ where: 'The pull request', message }, ...result.notes] };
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
