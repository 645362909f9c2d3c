import { readDocument } from '../yaml/documents.js';
import { listAt, mapAt, textAt, textsIn } from '../yaml/location.js';

/** An entry of an Application's `ignoreDifferences`, or the same from Argo CD's settings for all its apps. */
export interface IgnoreRule {
  readonly group?: string;
  readonly kind?: string;
  readonly name?: string;
  readonly namespace?: string;
  readonly jsonPointers?: readonly string[];
  readonly jqPathExpressions?: readonly string[];
  readonly managedFieldsManagers?: readonly string[];
}

const LISTS = ['jsonPointers', 'jqPathExpressions', 'managedFieldsManagers'];
const ALL_KINDS_KEY = 'resource.customizations';
const ONE_KIND_PREFIX = `${ALL_KINDS_KEY}.ignoreDifferences.`;

/** The rules in the data of Argo CD's ConfigMap. A key for one kind replaces that kind's entry under the older key for all. */
export function ignoreRulesIn(data: unknown): IgnoreRule[] {
  const older = Object.entries(mapAt(readDocument(textAt(data, ALL_KINDS_KEY) ?? ''))).map(
    ([type, customization]) => [type, textAt(customization, 'ignoreDifferences')] as const,
  );
  const newer = Object.keys(mapAt(data))
    .filter((key) => key.startsWith(ONE_KIND_PREFIX))
    .map(
      (key) =>
        [key.slice(ONE_KIND_PREFIX.length).replace(/^all$/, '*_*').replace('_', '/'), textAt(data, key)] as const,
    );
  const byType = new Map([...older, ...newer]);
  return [...byType.keys()].sort().flatMap((type) => {
    const rule = readDocument(byType.get(type) ?? '');
    const lists = LISTS.map((key) => [key, textsIn(listAt(rule, key))] as const).filter(([, list]) => list.length > 0);
    const [kind, group] = type.split('/').reverse();
    return lists.length > 0 ? [{ group, kind, ...Object.fromEntries(lists) }] : [];
  });
}
