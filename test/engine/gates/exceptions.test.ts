import { expect, it, onTestFinished, vi } from 'vitest';
import { database } from '../../../src/engine/testing/index.js';
import { agent, CONTAINERS, namesOf, retain } from '../../support/policies.ts';
import { newProject } from '../../support/project.ts';

const projectWith = (...exceptions) =>
  newProject({ 'trueup.yaml': { exceptions } })
    .state(database('legacy', { replicas: 1, containers: CONTAINERS }))
    .policies(agent(), retain());

it.each([
  ['2027-03-31T23:59:59Z', ['legacy'], []],
  ['2027-04-01T00:00:00Z', [], [expect.stringContaining('expired on 2027-03-31')]],
])('holds through its last day in UTC: at %s', async (now, excepted, warnings) => {
  vi.setSystemTime(now);
  onTestFinished(() => void vi.useRealTimers());
  const { stdout } = await projectWith({
    policy: 'agent',
    match: { names: ['legacy'] },
    reason: 'vendor pin',
    until: '2027-03-31',
  }).succeed('plan', '--format', 'json');
  const plan = JSON.parse(stdout);
  expect(namesOf(plan.clusters[0].excepted)).toEqual(excepted);
  expect(plan.warnings.map(({ message }) => message).filter((message) => message.includes('exception'))).toEqual(
    warnings,
  );
});

it("covers the volume of a claim that it names, and no other policy's change", async () => {
  const plan = await projectWith({
    policy: 'retain',
    match: { names: ['data-legacy-*'] },
    reason: 'scratch data',
  }).plan();
  expect([namesOf(plan.excepted), namesOf(plan.changes)]).toEqual([['pv-default-data-legacy-0'], ['legacy']]);
});

it('reports expired and unused ones alike in every command', async () => {
  const project = projectWith(
    { policy: 'agent', reason: 'old', until: '2020-01-01' },
    { policy: 'agent', match: { names: ['absent'] }, reason: 'idle' },
    { policy: 'agent-pin', reason: 'left over' },
  );
  for (const command of [
    ['plan'],
    ['plan', '--format', 'sarif'],
    ['synth'],
    ['synth', '--check'],
    ['explain', 'sts/default/legacy'],
  ]) {
    expect((await project.succeed(...command)).stderr.match(/.*exception from.*/g)).toEqual([
      'warning: trueup.yaml:2: the exception from agent (old) expired on 2020-01-01, so the policy applies again; extend or remove it',
      'warning: trueup.yaml:5: the exception from agent (idle) is unused, since it keeps nothing from being corrected; remove it',
      'warning: trueup.yaml:10: the exception from agent-pin (left over) is unused, since no policy has that name; the nearest known one is "agent"',
    ]);
  }
});

it.each(['AGENT', 'agnet', 'agents', 'a_gent'])('refuses to run if it misspells a policy as %s', async (policy) => {
  const project = projectWith({ policy, reason: 'vendor pin' });
  for (const command of ['plan', 'synth'])
    expect(await project.trueup(command)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/trueup.yaml:2: the exception from .* write "agent"/),
    });
  expect(project.files()).toEqual({});
});

it('may name a deleted policy whose successor has nearly its name, or have expired', async () => {
  const project = projectWith().policies(agent('2.0', { name: 'agent-2' }));
  await project.synth();
  const exceptions = [
    { policy: 'agent-2', reason: 'for its undo' },
    { policy: 'AGENT-3', reason: 'over', until: '2020-01-01' },
  ];
  project.write({ 'trueup.yaml': { exceptions } }).policies(agent('3.0', { name: 'agent-3' }));
  expect(namesOf((await project.plan()).changes)).toEqual(['legacy']);
});

it('refuses to run if it goes by Namespaces that the state lacks', async () => {
  const result = await projectWith({ policy: 'agent', match: { namespaceLabels: 'frozen' }, reason: 'freeze' }).trueup(
    'synth',
  );
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('the state has no Namespaces') });
});
