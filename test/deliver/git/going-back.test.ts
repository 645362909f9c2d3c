import { describe, expect, it } from 'vitest';
import { downgrade } from '../../../src/deliver/guards/downgrade.js';
import { harmOfUndoing } from '../../../src/deliver/guards/undo.js';
import { pod, statefulSet } from '../../../src/engine/testing/index.js';
import { cloudNativePg } from '../../support/operated.ts';
import { agent, MAINTENANCE, reasonsOf, tolerate } from '../../support/policies.ts';
import { newProject } from '../../support/project.ts';
import { edited, synced } from '../../support/sync.ts';

describe('a downgrade', () => {
  const path = ['spec', 'image'];
  const isHeld = (from, to, update = {}, at = path) =>
    downgrade({ path: at, from, to, policies: ['own'] }, update) !== undefined;
  const written = (value, more) => ({ written: [{ path, value, policies: ['own'], ...more }] });

  it.each([
    ['db:16.4', 'db:16.3', true],
    ['db:16.4', 'mirror.example.com/db:15', true],
    ['db:16', 'db:16.3', false],
    ['db:16.3', 'db:16', false],
    ['db:16', 'other:15', false],
    ['db:16', 'db:stable', false],
    ['db:stable', 'db:15', false],
  ])('from %s to %s: %s', (from, to, expected) => {
    expect(isHeld(from, to)).toBe(expected);
  });

  it('is only of an image', () => {
    expect(isHeld('db:16', 'db:15', {}, ['spec', 'value'])).toBe(false);
  });

  it.each([
    ['a policy has raised it', written('db:17'), false],
    ['its manifest only carries it along', written('db:17', { policies: [] }), true],
    ["a policy has raised another container's", written('db:17', { path: ['spec', 'other'] }), true],
    ['a reviewed step down is on its way', { ...written('db:16'), isUnderway: () => true }, false],
    ['someone has raised it since that step', { ...written('db:16'), isUnderway: () => false }, true],
    ['a step up is on its way', { ...written('db:18'), isUnderway: () => true }, true],
  ])('where %s is held: %s', (_, update, expected) => {
    expect(isHeld('db:17', 'db:15', update)).toBe(expected);
  });

  it.each([
    ['a policy', (state) => state, {}],
    [
      'someone else',
      ([cluster, ...rest]) => [
        edited(cluster, ({ spec }) => Object.assign(spec, { imageName: spec.imageName.replace('16.6', '16.7') })),
        rest,
      ],
      { orders: 'downgrade' },
    ],
  ])("of an operator's image, on pods without a claim, that %s has raised", async (_, change, reasons) => {
    const state = cloudNativePg({ podSpec: { volumes: [] } });
    const tag = (value) => agent(value, { container: 'postgres' });
    const project = newProject().state(state).policies(tag('16.6'));
    await project.synth();
    const later = project.state(change(synced(project, state))).policies(tag('16.5'));
    expect(reasonsOf(await later.plan())).toEqual(reasons);
  });

  it("of an operator's image is held although the manifest has come to carry the newer one along", async () => {
    const state = cloudNativePg({ podSpec: { volumes: [] } });
    const tag = (value) => agent(value, { container: 'postgres' });
    const project = newProject().state(state).policies(tag('16.6'));
    await project.synth();
    const [cluster, ...rest] = synced(project, state);
    const raised = edited(cluster, ({ spec }) =>
      Object.assign(spec, { imageName: spec.imageName.replace('16.6', '16.7') }),
    );
    await project.state(raised, rest).policies(tolerate()).synth();
    expect(project.manifest('orders').spec.imageName).toBe(raised.spec.imageName);
    expect(reasonsOf(await project.policies(tolerate(), tag('16.5')).plan())).toEqual({ orders: 'downgrade' });
  });
});

describe('an undo', () => {
  const db = statefulSet('db');

  it.each([
    [['spec', 'storage', 'size'], '10Gi', '20Gi', 'a volume cannot shrink'],
    [['spec', 'storage', 'size'], '20Gi', '10Gi', undefined],
    [['spec', 'instances'], undefined, 3, 'the members that would go may take their data with them'],
    [['spec', 'instances'], 5, 3, undefined],
    [['spec', 'extras'], undefined, { storage: { class: 'fast' } }, undefined],
    [['metadata', 'labels', 'retention'], undefined, 'long', undefined],
    [['metadata', 'labels', 'size'], '1', '2', undefined],
  ])('of %j from %s to %j does the harm: %s', (path, from, to, harm) => {
    expect(harmOfUndoing({ path, from, to }, db)).toBe(harm);
  });

  it('takes a toleration from a template, and none from a pod', () => {
    const slot = { path: ['spec', 'tolerations'], to: MAINTENANCE };
    expect([db, pod('bare')].map((object) => harmOfUndoing(slot, object))).toEqual([
      undefined,
      'a pod cannot lose a toleration',
    ]);
  });
});
