import { type Content, html, type Markup } from './html-text.js';

/** How good or bad something is. Its colour only repeats what its words or its sign say. */
export type Tone = 'good' | 'warn' | 'bad' | 'quiet';

const SIGNS: Record<Tone, string> = { good: '✓', warn: '!', bad: '✕', quiet: '?' };

const STYLE = html`<style>
  :root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --text: #1b2028; --line: #d3d8df;
    --quiet: #59626f; --good: #17703c; --warn: #8a5600; --bad: #b8231d; }
  @media (prefers-color-scheme: dark) {
    :root { --page: #12151a; --card: #1b2028; --text: #e6e9ee; --line: #39414d;
      --quiet: #9ca6b4; --good: #63cf8d; --warn: #ecb853; --bad: #ff8a80; }
  }
  * { box-sizing: border-box; print-color-adjust: exact; }
  body { margin: 0; background: var(--page); color: var(--text); font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
  main { max-width: 76rem; margin: auto; padding: 1.5rem 1rem 3rem; }
  article + article { margin-top: 3rem; }
  h1 { margin: 0; font-size: 1.5rem; line-height: 1.25; }
  h2 { margin: 1.6rem 0 .5rem; font-size: 1.1rem; }
  h3 { margin: 0 0 .5rem; font-size: 1rem; }
  p, ul, ol { margin: .2rem 0; }
  code { font: .9em ui-monospace, monospace; }
  a { color: inherit; }
  summary { cursor: pointer; }
  small { color: var(--quiet); font-size: .85rem; font-weight: normal; }
  :target { outline: 3px solid var(--text); outline-offset: 2px; scroll-margin: 4rem; }
  .good { --tone: var(--good); } .warn { --tone: var(--warn); } .bad { --tone: var(--bad); } .quiet { --tone: var(--quiet); }
  strong { color: var(--tone); }
  .card { padding: .6rem .9rem; background: var(--card); border: 1px solid var(--line); border-radius: 6px; }
  .card + .card { margin-top: .5rem; }
  .banner { display: flex; gap: 1rem; align-items: center; padding: 1rem; border: 2px solid var(--tone); }
  .sign { flex: none; width: 3rem; border-radius: 50%; background: var(--tone); color: var(--card); font: bold 1.6rem/3rem system-ui, sans-serif; text-align: center; }
</style>`;

/** One file that needs no network. Its policy lets it load nothing and run nothing. */
export function page(title: string, style: Markup, body: Content): string {
  return html`<!doctype html>
    <html lang="en">
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>${title}</title>
    ${STYLE}${style}
    <main>${body}</main>
    </html>
  `.text;
}

/** What a reader sees first. `above` names what it is about. */
export function banner(tone: Tone, above: string, title: Content, lines: readonly string[]): Markup {
  return html`<header class="card banner ${tone}">
    <span class="sign" aria-hidden="true">${SIGNS[tone]}</span>
    <div><small>${above}</small><h1>${title}</h1>${paragraphs(lines)}</div>
  </header>`;
}

/** Nothing, if it has no parts. */
export function section(title: string, parts: readonly Content[]): Content {
  return parts.length > 0 && html`<section><h2>${title}</h2>${parts}</section>`;
}

export function paragraphs(lines: readonly string[]): Markup[] {
  return lines.map((line) => html`<p>${line}</p>`);
}
