import { createProgram } from '../../src/commands/cli/program.js';
import { Terminal } from '../../src/commands/cli/terminal.js';

/** An option that so many commands have, in the same words, is explained only once. */
const SHARED_FROM = 4;

const withSubcommands = (command, name) => [
  { command, name },
  ...command.commands.flatMap((inner) => withSubcommands(inner, `${name} ${inner.name()}`)),
];
const wordsOf = ({ flags, description, argChoices }) => `${flags} ${description} ${argChoices}`;

/** The page `docs/commands.md`. */
export function commandReference() {
  let printed = '';
  const stream = {
    write(text) {
      printed += text;
    },
  };
  const program = createProgram(new Terminal({ directory: '.', env: {}, stdout: stream, stderr: stream }));
  const commands = withSubcommands(program, 'trueup');
  const options = commands.flatMap(({ command }) => command.options).filter(({ hidden }) => !hidden);
  const alike = (option) => options.filter((other) => wordsOf(other) === wordsOf(option));
  const isShared = (option) => alike(option).length >= SHARED_FROM;

  const sections = commands.map(({ command, name }) => {
    printed = '';
    const visibleOptions = () => command.options.filter((option) => !option.hidden && !isShared(option));
    command.configureHelp({ helpWidth: 120, visibleOptions }).outputHelp();
    const shared = command.options.filter(isShared).map(({ long }) => `\`${long}\``);
    const also = shared.length > 0 ? `\nIt also takes ${shared.join(', ')}.\n` : '';
    return `## \`${name}\`\n\n\`\`\`text\n${printed}\`\`\`\n${also}`;
  });
  const rows = options
    .filter((option) => isShared(option) && alike(option)[0] === option)
    .map((option) => `| \`${option.flags}\` | ${program.createHelp().optionDescription(option)} |`);
  const head = [
    '# Commands\n',
    'This is what `npx --no trueup help COMMAND` prints. The options that many commands share are explained here, once.\n',
    '| Option | |\n|---|---|',
    ...rows,
  ];
  return [`${head.join('\n')}\n`, ...sections].join('\n');
}
