import { expect, it } from 'vitest';
import { equal } from '../../../../../src/core/base/json.js';
import { getField } from '../../../../../src/core/kube/field-path.js';
import { parsePattern, placesOf } from '../../../../../src/core/kube/path-pattern.js';
import { GROW, onWorkloads } from '../cases/common.ts';
import { replacedBetween, Trial } from './trial.ts';

export function valueAt(object, path) {
  return getField(object, placesOf(object, parsePattern(path))[0]);
}

/** A test that is given a trial of its own. Operators mostly wait, so these run side by side. */
export function itTries(lab, subject, name, test) {
  it.concurrent(name, async ({ onTestFinished }) => {
    const trial = new Trial(lab, subject);
    onTestFinished(() => trial.stop());
    await test(trial);
  });
}

export function resourceOf({ resource }, { spec, metadata } = {}) {
  return { ...resource, metadata, spec: { ...resource.spec, ...spec } };
}

/** `path` is taken out of the main container, whose limit of 4 CPUs would then give way to `fallback`. */
export function tryDefaultLimit(lab, subject, path, fallback) {
  itTries(lab, subject, 'puts its default in place of a limit, so the removal is held', async (trial) => {
    const limitsIn = ({ pods }) => pods.map(({ spec }) => spec.containers[0].resources.limits.cpu);
    await trial.start(resourceOf(subject, { spec: { resources: { limits: { cpu: '4' } } } }), 2, true);
    const message = expect.stringContaining('default of its own');
    const held = { changes: [], held: [{ reason: 'operator-owned', message }] };
    expect(await trial.plan(onWorkloads({ remove: [`spec.template.spec.${path}`] }))).toMatchObject(held);

    await trial.api.patch(trial.resource, { spec: { resources: null } });
    await trial.rest((state) => expect(limitsIn(state)).toEqual([fallback, fallback]));
    expect(await trial.plan()).toMatchObject(held);
  });
}

/** Sets fields of the pods that the resource lacks, and undoes that, which must restart each pod just once. */
export function tryUndo(lab, subject, fields) {
  for (const inGit of [false, true])
    itTries(lab, subject, `${subject.resource.kind}: undoes ${inGit ? 'an edit' : 'an overlay'}`, async (trial) => {
      const first = await trial.start(resourceOf(subject), 2, inGit);
      const set = Object.entries(fields).map(([path, value]) => [`spec.template.${path}`, value]);
      await trial.plan(onWorkloads({ set: Object.fromEntries(set) }));
      await trial.deliver();
      const changed = await trial.rest((state) => expect(seenIn(state, { pods: fields })).toEqual(fields));

      await trial.plan();
      const plan = await trial.project.policies().plan('--undo=policy-0');
      expect(plan).toMatchObject({ changes: [{ restarts: 2 }], held: [] });
      await trial.deliver(['undo', 'policy-0']);
      const [seen, old] = [(state) => seenIn(state, { pods: fields }), seenIn(first, { pods: fields })];
      expect(replacedBetween(changed, await trial.rest((state) => expect(seen(state)).toEqual(old)))).toBe(2);
      expect(await trial.plan()).toMatchObject({ changes: [], held: [] });
    });
}

/** Someone has grown one claim beyond what a policy asks of the others. */
export function tryLargerClaim(lab, subject, specWith) {
  itTries(lab, subject, 'is not asked to shrink a claim, and the advice works', async (trial) => {
    const { claims } = await trial.start(resourceOf(subject), 2);
    const sizesIn = (state) => state.claims.map(({ status }) => status.capacity.storage);
    await trial.api.patch(claims[0], { spec: { resources: { requests: { storage: '30Gi' } } } });
    await trial.rest((state) => expect(sizesIn(state)).toEqual(['30Gi', '10Gi']));
    const message = expect.stringContaining(`${claims[0].metadata.name} has 30Gi`);
    expect(await trial.plan(GROW)).toMatchObject({ changes: [], held: [{ reason: 'immutable', message }] });

    await trial.api.patch(trial.resource, { spec: specWith('30Gi') });
    await trial.rest((state) => expect(sizesIn(state)).toEqual(['30Gi', '30Gi']));
    expect(await trial.plan()).toMatchObject({ changes: [], held: [], findings: [] });
  });
}

/** Takes each case of a subject through trueup and the operator. `cases/common.ts` says what a case has. */
export function tryCases(lab, subject) {
  for (const one of subject.cases)
    itTries(lab, subject, `${subject.resource.kind}: ${one.name}`, async (trial) => {
      const { podCount = 2, restarts = 2, writes = [], stays = false } = one;
      const first = await trial.start(resourceOf(subject, one), podCount, one.inGit);
      if (one.earlier) await trial.api.patch(trial.resource, one.earlier.patch);
      const before = one.earlier
        ? await trial.rest((state) => expect(replacedBetween(first, state)).toBe(one.earlier.restarts))
        : first;
      const plan = await trial.plan(one.policy);
      expect(plan).toMatchObject({ held: [], findings: [], notEvaluated: [], waiting: [] });
      await trial.deliver();

      const expected = one.claims ?? one.pods;
      const after = await trial.rest((state) =>
        expect(seenIn(state, one)).toEqual(stays ? seenIn(before, one) : expected),
      );
      expect(seenIn(before, one)).not.toEqual(expected);
      for (const path of [writes].flat())
        expect(valueAt(after.resource.spec, path), path).not.toEqual(valueAt(before.resource.spec, path));
      const planned = plan.changes.reduce((sum, change) => sum + change.restarts, 0);
      expect({ planned, replaced: replacedBetween(before, after) }).toEqual({ planned: restarts, replaced: restarts });
      expect(plan.changes.filter(({ mayRestart }) => mayRestart)).toEqual([]);
      if (one.note) expect(plan.changes[0].notes).toContainEqual(expect.stringMatching(one.note));

      const findings =
        (stays && !one.isTemplateOnly) || one.isPartial ? [{ message: expect.stringContaining('still differ') }] : [];
      expect(await trial.plan()).toMatchObject({ changes: [], held: [], findings, wave: { inFlight: [] } });
    });
}

/** An overlay's undo leaves `nodeAffinity: {}`, which asks nothing of a node. */
const withoutHollow = (value) => (equal(value, {}) ? undefined : value);

/** What a case looks at: the size of each claim, or fields of the pods, which have to agree. */
function seenIn(state, { claims, pods, among = /./ }) {
  if (claims)
    return Object.fromEntries(state.claims.map(({ metadata, status }) => [metadata.name, status.capacity.storage]));
  const watched = state.pods.filter(({ metadata }) => among.test(metadata.name));
  const seen = watched.map((pod) => {
    // Admission gives every pod two of these.
    const tolerations = pod.spec.tolerations.filter(({ tolerationSeconds }) => tolerationSeconds !== 300);
    const own = { ...pod, spec: { ...pod.spec, tolerations } };
    return Object.fromEntries(Object.keys(pods).map((path) => [path, withoutHollow(valueAt(own, path))]));
  });
  for (const other of seen) expect(other).toEqual(seen[0]);
  return seen[0];
}
