import { zoneOfNode } from '../cluster/sketches/kinds.js';
import { unique } from '../core/base/collections.js';
import { InputError, messageOf, throwProblems } from '../core/base/problems.js';
import { listOf, suggest } from '../core/base/words.js';
import type { Labels } from '../core/kube/labels.js';
import { parseSelector, satisfies } from '../core/kube/selector.js';
import type { Scenario } from './result.js';
import type { NodeSketch, Scene } from './scene.js';

const TYPES = ['drain', 'upgrade', 'outage'];

/**
 * Checks what can be checked without a cluster.
 * @throws InputError
 */
export function checkScenario({ type, nodes = [], selector, zone, surge = 0 }: Scenario): void {
  const isOpen = nodes.length === 0 && selector === undefined && zone === undefined;
  const faults = [
    ['rehearse', !TYPES.includes(type) && `takes ${listOf(TYPES, 'or')}`],
    [`rehearse ${type}`, isOpen && type !== 'upgrade' && 'needs nodes; give their names, --selector or --zone'],
    ['--selector', selector !== undefined && selectorFaultOf(selector)],
    ['--surge', !(Number.isInteger(surge) && surge >= 0) && 'must be a whole number, such as 0 or 2'],
  ] as const;
  throwProblems(faults.flatMap(([where, message]) => (message ? { where, message } : [])));
}

function selectorFaultOf(selector: string): string | undefined {
  try {
    return parseSelector(selector).length === 0 ? 'is empty, and would take every node' : undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/**
 * The nodes that meet all that a scenario says of them, in the order of their names.
 * @throws InputError
 */
export function chooseNodes(
  { nodes: named = [], selector = '', zone }: Scenario,
  { nodes, store }: Scene,
): NodeSketch[] {
  const where = `cluster ${store.name}`;
  const names = nodes.map(({ name }) => name);
  const zones = unique(nodes.flatMap((node) => zoneOfNode(node) ?? []));
  throwProblems([
    ...named
      .filter((name) => !names.includes(name))
      .map((name) => ({ where, message: `has no node ${name}${suggest(name, names)}` })),
    ...(zone === undefined || zones.includes(zone)
      ? []
      : [{ where, message: `has no node in the zone ${zone}${suggest(zone, zones)}` }]),
  ]);
  const isMeant = compileMatch(selector, zone);
  const chosen = nodes.filter(({ name, labels }) => (named.length === 0 || named.includes(name)) && isMeant(labels));
  if (chosen.length === 0)
    throw new InputError({ where, message: 'has no node that fits all that was asked of it; check the selector' });
  return chosen;
}

/** Tells the nodes that no autoscaler should add, since they would be of the very pool or zone that goes. */
export function compileRetired({ type, selector, zone }: Scenario): (labels: Labels | undefined) => boolean {
  return type !== 'upgrade' && (selector || zone) ? compileMatch(selector ?? '', zone) : () => false;
}

function compileMatch(selector: string, zone: string | undefined): (labels: Labels | undefined) => boolean {
  const requirements = parseSelector(selector);
  return (labels) => satisfies(labels, requirements) && (zone === undefined || zoneOfNode({ labels }) === zone);
}
