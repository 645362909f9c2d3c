import { expect, it } from 'vitest';
import { readKubernetesYaml } from '../../../src/core/kube/read-yaml.js';
import {
  appliedBy,
  databaseWithClaimYaml,
  gitOpsProject,
  gitRepository,
  kustomization,
  scripted,
} from '../../support/gitops.ts';
import { listOf } from '../../support/project.ts';

const [ABOUT, TEMPLATE] = ['charts/db/Chart.yaml', 'charts/db/templates/db.yaml'];
const DATABASE = databaseWithClaimYaml('16.1');
const WITH_VALUE = DATABASE.replace(
  '      containers:',
  '      dnsPolicy: {{ .Values.dnsPolicy | default "ClusterFirst" }}\n      containers:',
);
const about = (version) => ({ apiVersion: 'v2', name: 'db', version });
const LABEL = scripted('team', "object.metadata.labels = { ...object.metadata.labels, team: 'data' };");
const DNS = scripted('dns', "pod.dnsPolicy = 'Default';");

/** A release of a chart in Git. `running` is the manifest that the cluster has. */
function released({ reconcileStrategy, firstDeployed = '2020-01-01T00:00:00Z', running = DATABASE } = {}) {
  const sourceRef = { kind: 'GitRepository', name: 'flux-system', namespace: 'flux-system' };
  const release = {
    apiVersion: 'helm.toolkit.fluxcd.io/v2',
    kind: 'HelmRelease',
    metadata: { name: 'db', namespace: 'shop' },
    spec: { chart: { spec: { chart: './charts/db', sourceRef, reconcileStrategy } } },
  };
  const project = gitOpsProject({ [ABOUT]: about('0.1.0'), [TEMPLATE]: DATABASE, 'apps/release.yaml': release });
  project.commit();
  const app = kustomization('apps', { path: 'apps' });
  const status = { history: [{ chartVersion: '0.1.0', firstDeployed }] };
  const objects = [appliedBy(app, [{ ...release, status }]), appliedBy(release, readKubernetesYaml(running))];
  return project.write({ 'snapshots/prod.json': listOf([app, gitRepository(), objects]) });
}

function committed(project, files) {
  project.write(files).commit();
  return project;
}

it("lists a chart's changes only once Flux would pack them", async () => {
  const newer = { ...LABEL, [TEMPLATE]: DATABASE.replace('16.1', '16.4') };
  const listed = { changes: [{}], syncChanges: [{ fields: [{ to: 'postgres:16.4' }] }] };
  const project = committed(released(), newer);
  const plan = await project.plan();
  expect(plan).toMatchObject({ changes: [{}], syncChanges: [] });
  expect(plan.syncNotes).toContainEqual(expect.stringContaining(`Raise the version in ${ABOUT}`));
  expect(await committed(project, { [ABOUT]: about('0.1.1') }).plan()).toMatchObject(listed);
  expect(await committed(released({ reconcileStrategy: 'Revision' }), newer).plan()).toMatchObject(listed);
});

it('holds an edit of a value that only the unpacked chart reads', async () => {
  const newer = { ...DNS, [TEMPLATE]: WITH_VALUE };
  const project = committed(released(), newer);
  expect((await project.plan()).held).toMatchObject([
    { reason: 'not-rendered', message: expect.stringContaining('Raise the version') },
  ]);
  expect(await committed(project, { [ABOUT]: about('0.1.1') }).plan()).toMatchObject({ held: [], changes: [{}] });
  // A release that was installed later has the chart as it was then.
  expect(await committed(released({ firstDeployed: '2099-01-01T00:00:00Z' }), newer).plan()).toMatchObject({
    held: [],
    changes: [{}],
  });
});

it('says how to make Flux take back a change by hand', async () => {
  const { held } = await released({ running: databaseWithClaimYaml('17.2') })
    .write(LABEL)
    .plan();
  expect(held).toMatchObject([
    { message: expect.stringContaining('run flux reconcile helmrelease db -n shop --force') },
  ]);
});

it('does not promise an edit that is written and waits for a new version', async () => {
  const project = committed(released(), { ...DNS, [TEMPLATE]: WITH_VALUE, [ABOUT]: about('0.1.1') });
  await project.synth();
  expect((await project.write({ [ABOUT]: about('0.1.0') }).plan()).changes).toMatchObject([
    { restarts: 0, notes: expect.arrayContaining([expect.stringContaining('dnsPolicy will not arrive')]) },
  ]);
});
