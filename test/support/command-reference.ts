import { createProgram } from '../../src/commands/cli/program.js';
import { Terminal } from '../../src/commands/cli/terminal.js';

/** The page `docs/commands.md`. */
export function commandReference() {
  let printed = '';
  const stream = {
    write(text) {
      printed += text;
    },
  };
  const program = createProgram(new Terminal({ directory: '.', env: {}, stdout: stream, stderr: stream }));
  const sectionsOf = (command, name) => {
    printed = '';
    command.configureHelp({ helpWidth: 120 }).outputHelp();
    const section = `## \`${name}\`\n\n\`\`\`text\n${printed}\`\`\`\n`;
    return [section, ...command.commands.flatMap((inner) => sectionsOf(inner, `${name} ${inner.name()}`))];
  };
  const head = '# Commands\n\nThis is what `npx --no trueup help COMMAND` prints.\n';
  return [head, ...sectionsOf(program, 'trueup')].join('\n');
}
