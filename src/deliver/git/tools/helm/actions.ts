import { perObject } from '../../../../core/base/collections.js';
import type { Chart } from './charts.js';

/** Helm runs the files under `templates/` of a chart and its subcharts, and no others. */
const TEMPLATE = /^(charts\/[^/]+\/)*templates\//;
const STRING = String.raw`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)+'|\`[^\`]*\``;
/** What a Go template has between braces. A comment is matched too, so that nothing inside it passes for an action. */
const ACTION = new RegExp(String.raw`(\{\{(?:-\s+)?/\*.*?\*/)|\{\{(?:${STRING}|[^"'\`])*?\}\}`, 'gs');
/** A string, the name of a function, or something that may end a command. */
const TOKEN = new RegExp(String.raw`${STRING}|(?<![\w.$])[a-z]\w*|[()|]|\s-\}\}|\}\}`, 'g');

/** How to rewrite the calls of one template function. */
export interface Rewrite {
  readonly name: string;
  /** The function to call in its place. */
  readonly instead: string;
  /** The commands that its result is piped through. */
  readonly through: string;
}

export function actionsIn(template: string): string[] {
  return [...template.matchAll(ACTION)].flatMap(([action, comment]) => (comment ? [] : action));
}

/** Turns each `name A B` of a template into `instead A B | through`. No line moves, so helm's errors still fit the chart. */
export function withCallsRewritten(template: string, { name, instead, through }: Rewrite): string {
  return template.replace(ACTION, (action, comment) => {
    if (comment || !action.includes(name)) return action;
    // For each open parenthesis, whether its present command is such a call.
    const isCall = [false];
    return action.replace(TOKEN, (token) => {
      if (token !== name && /^[\w"'`]/.test(token)) return token;
      const endsCall = token !== '(' && isCall.pop();
      if (token !== ')') isCall.push(token === name);
      return token === name ? instead : endsCall ? ` | ${through} ${token}` : token;
    });
  });
}

/** Many releases share the templates of a library, so each is rewritten once. */
const rewriterFor = perObject((rewrite: Rewrite) =>
  perObject((content: Buffer) =>
    // Latin-1 gives every byte back as it was.
    content.includes(rewrite.name)
      ? Buffer.from(withCallsRewritten(content.toString('latin1'), rewrite), 'latin1')
      : content,
  ),
);

/** Rewrites the calls in all templates of a chart. */
export function withTemplatesRewritten(chart: Chart, rewrite: Rewrite): Chart {
  const anew = rewriterFor(rewrite);
  return new Map([...chart].map(([path, content]) => [path, TEMPLATE.test(path) ? anew(content) : content]));
}
