import { lazy } from '../../core/base/collections.js';
import { collecting } from '../../core/base/problems.js';
import type { Overview } from '../../core/plan/overview.js';
import { dashboardPage } from '../../output/reports/forge/dashboard.js';
import type { Forge, Issue } from '../forges/forge.js';
import type { Clerk } from './clerk.js';
import type { Marks } from './marks.js';
import { isSamePage, marked, markIn } from './marks.js';

type Declined = Marks['dashboard']['declined'];

/** The one issue in which a project's runs tell where everything stands. Only an issue of the token's own account counts. */
export class Dashboard {
  private readonly whileOpen = lazy(() => this.find('open'));

  constructor(
    private readonly forge: Forge,
    private readonly prefix: string,
    private readonly clerk: Clerk,
  ) {}

  /** A token without the right to issues must not stop the pull requests. `write` tells of it. */
  async declined(): Promise<Declined> {
    const [issue] = (await collecting([], this.whileOpen)) ?? [];
    return (issue && markIn(issue, 'dashboard')?.declined) ?? {};
  }

  /** @throws InputError */
  async write(overview: Overview, declined: Declined): Promise<void> {
    const { forge, clerk, prefix } = this;
    const { hasNews, ...shown } = dashboardPage(overview);
    const page = marked(shown, 'dashboard', { prefix, declined });
    const edit = (issue: Issue, state: 'open' | 'closed') => () => forge.editIssue(issue.number, page, state);

    let issues = await this.whileOpen();
    if (hasNews && issues.length === 0) {
      const [closed] = await this.find('closed');
      await clerk.does(
        'open',
        `the dashboard${closed ? ` again: ${closed.url}` : ''}`,
        closed ? edit(closed, 'open') : () => forge.openIssue(page),
      );
      // Another run may have opened one at the same moment. Both then keep the older.
      issues = closed ? [] : await this.find('open');
    }
    const [first, ...twins] = issues;
    if (first && !hasNews) await clerk.does('close', `the dashboard: ${first.url}`, edit(first, 'closed'));
    else if (first && !isSamePage(first, page))
      await clerk.does('update', `the dashboard: ${first.url}`, edit(first, 'open'));
    for (const twin of twins) {
      const note = { title: twin.title, body: `See ${first?.url}.` };
      await clerk.does('close', `a second dashboard: ${twin.url}`, () => forge.editIssue(twin.number, note, 'closed'));
    }
  }

  private async find(state: 'open' | 'closed'): Promise<Issue[]> {
    return (await this.forge.ownIssues(state)).filter((issue) => markIn(issue, 'dashboard')?.prefix === this.prefix);
  }
}
