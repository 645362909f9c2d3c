import type { ClusterAudit } from '../../../engine/audit/result.js';

const SECRET_CHECK = 'missing-secret';

/** What an audit should have seen, and the checks that could not run without it. */
export interface BlindSpots extends Pick<ClusterAudit, 'unseen' | 'skipped'> {
  /** The check that is skipped as expected. */
  readonly excused?: string;
}

/**
 * The right to list Secrets is the right to read them, and an export of them puts their data in a file. So doing
 * without them is expected, unless a project's own check needs them.
 */
export function blindSpotsOf({ unseen, skipped: all }: ClusterAudit): BlindSpots {
  const skipped = all.filter(({ check }) => check !== SECRET_CHECK);
  if (!unseen.includes('Secret') || skipped.length === all.length) return { unseen, skipped: all };
  const others = unseen.filter((kind) => kind !== 'Secret');
  return { unseen: others.length === 0 && skipped.length > 0 ? unseen : others, skipped, excused: SECRET_CHECK };
}
