import type { Amendment } from '../../../core/plan/overview.js';
import { bullets, pageOf } from '../markdown-page.js';
import { namesOf } from '../markdown-sections.js';
import { code } from '../markdown-text.js';

/** The comment on an approved pull request that is pushed again or closed: what changed, and why. */
export function amendmentText({ conflicts, dropped, changed, files, isClosed }: Amendment): string {
  return pageOf(
    [`**trueup has ${isClosed ? 'closed' : 'updated'} this approved pull request.**`],
    [
      bullets(
        'No longer in it',
        dropped.map((piece) => namesOf([piece])),
      ),
      bullets(
        'Other values',
        changed.map((piece) => namesOf([piece])),
      ),
      bullets('Files with other corrections', files.map(code)),
      bullets('Conflicts', conflicts.map(code)),
    ],
  );
}
