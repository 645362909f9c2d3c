import { describe, expect, it } from 'vitest';
import { InputError, rehearse } from '../../src/index.js';
import { budget, deployment, node, nodes, plain, pod, statefulSet, ZONE } from '../rehearsal/estate.ts';
import { listOf, newProject } from '../support/project.ts';

const NODES = [node('a1', { labels: { pool: 'old' } }), ...nodes('a2', 'b1')];
const WEB = [deployment('web', ['a1', 'b1']), budget('web', { maxUnavailable: 1 })];
const ALONE = deployment('alone', ['a1']);
const STUCK = [statefulSet('db', ['a1'], { disks: ZONE }), budget('db', { minAvailable: 1 })];

const projectWith = (...objects) => newProject().state(plain([NODES, objects]));
const jsonOf = async (project, ...args) =>
  JSON.parse((await project.succeed('rehearse', ...args, '--format', 'json')).stdout);
const firstOf = async (project, ...args) => (await jsonOf(project, ...args)).clusters[0];
const goingIn = ({ nodes }) => nodes.filter(({ outcome }) => outcome !== 'stays').map(({ name }) => name);

describe('trueup rehearse', () => {
  it('needs nothing but a state, and writes nothing', async () => {
    const project = newProject();
    const state = Buffer.from(JSON.stringify(listOf(plain([NODES, WEB]))));
    const { stdout, stderr } = await project.succeed('rehearse', 'drain', 'a1', '--state', '-', state);
    expect(stdout).toMatch(/^default: SAFE to drain node a1\n1 pod has to leave: 1 moves\.\n/);
    expect([stderr, project.files('.')]).toEqual(['', {}]);
  });

  it('gives the scenario in JSON, and the same keys for every pod', async () => {
    const { scenario, clusters } = await jsonOf(projectWith(WEB, STUCK), 'drain', 'a1');
    expect(scenario).toEqual({ type: 'drain', nodes: ['a1'] });
    expect(clusters[0].pods).toMatchObject([
      { pod: 'data/db-0', node: 'a1', outcome: 'blocked', cause: expect.any(String), fix: expect.any(String) },
      { pod: 'data/web-0', node: 'a1', outcome: 'moves', cause: null, fix: null },
    ]);
  });

  it.each([
    ['drain a1 node/b1', ['a1', 'b1']],
    ['drain --selector pool=old', ['a1']],
    ['upgrade', ['a1', 'a2', 'b1']],
    ['upgrade -l pool!=old --surge 0', ['a2', 'b1']],
    ['outage b1', ['b1']],
    ['outage --zone a', ['a1', 'a2']],
  ])('%s takes the nodes %j', async (line, going) => {
    expect(goingIn(await firstOf(projectWith(WEB), ...line.split(' ')))).toEqual(going);
  });

  it('plays an upgrade with the surge that is given', async () => {
    const project = newProject().state(plain([nodes('a1'), deployment('web', ['a1', 'a1']), WEB[1]]));
    expect((await firstOf(project, 'upgrade')).verdict).toBe('safe');
    expect((await firstOf(project, 'upgrade', '--surge', '0')).verdict).toBe('unsafe');
  });

  it.each([
    ['drain a3', 'has no node a3; did you mean'],
    ['drain', 'rehearse drain: needs nodes'],
    ['outage', 'rehearse outage: needs nodes'],
    ['outage --zone c', 'has no node in the zone c'],
    ['drain --selector pool=new', 'has no node that fits'],
    ['upgrade --selector pool=(', '--selector: '],
    ['upgrade --surge -1', 'It takes a whole number'],
    ['upgrade --fail-on held', 'It takes unsafe, disruptive'],
    ['drain a3 --corrected', 'has no node a3'],
  ])('refuses %s', async (line, message) => {
    const result = await projectWith(WEB).trueup('rehearse', ...line.split(' '));
    expect(result).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
  });

  it.each([[''], ['--selector', ''], ['--selector', ' ']])(
    'takes no unset variable for all nodes: %j',
    async (...args) => {
      expect((await projectWith(WEB).trueup('rehearse', 'upgrade', ...args)).code).toBe(2);
    },
  );

  it('says how to give it a state, and asks no cluster by itself', async () => {
    const { code, stderr } = await newProject().trueup('rehearse', 'upgrade');
    expect([code, stderr]).toEqual([2, expect.stringContaining('has no cluster. Pass --live')]);
  });

  it('refuses a second zone, and does not drop the first', async () => {
    const { code, stderr } = await projectWith(WEB).trueup('rehearse', 'outage', '--zone', 'a', '--zone', 'b');
    expect([code, stderr]).toEqual([2, expect.stringContaining('Give it once')]);
  });

  it('reports the other clusters of a fleet if one fails', async () => {
    const project = projectWith(WEB).write({ 'snapshots/test.json': listOf(plain([nodes('c1'), pod('p', 'c1')])) });
    const { code, stdout, stderr } = await project.trueup('rehearse', 'drain', 'a1', '--format', 'json');
    expect(JSON.parse(stdout)).toMatchObject({ clusters: [{ name: 'prod' }], failed: ['test'] });
    expect([code, stderr]).toEqual([2, expect.stringContaining('cluster test: has no node a1')]);
  });

  it("counts on the settings' nodePools", async () => {
    const project = projectWith(WEB, deployment('picky', ['a1'], { nodeSelector: { pool: 'old' } }));
    const fate = async (...args) => (await firstOf(project, 'drain', 'a1', ...args)).pods[0];
    expect(await fate()).toMatchObject({ pod: 'data/picky-0', outcome: 'stranded' });
    project.write({ 'trueup.yaml': { nodePools: [{ name: 'spare', labels: { pool: 'old' } }] } });
    expect(await fate()).toMatchObject({ outcome: 'moves', reason: 'new-node' });
    expect(await fate('--corrected')).toMatchObject({ outcome: 'moves', reason: 'new-node' });
  });

  it('knows an operator that the project describes, even without a policy', async () => {
    const project = projectWith(WEB, statefulSet('pg', ['a1', 'a2', 'b1'], { labels: { 'example.com/db': 'pg' } }));
    const harms = async (...args) => (await firstOf(project, 'outage', '--zone', 'a', ...args)).workloads;
    expect(await harms()).toEqual([]);
    project.write({
      'policies/operator.js': `import { defineOperator } from 'trueup';
        export default defineOperator({ name: 'example', kind: 'Db.example.com', components: [{
          at: 'spec', dataVolume: 'data', needsMajority: true,
          children: { kind: 'StatefulSet', labels: { 'example.com/db': '{name}' } } }] });`,
    });
    expect(await harms()).toMatchObject([{ harm: 'loses-majority', isDatabase: true }]);
    expect(await harms('--corrected')).toEqual(await harms());
  });
});

describe('--fail-on', () => {
  const codeOf = async (project, what) => (await project.trueup('rehearse', 'drain', 'a1', '--fail-on', what)).code;
  const WORDS = ['unsafe', 'disruptive', 'blocked', 'stranded', 'lost', 'loses-data', 'database-down', 'not-evaluated'];
  const failing = async (project) => {
    const codes = await Promise.all(WORDS.map((word) => codeOf(project, word)));
    return WORDS.filter((_, i) => codes[i] === 1);
  };

  it.each([
    ['a safe drain', [WEB], []],
    ['a short downtime', [WEB, ALONE], ['disruptive']],
    ['a blocked pod', [STUCK], ['unsafe', 'disruptive', 'blocked']],
    ['a pod without an owner', [WEB, pod('bare', 'a1')], ['unsafe', 'disruptive', 'lost']],
    [
      "a volume on the node's disk",
      [WEB, statefulSet('db', ['a1'], { disks: 'kubernetes.io/hostname' })],
      ['unsafe', 'disruptive', 'stranded', 'loses-data', 'database-down'],
    ],
    ['a state without pods', [], WORDS],
    ['a state without budgets', [WEB[0]], WORDS],
    ['a state without budgets that is unsafe anyway', [pod('bare', 'a1')], WORDS],
  ])('for %s', async (_, objects, words) => {
    expect(await failing(projectWith(objects))).toEqual(words);
  });
});

describe('--corrected', () => {
  const BUDGETS = { name: 'budgets', rule: 'disruptionBudget', maxUnavailable: 1 };
  const pair = () => projectWith(WEB, statefulSet('db', ['a1', 'a1'], { disks: ZONE }));

  it('counts the objects that the policies create', async () => {
    const project = pair().policies(BUDGETS);
    expect((await firstOf(project, 'drain', 'a1')).verdict).toBe('disruptive');
    const { stdout } = await project.succeed('rehearse', 'drain', 'a1', '--corrected');
    expect(stdout).toContain("prod: SAFE to drain node a1 with the policies' corrections");
    expect(project.files()).toEqual({});
  });

  it('counts their changes, and reads standard input once', async () => {
    const objects = [node('a1'), node('a2', { taints: [{ key: 'db', effect: 'NoSchedule' }] }), WEB[1]];
    const state = Buffer.from(JSON.stringify(listOf(plain([objects, statefulSet('db', ['a1'], { disks: ZONE })]))));
    const project = newProject().policies({
      name: 'tolerate',
      rule: 'tolerations',
      add: [{ key: 'db', operator: 'Exists' }],
    });
    const codeOf = async (...args) =>
      (await project.trueup('rehearse', 'drain', 'a1', '--fail-on', 'stranded', '--state', '-', ...args, state)).code;
    expect([await codeOf(), await codeOf('--corrected')]).toEqual([1, 0]);
  });

  it('says what the plan does not deliver', async () => {
    const project = pair().policies({ name: 'nowhere', rule: 'nodePool', nodeSelector: { pool: 'none' } });
    expect((await firstOf(project, 'drain', 'a1', '--corrected')).unchecked).toContainEqual(
      expect.stringMatching(/^The corrections leave out \d held changes?\./),
    );
  });
});

it('rehearse() gives what the command prints', async () => {
  const { directory } = projectWith(STUCK);
  const { rehearsal, problems } = await rehearse({ type: 'upgrade' }, { directory });
  expect([rehearsal.clusters[0].verdict, problems]).toEqual(['unsafe', []]);
  await expect(rehearse({ type: 'drain' }, { directory })).rejects.toThrow(InputError);
});
