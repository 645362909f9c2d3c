import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { SKETCHED_KINDS } from '../../src/cluster/sketches/kinds.js';
import { plain } from '../rehearsal/estate.ts';
import { BASE, db, neglected, web } from '../support/audit.ts';
import { exampleUnder } from '../support/docs.ts';
import { listOf, newProject } from '../support/project.ts';

const KINDS = [
  ...SKETCHED_KINDS,
  'Deployment',
  'StatefulSet',
  'DaemonSet',
  'CronJob',
  'HorizontalPodAutoscaler.autoscaling',
];
const GROUPS = {
  Deployment: 'apps',
  StatefulSet: 'apps',
  DaemonSet: 'apps',
  CronJob: 'batch',
  PodDisruptionBudget: 'policy',
  StorageClass: 'storage.k8s.io',
};

/** Empty lists, by which an export tells that a cluster has none of a kind. */
const EMPTY_LISTS = KINDS.map((written) => {
  const [kind, ...parts] = written.split('.');
  const group = parts.join('.') || GROUPS[kind];
  return { apiVersion: group ? `${group}/v1` : 'v1', kind: `${kind}List`, items: [] };
});

const projectOf = (objects, files) => newProject({ 'export.json': listOf(plain(objects), EMPTY_LISTS), ...files });
const FROM_EXPORT = ['--state', 'export.json', '--cluster', 'prod'];
const audit = (project, ...flags) => project.trueup('audit', ...FROM_EXPORT, ...flags);
const FILE = 'policies/recommended.yaml';

describe('the report', () => {
  it('is what the manual shows', async () => {
    const { code, stdout, stderr } = await audit(projectOf(neglected()));
    expect(stdout.trim()).toBe(exampleUnder('docs/audit.md', 'The report').trim());
    expect({ code, stderr }).toEqual({ code: 0, stderr: 'trueup audit --write saves these policies.\n' });
  });

  it('is two lines for a well-run cluster', async () => {
    const result = await audit(projectOf([BASE, db(), web()]), '--fail-on', 'other,not-evaluated');
    expect(result).toMatchObject({ code: 0, stdout: 'prod: No findings\n2 workloads checked.\n', stderr: '' });
  });

  it('is no longer for many like findings', async () => {
    const linesFor = async (amount) => {
      const many = Array.from({ length: amount }, (_, i) =>
        web(['a1'], { limits: null, container: { resources: {} } }, `web-${i}`),
      );
      return (await audit(projectOf([BASE, many]))).stdout.split('\n').length;
    };
    expect(await linesFor(60)).toBe(await linesFor(2));
  });

  it('gives no clean bill for what it could not see', async () => {
    const project = newProject({ 'export.json': listOf(plain(web())) });
    const { stdout, code } = await audit(project, '--fail-on', 'loses-data');
    expect(stdout).toMatch(/^prod: No findings in what could be seen\n.*\nNot all .*PersistentVolumes.* could be seen/);
    expect(code).toBe(1);
  });

  it('passes every gate without the Secrets, and says in one line what it skipped', async () => {
    const needy = web(undefined, { container: { envFrom: [{ secretRef: { name: 'login' } }] } });
    expect(await audit(projectOf([BASE, needy]), '--fail-on', 'other,not-evaluated')).toMatchObject({
      code: 0,
      stdout:
        'prod: No findings\n1 workload checked.\nSecrets were not listed, as is usual, so missing-secret was skipped.\n',
      stderr: '',
    });
  });

  it('keeps names as text in every format', async () => {
    const project = projectOf([BASE, web(['a1'], { limits: null }, '<b>[x](y)\u001b')]);
    const as = async (format) => (await audit(project, '--format', format)).stdout;
    expect(await as('text')).toContain('Deployment/data/<b>[x](y)\\u001b');
    expect(await as('markdown')).toContain('`Deployment/data/<b>[x](y)\\u001b`');
    expect(await as('html')).toContain('Deployment/data/&#60;b&#62;[x](y)\\u001b');
    expect(JSON.parse(await as('json')).clusters[0].findings).toMatchObject([{ check: 'single-replica' }]);
    expect(JSON.parse(await as('sarif')).runs[0].results).toMatchObject([
      { ruleId: 'single-replica', level: 'warning', message: { text: expect.stringContaining('\\[x\\]') } },
    ]);
  });
});

it.each([
  ['loses-data', 0],
  ['goes-down', 1],
  ['other', 1],
  ['fixable', 0],
])('--fail-on %s is exit %i for a single replica', async (condition, code) => {
  expect(await audit(projectOf([BASE, web(['a1'])]), '--fail-on', condition)).toMatchObject({ code });
});

it('without a state or a context, it says what it needs', async () => {
  const project = newProject();
  project.env.PATH = project.directory;
  expect(await project.trueup('audit')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('needs a kubectl context'),
  });
});

it('refuses a namespace that the cluster lacks', async () => {
  const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'data' } };
  const { code, stderr } = await audit(projectOf([BASE, web(), namespace]), '-n', 'dato');
  expect([code, stderr]).toEqual([2, 'error: cluster prod: has no namespace dato; did you mean "data"?\n']);
});

describe('--write', () => {
  it('suggests a plan of the state that it has read', async () => {
    const project = newProject({ 'my export.json': listOf(plain(neglected()), EMPTY_LISTS) });
    const { stderr } = await project.trueup('audit', '--state', 'my export.json', '--write');
    expect(stderr).toContain("trueup plan --state 'my export.json'\n");
  });

  it('saves what the manual shows, and plan delivers all of it', async () => {
    const project = projectOf(neglected());
    expect(await audit(project, '--write')).toMatchObject({
      code: 0,
      stderr: expect.stringContaining(`Wrote ${FILE}`),
    });
    expect(project.read(FILE)).toContain(exampleUnder('docs/audit.md', 'The policies that fix it').trim());
    expect(parse(project.read(FILE)).map(({ name }) => name)).toEqual([
      'keep-volumes',
      'spread-replicas',
      'one-pod-at-a-time',
    ]);
    const plan = await project.plan(...FROM_EXPORT);
    expect(plan).toMatchObject({ held: [], notEvaluated: [] });
    expect(plan.changes.map(({ object }) => object.name)).toEqual(
      expect.arrayContaining(['web', 'orders', 'pv-data-orders-0']),
    );
  });

  it('leads to no second set of policies', async () => {
    const project = projectOf(neglected());
    await audit(project, '--write');
    const { code, stdout, stderr } = await audit(project, '--write');
    expect(stdout).toContain('Your policy keep-volumes covers it.');
    expect([code, stderr]).toEqual([0, 'Wrote nothing, since no new policy would fix a finding.\n']);
  });

  it('never replaces the file', async () => {
    const project = projectOf(neglected(), { [FILE]: '# mine\n' });
    expect(await audit(project, '--write')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('is left as it is'),
    });
    expect(project.read(FILE)).toBe('# mine\n');
  });

  it('writes nothing if no policy helps', async () => {
    const project = projectOf([BASE, web(['a1'])]);
    expect((await audit(project, '--write')).stderr).toContain('Wrote nothing');
    expect(project.files('.')).not.toHaveProperty([FILE]);
  });

  it('keeps a label that looks like a number as text', async () => {
    const project = projectOf([BASE, web(['a1', 'a1'], {}, '1e3')]);
    await audit(project, '--write');
    expect(parse(project.read(FILE))[0].match.labels.matchExpressions[0].values).toEqual(['1e3']);
  });
});

describe("a project's own check", () => {
  const files = {
    'policies/checks.ts': exampleUnder('docs/audit.md', 'Your own checks'),
    'policies/keep.yaml': '{ name: keep, rule: reclaimPolicy, policy: Retain }',
  };

  it('runs with the others', async () => {
    expect((await audit(projectOf([BASE, db(), web()], files))).stdout).toContain(
      '(no-backup)\n    StatefulSet/data/db\n',
    );
  });

  it('cannot copy private text into a report', async () => {
    const quoting = files['policies/checks.ts']
      .replace('{ object, isDatabase }', '{ object, isDatabase, spec }')
      .replace("'No backup job selects it.'", "'It runs with ' + spec.containers[0].args[0]");
    const objects = [BASE, db(undefined, { container: { args: ['--peer=ledger.internal.example'] } })];
    const { stdout } = await audit(projectOf(objects, { 'policies/checks.ts': quoting }));
    expect(stdout).toContain('It runs with <left out by trueup>');
  });

  it('has exceptions like a built-in one, of which plan does not complain', async () => {
    const exceptions = ['no-backup', 'single-replica'].map((policy) => ({ policy, reason: 'a test cluster' }));
    const project = projectOf([BASE, db(['a1'])], { ...files, 'trueup.yaml': JSON.stringify({ exceptions }) });
    expect((await audit(project)).stdout).toBe('prod: No findings\n1 workload checked. 2 findings excepted.\n');
    expect(await project.trueup('plan', ...FROM_EXPORT)).toMatchObject({ code: 0, stderr: '' });
  });
});
