import { expect, it } from 'vitest';
import { kindOf } from '../../../../src/core/kube/kinds.js';
import { AGENT_IMAGE, agent, DEDICATED, reasonsOf, tolerate } from '../../../support/policies.ts';
import { listOf } from '../../../support/project.ts';
import { changedFields, statefulSetManifest } from '../../cluster/lab/index.ts';
import { blankedKinds, overlaidKinds } from '../../cluster/lab/kinds.ts';
import { describeOnFlux } from './suite.ts';

const POD = 'spec.template.spec';

describeOnFlux("Flux's Go types", (lab) => {
  const { cluster } = lab;

  /** Creates some objects, and gives a function that tells how each has changed since, by its kind. */
  function watching(objects) {
    const read = () => JSON.parse(cluster.kubectl(['get', '--filename=-', '--output=json'], listOf(objects)));
    const all = () => [read()].flatMap((answer) => answer.items ?? answer);
    const isOfKubernetes = ([path]) =>
      /deployment.kubernetes.io|deprecated.daemonset|node.alpha|spec.taints/.test(path);
    const before = all();
    return () =>
      Object.fromEntries(
        all().map((after, i) => [
          after.kind,
          Object.fromEntries(Object.entries(changedFields(before[i], after)).filter((field) => !isOfKubernetes(field))),
        ]),
      );
  }

  async function deliverAndSettle(project, held = []) {
    await project.synth('--live');
    await project.succeed('verify');
    await project.merge();
    await project.succeed('synth', '--check', '--live');
    const plan = await project.plan('--live');
    expect([plan.changes, plan.held.map(({ reason }) => reason)]).toEqual([[], held]);
  }

  it('let a label reach every kind on the list, change nothing else, and let it be undone', async () => {
    const project = (await lab.project('kinds')).settings({ takeOver: [{}] });
    const objects = overlaidKinds('kinds');
    cluster.create(objects);
    objects.push({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'kinds' } });
    const changes = watching(objects);
    const match = { kinds: objects.map(kindOf), names: ['db', 'kinds'], namespaces: undefined };
    const each = (fields) => Object.fromEntries(objects.map(({ kind }) => [kind, fields]));

    await deliverAndSettle(
      project.policies({ name: 'team', rule: 'fields', match, set: { 'metadata.labels.team': 'data' } }),
    );
    expect(changes()).toEqual(each({ 'metadata.labels.team': 'data' }));
    await project.policies().succeed('undo', 'team', '--live');
    await project.merge();
    expect(changes()).toEqual(each({}));
  });

  it('would erase parts of other kinds, which are held', async () => {
    const project = (await lab.project('blanked')).settings({ takeOver: [{}] });
    const objects = blankedKinds('blanked');
    cluster.create(objects);
    const changes = watching(objects);
    const set = { 'metadata.labels.team': 'data' };
    project.policies({ name: 'team', rule: 'fields', match: { kinds: objects.map(kindOf) }, set });
    await deliverAndSettle(project, Array(4).fill('unsupported'));
    expect(Object.values(changes())).toEqual(Array(4).fill({}));
  });

  it("keep a port's target and a probe's port, which the manifest repeats under takeOver", async () => {
    const project = await lab.project('ports');
    const database = statefulSetManifest('db', 'ports', { replicas: 0 });
    database.spec.template.spec.containers[0].livenessProbe = { httpGet: { path: '/', port: 8080 } };
    const objects = [database, overlaidKinds('ports').find(({ kind }) => kind === 'Service')];
    cluster.create(objects);
    const changes = watching(objects);
    const scheme = `${POD}.containers[db].livenessProbe.httpGet.scheme`;
    project.policies(
      { name: 'protocol', rule: 'fields', match: { kinds: ['Service'] }, set: { 'spec.ports[*].appProtocol': 'http' } },
      { name: 'scheme', rule: 'fields', set: { [scheme]: 'HTTPS' } },
    );
    await deliverAndSettle(project, ['required-field', 'required-field']);
    await deliverAndSettle(project.settings({ takeOver: [{}] }));
    expect(changes()).toEqual({
      StatefulSet: { [scheme]: 'HTTPS' },
      Service: { 'spec.ports[80,TCP].appProtocol': 'http' },
    });
  });

  it("drop false and an empty list, so those are held for someone else's field, and arrive for ours", async () => {
    const project = await lab.project('zeros');
    const theirs = statefulSetManifest('theirs', 'zeros', { podSpec: { hostPID: true, tolerations: [DEDICATED] } });
    const ours = statefulSetManifest('ours', 'zeros');
    cluster.create(theirs, ours);
    const [ofTheirs, ofOurs] = [theirs, ours].map((one) => watching([one]));
    const setting = (name, value) => ({ name, rule: 'fields', set: { [`${POD}.${name}`]: value } });
    await deliverAndSettle(project.policies(setting('hostPID', true), tolerate(DEDICATED)));

    const untolerate = { name: 'untolerate', rule: 'tolerations', remove: [DEDICATED] };
    project.policies(setting('hostPID', false), untolerate, setting('automountServiceAccountToken', false));
    await deliverAndSettle(project, ['cannot-remove', 'cannot-remove']);
    const kept = { StatefulSet: { [`${POD}.automountServiceAccountToken`]: false } };
    expect([ofTheirs(), ofOurs()]).toEqual([kept, kept]);
  });

  it('lose no container when a manifest first names none, then one, and then none again', async () => {
    const project = await lab.project('containers');
    const database = statefulSetManifest('db', 'containers');
    cluster.create(database);
    const changes = watching([database]);
    const limit = `${POD}.containers[db].resources.limits.cpu`;
    await deliverAndSettle(project.policies(tolerate()));
    await deliverAndSettle(project.policies(tolerate(), { name: 'add', rule: 'fields', set: { [limit]: '1' } }));
    await deliverAndSettle(project.policies(tolerate(), { name: 'take', rule: 'fields', remove: [limit] }));
    await deliverAndSettle(project.policies(tolerate(), agent()));
    expect(Object.keys(changes().StatefulSet)).toEqual([AGENT_IMAGE, `${POD}.tolerations`]);
  });

  it.each([
    ['reconcile', 'disabled'],
    ['ssa', 'Ignore'],
  ])('never meet an object with %s: %s, which is held', async (key, value) => {
    const project = await lab.project(key);
    cluster.create(statefulSetManifest('db', key));
    await project.policies(agent()).synth('--live');
    cluster.kubectl([
      'annotate',
      'statefulset/db',
      `kustomize.toolkit.fluxcd.io/${key}=${value}`,
      `--namespace=${key}`,
    ]);
    const changes = watching([statefulSetManifest('db', key)]);
    expect((await project.trueup('verify')).stdout).toContain('Flux would pass over its manifest');
    await project.merge();
    expect([changes(), reasonsOf(await project.plan('--live'))]).toEqual([{ StatefulSet: {} }, { db: 'reserved' }]);
  });
});
