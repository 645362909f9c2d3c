import { deepStrictEqual, ok } from 'node:assert';
import { isDeepStrictEqual } from 'node:util';
import { DEDICATED } from '../../../support/policies.ts';
import { PASSWORD } from '../histories.ts';
import { factsOf } from './builds.ts';
import { isDeployed } from './estate.ts';
import { selects } from './histories.ts';

const PATHS = {
  agent: 'spec.template.spec.containers[agent].image',
  tolerations: 'spec.template.spec.tolerations',
  priority: 'spec.template.spec.priorityClassName',
  team: 'metadata.labels.team',
  service: 'spec.serviceName',
  reclaim: 'spec.persistentVolumeReclaimPolicy',
};
const RESTARTING = ['agent', 'tolerations', 'priority'];

const nameOf = ({ object }) => (object.kind === 'PersistentVolume' ? 'volume' : object.name);
const liveIn = (state) => state.filter(isDeployed);
const isReady = ({ metadata, status }) =>
  status?.observedGeneration === metadata.generation && status.readyReplicas === 1 && status.updatedReplicas === 1;

/** The fields in which two builds differ, for the objects that both have. */
export function changesBetween(before, after) {
  return [...after].flatMap(([name, facts]) =>
    Object.keys({ ...facts, ...before.get(name) })
      .map((field) => ({ name, field, from: before.get(name)?.[field], to: facts[field] }))
      .filter(({ from, to }) => before.has(name) && !isDeepStrictEqual(from, to)),
  );
}

/** Promises 1, 2, 3, 5, 7 and 12: what one run has done to what the repository builds. */
export function checkEdits({ before, after, plan, policies, undone, owners, only }) {
  for (const name of before.keys()) ok(after.has(name), `${name} still builds`);
  for (const name of after.keys()) ok(owners.has(name), `${name} is no new object`);
  for (const { name, field, from, to } of changesBetween(before, after)) {
    const what = `${name}: ${field} from ${from} to ${to}`;
    const planned = plan.changes.filter((change) => nameOf(change) === name).flatMap(({ fields }) => fields);
    const isAbout = (one) => one.field === field && selects(one, name);
    const isUndo = undone.some(isAbout);
    const wanted = policies.filter((one) => isAbout(one) && (only ?? one.policy.name) === one.policy.name);
    // A patch or a Helm value of ours gives way to its source.
    const lost = field === 'tolerations' ? from.filter((key) => !to.includes(key)) : [];
    const isDropped = (key) => [DEDICATED.key, 'by-owner'].includes(key) && !owners.get(name).tolerations.includes(key);
    const isOwners =
      isDeepStrictEqual(to, owners.get(name)[field]) ||
      (field === 'tolerations' && (to.includes('by-owner') || lost.some(isDropped)));
    ok(
      planned.some(({ path }) => path === PATHS[field]),
      `${what} is in the plan`,
    );
    ok(isUndo || isOwners || wanted.some(({ wants }) => wants(to)), `${what} was asked for`);
    ok(field !== 'service', `${what} cannot be applied`);
    ok(field !== 'reclaim' || to === 'Retain', `${what} would delete data`);
    ok(field !== 'agent' || !from?.endsWith(':9.0'), `${what} undoes the owner's upgrade`);
    ok(to !== undefined || isUndo, `${what} is let go`);
    const isRemoved = (key) => isDropped(key) || wanted.some(({ policy }) => policy.remove?.[0].key === key);
    ok(
      lost.every((key) => isRemoved(key) || undone.some(({ policy }) => policy.name === `tolerate-${key}`)),
      `${what} loses a toleration`,
    );
  }
}

/** Promise 13. */
export function checkNothingMissing({ plan, policies, state }) {
  const listed = [...plan.changes, ...plan.held, ...plan.waiting, ...plan.excepted];
  for (const [name, facts] of liveIn(state).map(factsOf)) {
    for (const { policy, field, wants } of policies.filter(
      (one) => selects(one, name) && !one.wants(facts[one.field]),
    )) {
      // An unsynced edit is in the plan too, but is not the policy's wish if that has changed since.
      const isEarlier = (entry, to) => plan.changes.includes(entry) && field === 'agent' && !wants(to);
      const mentions = listed.filter(
        (entry) =>
          nameOf(entry) === name &&
          entry.fields.some(
            ({ path, policies, to }) =>
              path === PATHS[field] && policies.includes(policy.name) && !isEarlier(entry, to),
          ),
      );
      const all = JSON.stringify(listed.filter((entry) => nameOf(entry) === name));
      ok(mentions.length === 1, `the plan has ${policy.name} for ${name} once:\n${all}`);
    }
  }
}

/** Promise 14: whatever a merge has changed in the cluster, in an app that the plan edits, was in that plan. */
export function checkNothingMore({ plan, before, after }) {
  const appOf = (name) => (name === 'volume' || name.startsWith('plain') ? 'plain' : name);
  const edited = plan.changes.map((change) => appOf(nameOf(change)));
  const changes = changesBetween(...[before, after].map((facts) => new Map(Object.entries(facts))));
  for (const { name, field, from, to } of changes.filter((change) => edited.includes(appOf(change.name)))) {
    const told = [...plan.changes, ...plan.syncChanges].filter((one) => nameOf(one) === name);
    const isTold = ({ path }) => path === PATHS[field] || path.startsWith(`spec.template.spec.containers[${field}]`);
    ok(
      told.some(({ fields }) => fields.some(isTold)),
      `${name}: ${field} from ${from} to ${to} was in the plan:\n${JSON.stringify(told)}`,
    );
  }
}

/** Promises 6 and 8. `texts` are all that a run has printed, or written outside the apps. */
export function checkOutput(project, texts) {
  deepStrictEqual(project.manifests(), {}, 'no manifest fights an app');
  const written = ['manifests', 'snapshots'].map((folder) => project.files(folder));
  ok(!JSON.stringify([texts, written]).includes(PASSWORD), 'no secret leaves');
}

/** Stages and `--no-restarts`. */
export function checkPace({ before, after, policies, undone, state, history, mayRestart }) {
  const restarts = changesBetween(before, after).filter(({ field }) => RESTARTING.includes(field));
  if (!mayRestart) deepStrictEqual(restarts, [], 'nothing restarts');
  if (!history.hasStages) return;
  const staging = liveIn(state).filter(({ metadata }) => metadata.name.endsWith('-staging'));
  for (const { name, field, from, to } of restarts.filter((change) => change.name.endsWith('-prod'))) {
    const causes = policies.filter(
      (one) => one.field === field && selects(one, name) && one.wants(to) && !one.wants(from),
    );
    for (const cause of undone.some((one) => one.field === field) ? [] : causes) {
      const isDone = (object) => isReady(object) && cause.wants(factsOf(object)[1][field]);
      ok(
        staging.filter(({ metadata }) => selects(cause, metadata.name)).every(isDone),
        `${cause.policy.name} reaches ${name} only after staging`,
      );
    }
  }
}

/** A run restarts no more workloads of a stage than its wave has room for. Restarts that others cause take no place. */
export function checkWaves({ before, after, state, history: { maxWorkloads, hasStages }, othersHaveEdited }) {
  if (!maxWorkloads) return;
  const live = new Map(liveIn(state).map(factsOf));
  const restartedBy = (from, to) =>
    new Set(changesBetween(from, to).flatMap(({ name, field }) => (RESTARTING.includes(field) ? [name] : [])));
  const [earlier, edited, unsynced] = [restartedBy(live, before), restartedBy(before, after), restartedBy(live, after)];
  for (const stage of hasStages ? ['-staging', '-prod'] : ['']) {
    const due = [...unsynced].filter((name) => name.endsWith(stage));
    const admitted = due.filter((name) => edited.has(name) && !earlier.has(name));
    const wave = othersHaveEdited || admitted.length === 0 ? admitted : due;
    ok(wave.length <= maxWorkloads, `${wave} fit in one wave`);
  }
}
