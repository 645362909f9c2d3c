import { basename } from 'node:path';
import { sortBy, uniqueBy } from '../../core/base/collections.js';
import type { Problem } from '../../core/base/problems.js';
import { collecting, formatProblem, InputError } from '../../core/base/problems.js';
import type { Overview } from '../../core/plan/overview.js';
import { closeTwins } from '../forges/twins.js';
import { clusterNameOf } from '../project/clusters/providers.js';
import { openInputs } from '../project/inputs.js';
import { Project } from '../project/project.js';
import { saveSnapshots } from '../project/runs/save-snapshots.js';
import { copyOfSnapshots, expectCommitted } from './checkout.js';
import { Clerk } from './clerk.js';
import { Courier } from './courier.js';
import { Dashboard } from './dashboard.js';
import { Overtaken } from './destination.js';
import { destinationsOf } from './destinations.js';
import type { CiJob, JobOptions } from './job.js';
import { clustersIn, inJob } from './job.js';
import { OpenParcel } from './open-parcel.js';
import { Round } from './round.js';
import { Split } from './split.js';
import { wantedBy } from './wanted.js';

export interface ProposeOptions extends JobOptions {
  /** Tells what it would do, and changes nothing. Without a token, it tells that as if no pull request were open. */
  readonly dryRun?: boolean;
  onStep?(line: string): void;
}

export interface ProposeResult {
  /** Undefined if the run has stopped early. */
  readonly overview?: Overview;
  /** How many things it has changed on the forge, or would have. */
  readonly steps: number;
  readonly problems: readonly Problem[];
}

/**
 * What `trueup propose` does. It writes nothing in the checkout.
 * @throws InputError
 */
export function propose({ dryRun = false, onStep = () => {}, ...options }: ProposeOptions): Promise<ProposeResult> {
  return inJob(options, async (job) => {
    if (!job.secrets.TRUEUP_TOKEN) {
      const problem = (message: string) => ({ where: 'TRUEUP_TOKEN', message: `is not set${message}` });
      if (!dryRun)
        throw new InputError(problem('; it needs a token that may push branches, and write pull requests and issues'));
      options.onWarning?.(problem(', so this run cannot see the pull requests that are open'));
    }
    const clerk = new Clerk(dryRun, onStep);
    const problems: Problem[] = [];
    try {
      const overview = await proposeAll(job, clerk, problems);
      return { overview, steps: clerk.done, problems };
    } catch (error) {
      if (error instanceof InputError) throw new InputError([...problems, ...error.problems]);
      if (!(error instanceof Overtaken)) throw error;
      onStep(`${error.message} Stopped; the next run goes on from there.`);
      return { steps: clerk.done, problems };
    }
  });
}

async function proposeAll(job: CiJob, clerk: Clerk, problems: Problem[]): Promise<Overview | undefined> {
  const checkout = await Project.open(job.options);
  const split = new Split(checkout.settings);
  const destinations = await destinationsOf(checkout, job);
  if (split.by === 'owner' && !destinations.all.some(({ parts }) => parts.owners()))
    throw new InputError({
      where: 'trueup.yaml',
      message: 'pullRequests.splitBy is owner, but there is no CODEOWNERS file where this forge looks for one',
    });

  const { snapshots, unread } = await takeSnapshots(checkout, job, problems);
  for (const destination of destinations.all)
    for (const twins of await destination.load(split))
      await clerk.does('close', `a twin of ${twins[0]?.url}`, () => closeTwins(destination.parts.forge, twins));
  const inputs = await openInputs({ ...job.options, snapshots });
  const { project } = inputs;
  const open = new Map(
    destinations.openBranches.map((branch) => [
      branch,
      new OpenParcel(branch, destinations.requestsOf(branch), destinations, project.out),
    ]),
  );

  const wanted = await wantedBy(
    inputs,
    [...open.values()].flatMap(({ recorded }) => recorded),
  );
  problems.push(...wanted.problems);
  for (const warning of wanted.plan.warnings) job.options.onWarning?.(warning);
  if (!clerk.isDryRun) expectCommitted(project, destinations, wanted.changes);

  const unsure = [...unread, ...wanted.plan.failed];
  const courier = new Courier({ project, destinations, wanted, clerk, unsure });
  await courier.expectSameBases(destinations.all);

  const hasDashboard = project.settings.pullRequests?.dashboard ?? true;
  const dashboard = hasDashboard ? new Dashboard(destinations.home.parts.forge, split.prefix, clerk) : undefined;
  const round = new Round({
    split,
    destinations,
    wanted,
    open,
    courier,
    declined: async () => (await dashboard?.declined()) ?? {},
  });
  const delayed = await round.run();
  problems.push(...uniqueBy(round.problems, formatProblem));
  if (round.problems.length > 0) return undefined;

  const parcels = sortBy(round.views.values(), ({ branch }) => branch);
  const overview = { plan: wanted.plan, parcels, delayed, unread };
  await collecting(problems, () => dashboard?.write(overview, round.declined));
  return overview;
}

/** With `TRUEUP_KUBECONFIG`, saves a new snapshot of each cluster outside the checkout. One that fails keeps its old one. */
async function takeSnapshots(checkout: Project, job: CiJob, problems: Problem[]) {
  const live = await clustersIn(job, 'TRUEUP_KUBECONFIG');
  if (!live) return { snapshots: undefined, unread: [] };
  const snapshots = copyOfSnapshots(checkout, job);
  const { saved, problems: failures } = await saveSnapshots({ ...job.options, ...live, snapshots });
  problems.push(...failures);
  const names = (live.context ?? []).map(clusterNameOf);
  return { snapshots, unread: names.filter((name) => !saved.some(({ folder }) => basename(folder) === name)) };
}
