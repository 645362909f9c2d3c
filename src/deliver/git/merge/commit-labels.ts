import type { Difference } from '../../../core/kube/diff.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { podSpecPathOf, podTemplateOf } from '../../../core/kube/workloads.js';
import { findCommit } from '../repository/git.js';

const WITH_COMMIT = /^(.+)_([0-9a-f]{12})(\.\d+)?$/;

/**
 * Flux can append the commit to a chart's version. If the pods have that version as a label, each commit of this
 * repository restarts them.
 */
export function commitLabelChangesOf(live: AnyObject, built: AnyObject, top: string): Difference[] {
  const [running = {}, labels] = [live, built].map((object) => podTemplateOf(object)?.metadata?.labels);
  return Object.entries(running).flatMap(([key, from]) => {
    const [, version, commit] = WITH_COMMIT.exec(from) ?? [];
    if (!commit || version !== labels?.[key] || !findCommit(top, commit)) return [];
    const path = [...podSpecPathOf(live).slice(0, -1), 'metadata', 'labels', key];
    return [{ path, from, to: `${version}_<the merge commit>` }];
  });
}
