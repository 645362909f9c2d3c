import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

// The debugger hears of every script, whether it is imported or required.
const WATCHER = `
const session = new (require('node:inspector').Session)();
const urls = [];
session.connect();
session.on('Debugger.scriptParsed', ({ params }) => urls.push(params.url));
session.post('Debugger.enable');
process.on('exit', () => require('node:fs').writeFileSync(__dirname + '/loaded.json', JSON.stringify(urls)));
`;

/** Runs Node in a project, and gives the files that it has loaded. One that was loaded twice is there twice. */
export function loadedFiles(project, ...args) {
  project.write({ '.watcher/watcher.cjs': WATCHER });
  const options = { cwd: project.directory, env: project.env, stdio: 'pipe' };
  execFileSync(process.execPath, ['--require', project.path('.watcher/watcher.cjs'), ...args], options);
  return JSON.parse(project.read('.watcher/loaded.json'))
    .filter((url) => url.startsWith('file:'))
    .map((url) => fileURLToPath(url));
}
