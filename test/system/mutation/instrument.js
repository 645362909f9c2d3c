import { parseSync, Visitor } from 'rolldown/utils';

const TESTING_METHODS = ['filter', 'some', 'every', 'find'];

/** Has each condition of a source file pass through `mutable(place, value)`, which may force it. */
export function instrument(source, file) {
  const points = new Map();
  const add = (node, kind = 'condition') => {
    if (node.type === 'ParenthesizedExpression') add(node.expression, kind);
    else if (node.type !== 'LogicalExpression' && node.type !== 'BlockStatement') points.set(node, kind);
  };
  new Visitor({
    IfStatement: ({ test }) => add(test),
    ConditionalExpression: ({ test }) => add(test),
    LogicalExpression({ left, operator, right }) {
      if (operator !== '??') for (const side of [left, right]) add(side);
      // In `check(a) ?? check(b)`, no result means that a check has passed.
      else for (const side of [left, right]) if (side.type === 'CallExpression') add(side, 'check');
    },
    CallExpression({ callee, arguments: [first] }) {
      if (TESTING_METHODS.includes(callee.property?.name) && first?.body) add(first.body);
    },
  }).visit(parseSync(file, source).program);

  const insertions = [...points].flatMap(([{ start, end }, kind]) => {
    const line = source.slice(0, start).split('\n').length;
    const place = `${file}:${line}:${start - source.lastIndexOf('\n', start)} ${source.slice(start, end).replace(/\s+/g, ' ')}`;
    return [
      { at: start, order: 1 / (start - end), text: ` mutable(${JSON.stringify(place)}, '${kind}', ` },
      { at: end, order: 0, text: ')' },
    ];
  });
  insertions.sort((a, b) => b.at - a.at || a.order - b.order);
  return insertions.reduce((code, { at, text }) => code.slice(0, at) + text + code.slice(at), source);
}
