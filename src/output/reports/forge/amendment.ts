import type { Amendment } from '../../../core/plan/overview.js';
import { byPolicies } from '../../../core/plan/plan.js';
import { exactChanges } from '../markdown-changes.js';
import { bullets, pageOf } from '../markdown-page.js';
import { piecesBlocks } from '../markdown-sections.js';
import { code } from '../markdown-text.js';

/** The comment on an approved pull request that is pushed again or closed: what changed, and why. */
export function amendmentText(amendment: Amendment): string {
  const { conflicts, dropped, changed, files } = amendment;
  const pieces = changed.map(({ fields, ...piece }) => ({
    ...piece,
    fields: fields.map((field) => ({ ...field, ...byPolicies([piece.policy]) })),
  }));
  const reasonOf = ({ reason = 'The plan no longer has this change.' }: Amendment['dropped'][number]) => reason;
  return pageOf(
    [headlineOf(amendment)],
    [
      { title: 'No longer in it', blocks: piecesBlocks(dropped, reasonOf) },
      { title: 'Other values than were approved', isTight: true, blocks: exactChanges(pieces) },
      bullets('Files whose corrections differ', files.map(code)),
      bullets('Files that conflicted', conflicts.map(code)),
    ],
  );
}

function headlineOf({ conflicts, dropped, changed, files, isClosed }: Amendment): string {
  if (isClosed) return '**trueup has closed this approved pull request**, since none of its changes can be made now.';
  const pushed = '**trueup has pushed this approved pull request again**';
  if (dropped.length + changed.length + files.length > 0)
    return `${pushed}, since some of what was approved is no longer right. Please review what differs.`;
  const why = conflicts.length > 0 ? ', since it conflicted with its base' : '';
  return `${pushed}${why}. The corrections are the same as those that were approved.`;
}
