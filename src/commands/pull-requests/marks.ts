import type { Link } from '../../core/plan/overview.js';
import type { Page } from '../forges/forge.js';

const START = '<!-- trueup -->';

/** What a later run has to know of a page, kept in a comment that the forge does not show. */
export interface Marks {
  'pull request': {
    readonly content: string;
    /** As trueup wrote it. */
    readonly title: string;
    /** The destinations of its companions. */
    readonly companions: readonly string[];
    /** The owners that were asked to review it. */
    readonly asked: readonly string[];
  };
  dashboard: {
    readonly prefix: string;
    /** By branch: the pull request that a person has closed. It saves a call for each in every run. */
    readonly declined: Readonly<Record<string, { readonly content: string; readonly link: Link }>>;
  };
}

export function marked<Kind extends keyof Marks>(page: Page, kind: Kind, facts: Marks[Kind]): Page {
  // Base64 has nothing that ends a comment or mentions a user.
  const mark = `<!-- trueup ${kind} ${Buffer.from(JSON.stringify(facts)).toString('base64')} -->`;
  return { ...page, body: `${START}\n\n${page.body.trimEnd()}\n\n${mark}` };
}

/**
 * A pull request's new page, with what people have added to the present one: text above or below ours, and words in the
 * title. A forge takes a prefix such as `WIP:` or `Draft:` as a block on merging.
 */
export function withPeoplesWords(page: Page, present: Page): Page {
  const own = markIn(present, 'pull request')?.title;
  const [, above = '', below = ''] =
    new RegExp(`^(.*?)${START}.*<!-- trueup pull request \\S+ -->(.*)$`, 's').exec(present.body) ?? [];
  return { title: own ? present.title.replace(own, () => page.title) : page.title, body: above + page.body + below };
}

/** Undefined if someone has removed or damaged it. */
export function markIn<Kind extends keyof Marks>({ body }: Page, kind: Kind): Partial<Marks[Kind]> | undefined {
  const [, facts = ''] = [...body.matchAll(new RegExp(`<!-- trueup ${kind} ([\\w+/=]+) -->`, 'g'))].at(-1) ?? [];
  try {
    return JSON.parse(String(Buffer.from(facts, 'base64')));
  } catch {
    return undefined;
  }
}

export function withoutMark({ title, body }: Page): Page {
  return { title, body: body.replace(/<!-- trueup pull request \S+ -->/g, '').trimEnd() };
}

/** Forges trim a text, and an edit in the browser changes its line ends. */
export function isSameText(a: string, b: string): boolean {
  return a.replaceAll('\r\n', '\n').trim() === b.replaceAll('\r\n', '\n').trim();
}

export function isSamePage(a: Page, b: Page): boolean {
  return isSameText(a.title, b.title) && isSameText(a.body, b.body);
}
