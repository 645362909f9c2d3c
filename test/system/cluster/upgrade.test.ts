import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { configMap } from '../../../src/engine/testing/index.js';
import { writtenInFormat1 } from '../../support/format-1.ts';
import { editsBy, REPO } from '../../support/gitops.ts';
import { withoutPrograms } from '../../support/programs.ts';
import { listOf } from '../../support/project.ts';
import { kustomizeBuild, renderRelease } from './lab/builds.ts';

function withoutOurAnnotations(objects) {
  return objects.map(({ metadata: { annotations = {}, ...metadata }, ...rest }) => ({
    ...rest,
    metadata,
    annotations: Object.entries(annotations).filter(([key]) => !key.startsWith('trueup/')),
  }));
}

const [KUSTOMIZATION, POLICIES] = ['apps/prod/kustomization.yaml', 'policies/policies.yaml'];

const hasFolder = (project) => Object.keys(project.files('manifests/prod/patches')).length > 0;

describe('generated transformers in a kustomization', () => {
  const builds = (project) =>
    ['prod', 'sandbox'].map((name) => withoutOurAnnotations(kustomizeBuild(project, `apps/${name}`)));

  it.each([
    ['as they are', {}],
    ['without an entry under sources', { 'trueup.yaml': { gitops: { repoURL: REPO } } }],
    ['without their policies', { policies: null }],
    ['without the record', { 'manifests/prod/record.json': null }],
  ])('become ordinary edits that build the same objects, %s', async (_, files) => {
    const project = writtenInFormat1('kustomize').write(files);
    const before = builds(project);
    expect(await project.plan()).toMatchObject({
      changes: [],
      held: [],
      steps: [],
      withdrawn: [{ restarts: 0 }, { restarts: 0 }],
    });
    const edits = await editsBy(project);
    expect(edits['apps/prod/volume.yaml']).toEqual([
      '-  persistentVolumeReclaimPolicy: Delete',
      '+  persistentVolumeReclaimPolicy: Retain',
    ]);
    expect(edits['apps/prod/kustomization.yaml']).toEqual(
      expect.arrayContaining(['+    newTag: "2.0"', '-transformers:', '+patches:']),
    );
    expect(builds(project)).toEqual(before);
    expect(JSON.stringify(project.files('apps'))).not.toContain('trueup/');
    expect(hasFolder(project)).toBe(false);
    await project.succeed('synth', '--check', '--base=HEAD');
  });

  it('are left as they are by every command but synth', async () => {
    const project = writtenInFormat1('kustomize');
    const files = () => [project.files('apps'), project.files('manifests')];
    const before = files();
    await project.succeed('plan');
    await project.succeed('explain', 'StatefulSet/prod/eu-db');
    await project.succeed('snapshot', '--state=snapshots/prod', '--cluster=prod');
    expect((await project.trueup('synth', '--check')).code).toBe(1);
    expect(files()).toEqual(before);
  });

  it('move in the same run as a new correction of the same line', async () => {
    const project = writtenInFormat1('kustomize');
    project.write({ [POLICIES]: project.read(POLICIES).replace('2.0', '3.0') });
    expect((await project.plan()).changes).toMatchObject([
      { restarts: 1, fields: [{ from: 'registry.example.com/agent:2.0', to: 'registry.example.com/agent:3.0' }] },
    ]);
    expect((await editsBy(project))[KUSTOMIZATION]).toEqual(
      expect.arrayContaining(['-    newTag: "1.1"', '+    newTag: "3.0"', '-transformers:']),
    );
  });

  it('leave the value of the source in the record, for an undo', async () => {
    const project = writtenInFormat1('kustomize');
    await editsBy(project);
    project.policies(...parse(project.read(POLICIES)).filter(({ name }) => name !== 'agent')).commit();
    await project.succeed('undo', 'agent');
    expect(project.read(KUSTOMIZATION)).toContain('newTag: "1.1"');
  });

  it('stay in a cluster that fails, while another is written', async () => {
    const project = writtenInFormat1('kustomize').write({
      'snapshots/other.json': listOf(configMap('settings', {})),
      'policies/broken.js': `export default { name: 'broken', match: { kinds: ['StatefulSet'] }, correct() { throw new Error('broken'); } };`,
    });
    const files = () => [project.files('apps'), project.files('manifests/prod')];
    const before = files();
    expect(await project.trueup('synth')).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^.*prod: .*broken/m),
    });
    expect(files()).toEqual(before);
    expect(project.files('manifests/other')).not.toEqual({});
  });

  it('stay if the app does not build with them, since then nothing tells what it should build', async () => {
    const project = writtenInFormat1('kustomize').write({
      'manifests/prod/patches/prod/persistentvolume_eu-data.yaml': null,
    });
    expect((await project.plan()).steps).toEqual([expect.stringMatching(/patches\/prod stays .* cannot be built/)]);
    expect(await editsBy(project)).toEqual({});
    expect(hasFolder(project)).toBe(true);
  });

  it('stay where that cannot be proved, and the plan says why', async () => {
    const project = withoutPrograms(writtenInFormat1('kustomize'));
    const output = project.files('manifests/prod/patches');
    expect((await project.plan()).steps).toEqual([
      expect.stringMatching(/patches\/prod stays .* neither kustomize nor kubectl is on the PATH/),
    ]);
    expect(await editsBy(project)).toEqual({});
    expect(project.files('manifests/prod/patches')).toEqual(output);
  });

  it.each([
    ['is', {}],
    ['may be', { snapshots: null, 'snapshots/prod.json': listOf(configMap('settings', {})) }],
  ])('stay while their folder %s in effect and no kustomization here lists it', async (verb, files) => {
    const project = writtenInFormat1('kustomize').write({
      apps: null,
      'trueup.yaml': { gitops: { repoURL: REPO } },
      ...files,
    });
    expect((await project.synth()).stdout).toContain(`it ${verb} in effect and no kustomization here lists it`);
    expect(hasFolder(project)).toBe(true);
  });
});

describe('a generated post-renderer', () => {
  function rendered(project) {
    const release = kustomizeBuild(project, 'apps/shop').find(({ kind }) => kind === 'HelmRelease');
    return withoutOurAnnotations(renderRelease(project, release, 'vendor/database'));
  }

  it("becomes the chart's values, and a short post-renderer for the rest", async () => {
    const project = writtenInFormat1('release');
    const before = rendered(project);
    await editsBy(
      project.write({
        'trueup.yaml': {
          ...parse(project.read('trueup.yaml')),
          charts: [{ name: 'database', path: 'vendor/database' }],
        },
      }),
    );
    expect(parse(project.read('apps/shop/release.yaml')).spec).toMatchObject({
      values: { agent: { image: { tag: '2.0' } }, primary: { tolerations: [{ key: 'maintenance' }] } },
      postRenderers: [
        { kustomize: { patches: [{ patch: expect.stringContaining('terminationGracePeriodSeconds') }] } },
      ],
    });
    expect(rendered(project)).toEqual(before);
    expect(hasFolder(project)).toBe(false);
  });

  it('stays while its chart cannot be had', async () => {
    const project = withoutPrograms(writtenInFormat1('release'), 'kustomize');
    expect((await project.plan()).steps).toEqual([
      expect.stringMatching(/patches\/db stays .* helm is not on the PATH/),
    ]);
    expect(await editsBy(project)).toEqual({});
    expect(hasFolder(project)).toBe(true);
  });
});
