import { createRequire } from 'node:module';
import {
  type Cluster,
  type Deployment,
  type DisruptionBudget,
  defineRule,
  type Kinds,
  type KubeObject,
  type PolicyOptions,
  refOf,
  type StatefulSet,
} from '../api.js';
import type { Budgeted } from './blocking-budgets.js';
import { blockingFault, repairBudget, reportBlocking, reportDoubled } from './blocking-budgets.js';

export interface DisruptionBudgetOptions extends PolicyOptions {
  /** A number of pods, or a share such as `25%`. Give this or `minAvailable`. */
  readonly maxUnavailable?: number | string;
  readonly minAvailable?: number | string;
  /** Also corrects a budget that is there, if it can never allow an eviction. @default false */
  readonly repair?: boolean;
}

type BudgetSpec = Kinds['PodDisruptionBudget']['spec'];

const require = createRequire(import.meta.url);
const KINDS = ['StatefulSet', 'Deployment'] as const;
const AMOUNT = {
  type: ['integer', 'string'],
  minimum: 0,
  pattern: '^(100|\\d?\\d)%$',
  patternDescription: 'a number, or a share such as 25%',
};

export const disruptionBudget = defineRule<DisruptionBudgetOptions, StatefulSet | Deployment>({
  name: 'disruptionBudget',
  description: 'Creates a PodDisruptionBudget for each selected workload whose pods have none.',
  kinds: KINDS,
  options: {
    maxUnavailable: { ...AMOUNT, description: 'How many of its pods may be down. Give this or minAvailable.' },
    minAvailable: { ...AMOUNT, description: 'How many of its pods have to stay up.' },
    repair: { type: 'boolean', description: 'Also corrects a budget that can never allow an eviction.' },
  },
  validate({ maxUnavailable, minAvailable }) {
    if ((maxUnavailable === undefined) === (minAvailable === undefined))
      return [{ location: [], message: 'give either maxUnavailable or minAvailable' }];
    const blocks = Number.parseInt(String(maxUnavailable), 10) === 0 || minAvailable === '100%';
    const option = minAvailable ? 'minAvailable' : 'maxUnavailable';
    return blocks ? [{ location: [option], message: 'would block every drain' }] : [];
  },
  behaviour: ({ maxUnavailable, minAvailable, repair }) => ({
    keepsPlacement: true,
    reads: ['PodDisruptionBudget', ...KINDS].map((kind) => ({
      kind,
      sameNamespaces: true,
      optional: kind !== 'PodDisruptionBudget',
    })),
    correct(workload, cluster, context) {
      const { namespace } = workload.metadata;
      const name = workload.kind === 'StatefulSet' ? workload.metadata.name : `${workload.metadata.name}-deployment`;
      const covering = cluster.budgetsOf(workload);
      const own = covering.find(
        ({ metadata }) => metadata.name === name && metadata.annotations?.['trueup/route'] === 'create',
      );
      const others = covering.filter((budget) => budget !== own);
      reportDoubled(own ? [...others, own] : others, cluster, context);
      const left = others.filter(
        (budget) => !(repair && repairBudget(budget, { maxUnavailable, minAvailable }, workload, cluster, context)),
      );
      for (const budget of left) reportBlocking(budget, workload, cluster, context);
      if (left.length < others.length) return;
      if (left[0]) return context.skip(`its pods have the budget ${left[0].metadata.name}`);
      if (!own && workload.spec.replicas === 0) return context.skip('it has no pods');

      const spec = { selector: structuredClone(workload.spec.selector), maxUnavailable, minAvailable };
      const { replicas = 1 } = workload.spec;
      const fault =
        blockingFault(spec, [{ owner: refOf(workload), pods: replicas, replicas }]) ??
        sharingFault(workload, cluster) ??
        switchingFault(own, spec);
      if (fault && own) context.report(fault, own);
      else if (own) reportBlocking(own, workload, cluster, context);
      context.create(build({ name, namespace }, spec), fault);
    },
  }),
});

function sharingFault(workload: Budgeted, cluster: Cluster): string | undefined {
  const { metadata, spec } = workload;
  const other = cluster
    .coveredBy({ apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata, spec: { selector: spec.selector } })
    .map(({ owner }) => owner)
    .find(
      (owner) =>
        KINDS.some((kind) => kind === owner.kind) && (owner.kind !== workload.kind || owner.name !== metadata.name),
    );
  return (
    other &&
    `Its selector fits the pods of ${other.kind} ${other.name} too, and a pod with two budgets cannot be evicted. Write a budget by hand.`
  );
}

function switchingFault(own: DisruptionBudget | undefined, spec: DisruptionBudget['spec']): string | undefined {
  const key = (['maxUnavailable', 'minAvailable'] as const).find(
    (one) => own?.spec[one] !== undefined && spec[one] === undefined,
  );
  return (
    key &&
    `It has ${key}, and cannot have both. Merge one run without the policy, delete the budget, and add the policy again.`
  );
}

function build(metadata: { name: string; namespace?: string }, spec: BudgetSpec): KubeObject {
  // These libraries take a tenth of a second to load, so only a run that builds a budget loads them.
  const { App, Chart } = require('cdk8s') as typeof import('cdk8s');
  const { k8s } = require('cdk8s-plus-27') as typeof import('cdk8s-plus-27');
  // cdk8s-plus wants an `IntOrString` here, and would silently drop a plain number or string.
  const amountOf = (amount: number | string | undefined) => {
    if (typeof amount === 'number') return k8s.IntOrString.fromNumber(amount);
    return amount ? k8s.IntOrString.fromString(amount) : undefined;
  };
  return new k8s.KubePodDisruptionBudget(new Chart(new App(), 'budgets'), 'budget', {
    metadata,
    spec: {
      selector: spec.selector,
      maxUnavailable: amountOf(spec.maxUnavailable),
      minAvailable: amountOf(spec.minAvailable),
    },
  }).toJson();
}
