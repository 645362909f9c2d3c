import { SKETCHED_KINDS } from '../../src/cluster/sketches/kinds.js';
import { sketchListingsOf } from '../../src/cluster/sketches/sketches.js';
import { Store } from '../../src/cluster/store/store.js';
import { kindOf } from '../../src/core/kube/kinds.js';
import { auditCluster } from '../../src/engine/audit/audit.js';
import { auditNeedsOf } from '../../src/engine/audit/scope.js';
import { CHECKS } from '../../src/policy/checks/catalog.js';
import { settingsFor } from '../../src/policy/settings/settings.js';
import {
  budget,
  deployment,
  nodes,
  object,
  plain,
  pod,
  priorityClass,
  statefulSet,
  ZONE,
} from '../rehearsal/estate.ts';

export const SIX_NODES = nodes('a1', 'a2', 'b1', 'b2', 'c1', 'c2');
export const APART = ['a1', 'b1', 'c1'];
export const RESOURCES = { requests: { cpu: '500m', memory: '1Gi' } };

export const storageClass = (name, rest) =>
  object('storage.k8s.io/v1', 'StorageClass', name, { provisioner: 'disks.example.com', ...rest });

/** Changes each object of a kind. */
export const editing = (objects, kind, change) =>
  plain(objects).map((one) => {
    if (one.kind === kind) change(one);
    return one;
  });

export const withPolicy = (objects, policy) =>
  editing(objects, 'PersistentVolume', ({ spec }) => Object.assign(spec, { persistentVolumeReclaimPolicy: policy }));

const sound = (make, name, on, { container, limits = { maxUnavailable: 1 }, ...rest }) => {
  const [workload, ...others] = make(name, on, { container: { resources: RESOURCES, ...container }, ...rest });
  workload.metadata.labels = { app: name };
  const all = [workload, ...others, ...(limits ? [budget(name, limits)] : [])];
  // A manifest is pinned to these.
  for (const { kind, metadata } of all)
    Object.assign(metadata, { uid: `${kind}-${metadata.name}`, resourceVersion: '1' });
  return all;
};

/** These two have no finding, unless an option gives them one. `limits` are their budget's. */
export const web = (on = APART, options = {}, name = 'web') => sound(deployment, name, on, options);
export const db = (on = APART, options = {}, name = 'db') =>
  withPolicy(sound(statefulSet, name, on, { disks: ZONE, priorityClassName: 'database', ...options }), 'Retain');

export const inEmptyDir = (image, mountPath = '/var/lib/postgresql/data') => ({
  container: { image, volumeMounts: [{ name: 'data', mountPath }] },
  volumes: [{ name: 'data', emptyDir: {} }],
  priorityClassName: 'database',
});

export const BASE = [SIX_NODES, priorityClass('database', 1000)];

/** A cluster with the commonest troubles. The manual shows its report. */
export const neglected = () =>
  plain([
    BASE,
    storageClass('standard', { reclaimPolicy: 'Delete' }),
    editing(
      withPolicy(db(APART, { limits: { minAvailable: 3 } }, 'orders'), 'Delete'),
      'PersistentVolumeClaim',
      (claim) => {
        claim.spec.storageClassName = 'standard';
      },
    ),
    web(['a1', 'a1'], { limits: null }),
    web(['b2'], { limits: null, container: { image: 'mailer' } }, 'mailer'),
    pod('debug', 'b1', { container: { resources: RESOURCES } }),
  ]);

/** Audits objects as a live read gives them: a kind without objects is known to have none, unless it is `unlisted`. */
export function auditOf(
  given,
  {
    unlisted = [],
    checks = CHECKS,
    settings = {},
    policies = [],
    taken = policies.map(({ name }) => name),
    ...scope
  } = {},
) {
  const needs = auditNeedsOf(checks, [], scope);
  const kinds = new Set([...needs.map(({ kind }) => kind), ...SKETCHED_KINDS]);
  const listed = [...kinds].filter((kind) => !unlisted.includes(kind)).map((kind) => ({ kind }));
  const objects = plain(given).filter((one) => !unlisted.includes(kindOf(one)));
  const sketches = sketchListingsOf(listed).map((list) => ({
    ...list,
    sketches: [],
    objects: objects.filter((one) => kindOf(one) === list.kind),
  }));
  const state = { objects, listed, sketches };
  const input = { checks, needs, scope, policies, taken, settings: settingsFor(settings, 'test'), today: '2026-06-01' };
  return auditCluster({ ...input, state, store: new Store('test', state) });
}

/** Each finding as its check, its object's name, its harm, and the policy that fixes it. */
export const findingsIn = ({ findings }) =>
  findings.map(({ check, object, harm, policy }) => `${check} ${object.name} ${harm}${policy ? ` by ${policy}` : ''}`);
