import { deepStrictEqual, ok } from 'node:assert';
import { DEDICATED } from '../../../support/policies.ts';
import { listOf } from '../../../support/project.ts';
import { buildAll, factsOf } from './builds.ts';
import { estateFiles, isDeployed, SOURCES } from './estate.ts';
import { POLICIES } from './histories.ts';
import { editAsOwner, MOVED_AGENT } from './owners.ts';
import {
  changesBetween,
  checkEdits,
  checkNothingMissing,
  checkNothingMore,
  checkOutput,
  checkPace,
  checkWaves,
} from './promises.ts';

const EXPORT = '.export.json';
const FROM_EXPORT = [`--state=${EXPORT}`, '--cluster=prod'];
const STAGES = [{ name: 'staging', match: { names: ['*-staging'] } }, { name: 'prod' }];
const APP_FOLDERS = ['plain', 'kustomize', 'chart', 'values', 'releases'];
const ROUNDS_TO_SETTLE = 10;

const appFilesOf = (project) => Object.assign({}, ...APP_FOLDERS.map((folder) => project.files(folder)));

/**
 * Plays one history in a Git repository, against a controller that is a model or real, and checks the promises as it
 * goes. `untouched` is a second repository, which gets only the owners' edits.
 */
export class GitSimulation {
  states = [];
  /** By branch, what its pull request would change. */
  pullRequests = new Map();
  /** Every version of every policy that there has been. */
  written = new Set();
  undone = [];
  hasOwnersEdit = false;
  hasRevert = false;

  constructor({ project, untouched, controller, namespace, history }) {
    Object.assign(this, { project, untouched, controller, namespace, history });
  }

  /** Gives what could be seen in the cluster after each step. */
  async run() {
    await this.start();
    const trace = [];
    for (const step of this.history.steps) {
      await this[step.type](step);
      trace.push(this.observe());
    }
    await this.checkSettles();
    trace.push(this.observe());
    await this.checkUndoable();
    return [...trace, this.observe()];
  }

  async start() {
    const { project, history, namespace } = this;
    const files = estateFiles(namespace, history.layout);
    const rollout = { stages: history.hasStages ? STAGES : undefined, maxWorkloads: history.maxWorkloads };
    const { isFlux } = history.layout;
    const gitops = { controller: isFlux ? 'flux' : 'argocd', repoURL: project.repoURL, revision: 'main' };
    this.untouched.write(files);
    project.write({
      ...files,
      '.gitignore': `${EXPORT}\nsnapshots\n.cache\n.kube\n`,
      'trueup.yaml': { gitops, rollout },
    });
    this.changePolicies(history);
    await this.controller.deploy(project, namespace, isFlux);
    await this.sync({ becomesReady: true });
  }

  observe() {
    const objects = this.controller.objects().filter(isDeployed);
    return Object.fromEntries(objects.map(factsOf));
  }

  stateFor(isStale) {
    if (!isStale || this.states.length === 0) this.states.push(this.controller.objects());
    return this.states.at(-1);
  }

  /** One run of trueup in the working tree. Gives the plan, and what now builds differently. */
  async synthesize(state, { flags = [], undo, only } = {}) {
    const { project, history, undone } = this;
    const policies = this.policies.map((key) => POLICIES[key]);
    const before = buildAll(project);
    project.write({ [EXPORT]: listOf(state) });
    const takesSnapshot = history.takesSnapshots && policies.length > 0 && !undo;
    if (takesSnapshot) await project.succeed('snapshot', ...FROM_EXPORT);
    const all = [...(takesSnapshot ? [] : FROM_EXPORT), ...flags];
    const plan = await project.plan(...all, ...(undo ?? []).map((name) => `--undo=${name}`));
    const command = [...(undo ? ['undo', ...undo] : ['synth']), ...all];
    const printed = await project.succeed(...command);
    const after = buildAll(project);

    const run = { before, after, plan, policies, undone, state, history };
    checkEdits({ ...run, only, owners: buildAll(this.untouched) });
    checkPace({ ...run, mayRestart: !flags.includes('--no-restarts') });
    checkWaves({ ...run, othersHaveEdited: this.hasOwnersEdit || this.hasRevert });
    checkNothingMissing(run);
    checkOutput(project, [plan, printed]);
    project.git('add', '--all');
    await project.succeed(...command);
    const again = project.git('diff', '--word-diff', '--word-diff-regex=[^,]+', '--unified=0');
    ok(again === '', `the same input gives the same bytes:\n${again}`);
    return { plan, changes: changesBetween(before, after) };
  }

  /** Promise 4. */
  async checkSettles() {
    for (let round = 0; round < ROUNDS_TO_SETTLE; round++) {
      await this.sync({ becomesReady: true });
      const { plan } = await this.synthesize(this.stateFor(false));
      if (this.project.git('status', '--porcelain') === '') {
        deepStrictEqual(plan.changes, [], 'nothing is left to change');
        return;
      }
      this.project.commit();
    }
    ok(false, 'it settles');
  }

  /** With every policy undone, the apps build what their owners wrote, but for the Retain. */
  async checkUndoable() {
    const { project, untouched } = this;
    await this.takeBack([...this.written].map(({ policy }) => policy.name));
    await this.checkSettles();
    const left = changesBetween(buildAll(untouched), buildAll(project)).filter(({ field }) => field !== 'reclaim');
    // An undo leaves a field that someone has changed since, if only in part.
    const isChangedSince = ({ field, to }) => field === 'agent' && to?.startsWith(MOVED_AGENT);
    // A removed toleration returns, at the end of whatever list the owner has by then.
    const others = (keys) => keys.filter((key) => key !== DEDICATED.key).join();
    const isReturned = ({ field, from, to }) =>
      this.hasOwnersEdit && field === 'tolerations' && to.includes(DEDICATED.key) && others(from) === others(to);
    deepStrictEqual(
      left.filter((change) => !isChangedSince(change) && !isReturned(change)),
      [],
      'undo takes everything back',
    );
    if (this.hasOwnersEdit || this.history.hasStages || this.history.maxWorkloads) return;
    const [now, original] = [project, untouched].map(appFilesOf);
    for (const [file, text] of Object.entries(now))
      ok(text.replace('Retain', 'Delete') === original[file], `${file} has its old bytes back:\n${text}`);
  }

  async takeBack(names) {
    const { project } = this;
    this.changePolicies({ policies: this.policies.filter((key) => !names.includes(POLICIES[key].policy.name)) });
    const record = Object.values(project.files()).join();
    const undo = [...new Set(names)].filter((name) => record.includes(`"policy":"${name}"`));
    if (undo.length === 0) return;
    this.undone.push(...[...this.written].filter(({ policy }) => undo.includes(policy.name)));
    await this.synthesize(this.stateFor(false), { undo });
    this.commitCorrection();
  }

  commitCorrection() {
    this.correction = this.project.commit();
  }

  // The steps of a history.

  changePolicies({ policies }) {
    this.policies = policies;
    for (const key of policies) this.written.add(POLICIES[key]);
    this.project.write({ 'policies/policies.yaml': policies.map((key) => POLICIES[key].policy) }).commit();
  }

  async correct({ isStale, syncs }) {
    const before = this.observe();
    const { plan } = await this.synthesize(this.stateFor(isStale));
    this.commitCorrection();
    if (!syncs) return;
    await this.sync({ becomesReady: true });
    if (!isStale) checkNothingMore({ plan, before, after: this.observe() });
  }

  async open({ branch, isStale, index }) {
    const { project, policies } = this;
    if (policies.length === 0) return;
    const only = branch === 'only' ? POLICIES[policies[index % policies.length]].policy.name : undefined;
    const flags = { quiet: ['--no-restarts'], restarts: [], only: [`--only=${only}`] }[branch];
    project.git('checkout', '-B', branch);
    const { changes } = await this.synthesize(this.stateFor(isStale), { flags, only });
    project.commit();
    project.git('checkout', 'main');
    this.pullRequests.set(branch, changes);
  }

  /** A pull request changes only what it showed, however much has been merged since it was opened. */
  merge({ index }) {
    const { project, pullRequests } = this;
    const [branch, shown] = [...pullRequests][index % pullRequests.size] ?? [];
    if (!pullRequests.delete(branch)) return;
    const before = buildAll(project);
    try {
      project.git('merge', '--no-ff', '--no-edit', branch);
    } catch (error) {
      ok(error.stdout.includes('CONFLICT'), error.stderr);
      return void project.git('merge', '--abort');
    }
    const after = buildAll(project);
    if (this.hasOwnersEdit) return;
    deepStrictEqual([...after.keys()], [...before.keys()], 'every app builds after the merge');
    for (const { name, field } of changesBetween(before, after))
      ok(
        shown.some((change) => change.name === name && change.field === field),
        `${name}: ${field} was in the pull request`,
      );
  }

  async sync({ only = '', becomesReady }) {
    const { controller } = this;
    await controller.sync(
      this.project,
      Object.keys(SOURCES).filter((name) => name.endsWith(only)),
    );
    if (becomesReady) await controller.rollOut();
  }

  editAsOwner(step) {
    this.hasOwnersEdit ||= step.edit !== 'comment';
    editAsOwner(this.untouched, step);
    editAsOwner(this.project, step).commit();
  }

  async changeByHand({ index }) {
    const names = Object.keys(this.observe()).filter((name) => name !== 'volume');
    this.controller.setImage(names.sort()[index % names.length], 'postgres:17.2');
    await this.controller.rollOut();
  }

  undo({ index }) {
    const written = [...this.written];
    return this.takeBack([written[index % written.length].policy.name]);
  }

  /** Of the last correction, straight to the main branch. */
  revert() {
    const { project, correction } = this;
    if (correction !== project.git('rev-parse', 'HEAD')) return;
    this.hasRevert = true;
    project.git('revert', '--no-commit', correction);
    project.commit();
  }

  /** Promise 9. */
  async runWithoutWorkloads() {
    const { project } = this;
    const workloads = () => [...buildAll(project)].filter(([name]) => name !== 'volume');
    const before = workloads();
    project.write({ [EXPORT]: listOf(this.controller.objects().filter(({ kind }) => kind !== 'StatefulSet')) });
    await project.synth(...FROM_EXPORT);
    deepStrictEqual(workloads(), before, 'unknown workloads are left alone');
    this.commitCorrection();
  }

  /** Promise 10. */
  async runOnBrokenState() {
    const { project } = this;
    project.write({ [EXPORT]: JSON.stringify(listOf(this.controller.objects())).slice(0, -100) });
    deepStrictEqual((await project.trueup('synth', ...FROM_EXPORT)).code, 2);
    deepStrictEqual(project.git('status', '--porcelain'), '', 'a failed run writes nothing');
  }
}
