import { describe, expect, it } from 'vitest';
import { KubectlError } from '../../src/cluster/state/live/kubectl.js';
import { boundClaim, database, statefulSet } from '../../src/engine/testing/index.js';
import { waitForClaims } from '../../src/index.js';
import { agent, CONTAINERS, retain, tolerate } from '../support/policies.ts';
import { listOf, newProject } from '../support/project.ts';
import { edited } from '../support/sync.ts';

it.each([[], ['init'], ['snapshot'], ['plan'], ['synth'], ['explain'], ['verify'], ['pvcs']])(
  '%s --help has examples',
  async (...command) => {
    expect((await newProject().succeed(...command, '--help')).stdout).toMatch(/Examples:\n {2}trueup /);
  },
);

it('prints its version', async () => {
  expect((await newProject().succeed('--version')).stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
});

it.each([
  ['changes', 1],
  ['held', 0],
  ['held,findings', 1],
  ['not-evaluated', 0],
  ['chnages', 2],
])('plan --fail-on %s exits %i', async (gate, code) => {
  const project = newProject().state(database('db')).policies(retain(), agent());
  expect((await project.trueup('plan', '--fail-on', gate)).code).toBe(code);
});

describe('explain', () => {
  const project = () =>
    newProject()
      .state(database('db', { replicas: 1, containers: CONTAINERS, podSpec: { hostname: 'kept' } }))
      .policies(agent(), retain({ match: { labels: 'tier=database' } }), tolerate(), {
        name: 'config',
        rule: 'configRollout',
      });
  const verdicts = async (id) =>
    (await project().succeed('explain', id)).stdout.match(/^ {2}[\w-]+: [a-z ]+: .*/gm).map((line) => line.trim());

  it("gives each policy's verdict, the owner, the route and the whole corrected object", async () => {
    expect(await verdicts('statefulset.apps/default/db')).toEqual([
      'agent: corrects: spec.template.spec.containers[agent].image',
      'retain: not selected: the policy selects PersistentVolumeClaim objects',
      'tolerate-maintenance: corrects: spec.template.spec.tolerations',
      'config: not evaluated: the state has no ConfigMaps',
    ]);
    expect((await project().succeed('explain', 'StatefulSet/default/db')).stdout).toMatch(
      /Owner: nothing else\n {2}Route: overlay[\s\S]*image: .*agent:2.0[\s\S]*hostname: kept/,
    );
  });

  it('says why an object was not corrected', async () => {
    expect(await verdicts('pv/pv-default-data-db-0')).toContain(
      'retain: not selected: its claim data-db-0: it does not fit match.labels',
    );
    expect(await verdicts('Pod/default/db-0')).toContain(
      'tolerate-maintenance: not selected: a controller owns the pod, and the policy does not say runningPods: true',
    );
  });

  it('suggests the object that was meant', async () => {
    expect(await project().trueup('explain', 'StatefulSet/default/bd')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('did you mean "StatefulSet/default/db"'),
    });
  });
});

describe('pvcs', () => {
  const claim = (name, phase = 'Bound', options = {}) => ({ ...boundClaim(name, options)[0], status: { phase } });
  const state = [
    statefulSet('db', { labels: { tier: 'database' } }),
    claim('data-db-0'),
    claim('data-db-1', 'Pending'),
    claim('data-db-0', 'Lost', { namespace: 'other' }),
  ];

  it.each([
    [[], 'PVCs: 3 out of 3 created, 1 bound, 1 pending, 1 lost', 0],
    [['-n', 'default'], 'PVCs: 2 out of 3 created, 1 bound, 1 pending, 0 lost', 0],
    [['-l', 'tier=database', '--fail-on', 'lost'], 'PVCs: 2 out of 3 created, 1 bound, 1 pending, 0 lost', 0],
    [['-n', 'default', '--fail-on', 'deleted'], 'PVCs: 2 out of 3 created, 1 bound, 1 pending, 0 lost', 1],
    [['--expected', '6', '--fail-on', 'lost'], 'PVCs: 3 out of 6 created, 1 bound, 1 pending, 1 lost', 1],
  ])('status %j', async (flags, line, code) => {
    const result = await newProject()
      .state(state)
      .trueup('pvcs', 'status', ...flags);
    expect([result.stdout.split('\n')[0], result.code]).toEqual([line, code]);
  });

  it.each([
    ['none are expected and one remains', [claim('left')], ['--expected', '0']],
    [
      'a leftover claim is bound in place of a pending one',
      [statefulSet('db', { replicas: 1 }), claim('data-db-0', 'Pending'), claim('data-db-1')],
      [],
    ],
  ])('status is not met if %s', async (_, objects, flags) => {
    const { stdout } = await newProject()
      .state(objects)
      .succeed('pvcs', 'status', '--format', 'json', ...flags);
    expect(JSON.parse(stdout).clusters[0].isMet).toBe(false);
  });

  it('diff lists each kind of change, in order', async () => {
    const before = ['recreated', 'rebound', 'phase', 'deleted', 'same'].map((name) => claim(name));
    const after = [
      edited(claim('recreated'), ({ metadata }) => Object.assign(metadata, { uid: 'new' })),
      edited(claim('rebound'), ({ spec }) => Object.assign(spec, { volumeName: 'other' })),
      claim('phase', 'Lost'),
      claim('same'),
      claim('same', 'Pending', { namespace: 'added' }),
    ];
    const project = newProject({ 'old.json': listOf(before), 'new.yaml': listOf(after) });
    const lines = [
      'added     added/same  Pending',
      'deleted   default/deleted  Bound',
      'phase     default/phase  Bound -> Lost',
      'rebound   default/rebound  Bound to pv-default-rebound -> Bound to other',
      'recreated default/recreated  Bound to pv-default-recreated -> Bound to pv-default-recreated',
      '',
    ];
    expect(await project.trueup('pvcs', 'diff', 'old.json', 'new.yaml')).toMatchObject({
      code: 0,
      stdout: lines.join('\n'),
    });
    expect(
      await project.trueup('pvcs', 'diff', 'old.json', 'new.yaml', '--ignore-phase', 'Pending', '--fail-on', 'lost'),
    ).toMatchObject({ code: 1, stdout: lines.slice(1).join('\n') });
  });

  it('takes a Terminating claim for deleted', async () => {
    const terminating = edited(claim('data'), ({ metadata }) =>
      Object.assign(metadata, { deletionTimestamp: '2026-02-01T00:00:00Z' }),
    );
    const project = newProject({ 'old.json': claim('data'), 'new.json': terminating });
    for (const command of [
      ['diff', 'old.json', 'new.json'],
      ['status', '--state', 'new.json'],
    ]) {
      expect(await project.trueup('pvcs', ...command, '--fail-on', 'deleted')).toMatchObject({
        code: 1,
        stdout: expect.stringContaining('Terminating'),
      });
    }
  });

  it('diff compares only the namespaces that both states list, and says so', async () => {
    const project = newProject({ 'raw.json': listOf(state) }).policies(retain({ match: { namespaces: ['default'] } }));
    await project.succeed('snapshot', '--state', 'raw.json');
    const { stderr } = await project.succeed('pvcs', 'diff', 'raw.json', 'snapshots/default', '--fail-on', 'deleted');
    expect(stderr).toBe('warning: the state: covers only some namespaces, so only these count: default\n');
  });

  it('expects the claims that are there if no StatefulSet is selected, and warns if there are none', async () => {
    const project = newProject().state(state, claim('alone', 'Bound', { labels: { app: 'pg' } }));
    expect((await project.succeed('pvcs', 'status', '-l', 'app=pg')).stdout).toContain('1 out of 1 created');
    expect((await project.succeed('pvcs', 'status', '-l', 'app=gp')).stderr).toContain('has no claims');
  });

  it('wait survives a passing error, but not a missing right', async () => {
    const stateWith = (phase) => ({ objects: [claim('data', phase)], listed: [{ kind: 'PersistentVolumeClaim' }] });
    const failing = (said) => () => Promise.reject(new KubectlError('context prod', said, 'list'));
    const reads = [
      failing('connection refused'),
      async () => stateWith('Pending'),
      failing('etcd leader changed'),
      async () => stateWith('Bound'),
    ];
    const seen = [];
    const options = {
      expected: 1,
      intervalSeconds: 0,
      onChange: ({ bound }) => seen.push(bound),
      onError: ({ said }) => seen.push(said),
    };
    expect((await waitForClaims(() => reads.shift()(), options)).isMet).toBe(true);
    expect(seen).toEqual(['connection refused', 0, 'etcd leader changed', 1]);
    await expect(waitForClaims(failing('Error from server (Forbidden)'), options)).rejects.toThrow('Forbidden');
  });
});
